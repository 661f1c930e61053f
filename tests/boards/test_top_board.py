"""top and polling on a whole system."""

import json

import pytest
from support import lab

pytestmark = pytest.mark.slow

SCRIPT = """
taskset 2 family spin 1000000 &
step busy opbox top --format json -n 3 -d 2
step user as-user opbox top --format json -n 1 -d 2
kill $!
step stacks opbox record --source poll -g -o p -- split 0.5
step folded opbox report -i p --format folded
step stacks32 opbox record --source poll -o p -- split32 0.5
step report32 opbox report -i p --format json
"""


def frames_of(step):
    return json.loads("[" + step.ok().stdout.replace("}\n{", "},{") + "]")


@pytest.fixture(scope="module")
def board():
    files = lab.programs("aarch64", "family", "split")
    files["split32"] = lab.build_workload("split", "armv7")
    return lab.boot("a53", SCRIPT, files, cpus=2)


def test_one_busy_loop_on_two_cpus_is_half(board):
    frames = frames_of(board["busy"])
    print([(f["busy_percent"], [c["cpu_percent"] for c in f["cpus"]]) for f in frames])
    assert min(abs(frame["busy_percent"] - 50) for frame in frames) <= 2
    frame = frames[-1]
    assert frame["threads"][0]["thread"] == "family" and frame["functions"][0]["symbol"] == "work"
    assert frame["cpus"][1]["cpu_percent"] > 90


def test_an_ordinary_user_sees_who_runs_but_not_their_code(board):
    (frame,) = frames_of(board["user"])
    assert frame["threads"][0]["thread"] == "family" and frame["threads"][0]["cpu_percent"] > 90
    assert frame["functions"][0]["symbol"] is None
    assert any("ptrace was refused" in finding["message"] for finding in frame["findings"])


def test_polling_reads_the_registers_of_64_and_32_bit_programs(board):
    assert "main;large " in board["folded"].ok().stdout
    assert board["report32"].json()["rows"][0]["symbol"] == "large"


TICKS = """
lockstep 4000 1000 sleep &
step json opbox top --format json -n 1 -d 3
step text opbox top -b -n 1 -d 3
"""


def test_both_figures_are_shown_where_ticks_mislead():
    board = lab.boot("a53", TICKS, lab.programs("aarch64", "lockstep"), cpus=1, icount=True)
    (cpu,) = board["json"].json()["cpus"]
    assert cpu["cpu_percent"] == pytest.approx(21, abs=5)
    assert abs(cpu["tick_percent"] - cpu["cpu_percent"]) > 10
    assert "by ticks" in board["text"].ok().stdout
