"""top and polling on a whole system."""

import json

import pytest
from support import lab
from support.builds import build_workload

pytestmark = pytest.mark.slow

ONE_CPU = """
family spin 1000000 &
step user as-user opbox top --format json -n 1 -d 1
kill $!
step record opbox record --source poll -g -o p -- split 0.3
step folded opbox report -i p --format folded
step record32 opbox record --source poll -o p -- split32 0.3
step report32 opbox report -i p --format json
lockstep 4000 1000 sleep &
step json opbox top --format json -n 1 -d 2
step text opbox top -b -n 1 -d 2
"""


def frames_of(step):
    return json.loads("[" + step.ok().stdout.replace("}\n{", "},{") + "]")


@pytest.fixture(scope="module")
def board():
    files = lab.programs("aarch64", "family", "split", "lockstep")
    files["split32"] = build_workload("split", "armv7")
    return lab.boot("a53", ONE_CPU, files, cpus=1, icount=True)


# QEMU's instruction clock ignores a busy host, but starves the CPU that opbox runs on. So it suits
# a run that leaves opbox's own time out, and the whole system needs the real clock of an idle host.
@pytest.mark.parametrize(
    "target, icount", [("-p $!", True), pytest.param("-a", False, marks=pytest.mark.long)]
)
def test_one_busy_loop_on_two_cpus_is_half(target, icount):
    script = f"taskset 2 family spin 1000000 & step top opbox top --format json -n 2 -d 2 {target}"
    board = lab.boot("a53", script, lab.programs("aarch64", "family"), cpus=2, icount=icount)
    frame = frames_of(board["top"])[-1]
    print(frame["busy_percent"], frame["cpus"])
    assert frame["busy_percent"] == pytest.approx(50, abs=2)
    assert frame["threads"][0]["thread"] == "family" and frame["functions"][0]["symbol"] == "work"


def test_an_ordinary_user_sees_who_runs_but_not_their_code(board):
    (frame,) = frames_of(board["user"])
    assert frame["threads"][0]["thread"] == "family" and frame["threads"][0]["cpu_percent"] > 75
    assert frame["functions"][0]["symbol"] is None
    assert any("ptrace was refused" in finding["message"] for finding in frame["findings"])


def test_polling_reads_the_registers_of_64_and_32_bit_programs(board):
    assert "main;large " in board["folded"].ok().stdout
    assert board["report32"].json()["rows"][0]["symbol"] == "large"


def test_both_figures_are_shown_where_ticks_mislead(board):
    (cpu,) = board["json"].json()["cpus"]
    assert cpu["cpu_percent"] == pytest.approx(21, abs=5)
    assert abs(cpu["tick_percent"] - cpu["cpu_percent"]) > 10
    assert "by ticks" in board["text"].ok().stdout
