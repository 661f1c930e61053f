"""An ARM926 whose kernel has no perf_event, with and without high-resolution timers."""

import json

import pytest
from support import lab
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.long

SCRIPT = """
step split opbox record -g -- split 10
step report opbox report --format json
step folded opbox report --format folded
step user as-user opbox record -o /tmp/user -- split 1
step user-report opbox report -i /tmp/user --format json
step count opbox count --format json -o /out/count -- split 0.5
step doctor opbox doctor --format json
step periodic opbox record -o p -- lockstep 10000 3 sleep
step periodic-report opbox report -i p --by thread --format json
family spin 1000000 &
step setup opbox setup -a
step start opbox start
sleep 3
step dump opbox dump
step status opbox status --format json
step stop opbox stop
step system opbox report --format json
step top opbox top --format json -n 1 -d 2
"""


@pytest.fixture(scope="module", params=["arm926", "arm926-tick"])
def board(request):
    files = lab.programs("armv5", "split", "family", "lockstep", config="default")
    # Counting instructions makes the guest a steady 250 MIPS, however busy the host is.
    return lab.boot(request.param, SCRIPT, files, icount=True)


def test_auto_polls_and_finds_the_split(board):
    truth, report = board["split"].ok().json(), board["report"].json()
    print(board.board, report["samples"], truth, shares(report))
    assert "polled" in finding_codes(report)
    for name in ("large", "medium", "small"):
        assert shares(report)[name] == pytest.approx(truth[name], abs=5)
    assert "main;large " in board["folded"].stdout


def test_the_tick_alone_gets_a_warning_and_no_good_verdict(board):
    report = board["report"].json()
    warnings = {f["code"] for f in report["findings"] if f["severity"] == "warning"}
    assert ("low-res-timer" in warnings) == (board.board == "arm926-tick")
    assert ("low-res-timer" in board["split"].stderr) == (board.board == "arm926-tick")
    assert report["verdict"] != "good"


def test_an_ordinary_user(board):
    assert board["user-report"].json()["rows"][0]["symbol"] == "large"


def test_a_periodic_thread_gets_its_use_of_the_cpu(board):
    used = sum(row["cpu_percent"] for row in board["periodic-report"].json()["rows"])
    print(board.board, used, board["periodic"].stdout)
    truth = board["periodic"].json()["cpu_percent"]
    assert used == pytest.approx(truth, abs=3)
    # With only the tick, the thread wakes when its burst is already over.
    assert truth > 15 or board.board == "arm926-tick"


def test_the_session_and_top_see_the_whole_system(board):
    for step in ("setup", "start", "dump", "stop", "doctor"):
        board[step].ok()
    assert board["status"].json()["samples"] > 100
    assert board["system"].json()["rows"][0]["symbol"] == "work"
    top = board["top"].ok().json()
    print(board.board, top["threads"])
    assert top["threads"][0]["thread"] == "family" and top["threads"][0]["cpu_percent"] > 70


def test_count_gives_what_the_kernel_still_knows(board):
    board["count"].ok()
    counts = {event["name"]: event["value"] for event in json.loads(board.text("count"))["events"]}
    assert counts["task-clock"] == pytest.approx(0.55e9, rel=0.25)
    assert counts["page-faults"] > 0 and counts["context-switches"] is not None
