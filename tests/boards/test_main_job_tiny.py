"""The main job as the smallest build does it on a 32-bit ARM board, with Debian's sqlite3."""

import pytest
from pytest import approx
from support import lab
from support.builds import build_opbox, build_workload
from support.health import PROFILE, check_profile
from support.real_programs import query
from support.stacks import folded, share

pytestmark = pytest.mark.slow

HZ, ROWS = 500, 100000
SCRIPT = f"""{PROFILE}
mkfifo /tmp/questions /tmp/answers
sqlite3 -batch </tmp/questions >/tmp/answers &
server=$!
exec 3>/tmp/questions 4</tmp/answers
ask() {{
    echo '{query(ROWS)}' >&3
    read -r answer <&4
    echo "$answer $(cut -d ' ' -f 1 /proc/$server/schedstat)" >/out/$1.asked
}}
reports() {{
    step $1.symbols opbox report --format json
    step $1.processes opbox report --format json --by process
}}

ask before
step setup opbox setup -p $server -F {HZ} --flush 1h
step start opbox start
split 0.3 >/dev/null
ask dumped
step running opbox status --format json
step dump opbox dump
reports dumped
ask stopped
step stop opbox stop
step ended opbox status --format json
reports stopped

profile split -g -- split 1.5
step split.folded opbox report -i /out/split.opbox --format folded
step count opbox count --format json -o /out/count.json -- split 0.5
"""


@pytest.fixture(scope="module")
def board():
    split = build_workload("split", "armv7", "-O2 -marm -fno-omit-frame-pointer")
    files = {"opbox": build_opbox("tiny", "armv7"), "split": split}
    return lab.boot("a15", SCRIPT, files, icount=True, debian_programs=["sqlite3"])


def seconds_used(board, when):
    """By the server since the start, as the scheduler has it."""
    (_, before), (answer, after) = (board.text(f"{w}.asked").split() for w in ("before", when))
    assert int(answer) == ROWS
    return (int(after) - int(before)) / 1e9


@pytest.mark.parametrize("when", ["dumped", "stopped"])
def test_the_session_holds_its_targets_work_and_no_other(board, when):
    for step in "setup", "start", "dump", "stop":
        board[step].ok()
    report, used = board[f"{when}.processes"].ok().json(), seconds_used(board, when)
    assert report["verdict"] == "good", report["findings"]
    assert (report["event"], report["lost"]) == ("cycles", 0)
    (row,) = report["rows"]
    assert row["process"] == "sqlite3"
    assert row["cpu_percent"] / 100 * report["seconds"] == approx(used, rel=0.1)
    assert report["samples"] == approx(HZ * used, rel=0.1)
    hottest = next(row for row in board[f"{when}.symbols"].json()["rows"] if row["symbol"])
    assert (hottest["symbol"], hottest["image"]) == ("sqlite3VdbeExec", "/lib/libsqlite3.so.0")


def test_status_agrees_with_the_reports(board):
    running, ended = board["running"].ok().json(), board["ended"].json()
    assert running["running"] and not ended["running"] and board["ended"].returncode == 3
    assert running["samples"] == approx(board["dumped.symbols"].json()["samples"], abs=2)
    assert ended["samples"] == board["stopped.symbols"].json()["samples"]


def test_record_with_stacks(board):
    assert check_profile(board, "split")["verdict"] == "good"
    assert share(folded(board["split.folded"].ok().stdout), "main;(large|medium|small)") > 0.97


def test_count(board):
    """Under -icount an instruction takes 4 ns, and a cycle 1 ns."""
    used = board["count"].ok().json()["seconds"] * 1e9
    counts = {event["name"]: event["value"] for event in board.json("count.json")["events"]}
    assert counts["task-clock"] == approx(used, rel=0.03)
    assert counts["cycles"] == approx(used, rel=0.03)
    assert counts["instructions"] == approx(used / 4, rel=0.03)
