"""top and polling on a whole system."""

import json

import pytest
from support import lab
from support.builds import build_workload

pytestmark = pytest.mark.slow

# Both boots count instructions for time, so that a busy host cannot make a guest miss its timers.
TWO_CPUS = """
taskset 2 family spin 1000000 &
step busy opbox top --format json -n 2 -d 4 -F 400
"""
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


def test_one_busy_loop_on_two_cpus_is_half():
    board = lab.boot("a53", TWO_CPUS, lab.programs("aarch64", "family"), cpus=2, icount=True)
    frames = frames_of(board["busy"])
    print([(frame["busy_percent"], frame["verdict"]) for frame in frames])
    assert sum(frame["busy_percent"] for frame in frames) / 2 == pytest.approx(50, abs=2)
    for frame in frames:
        assert frame["threads"][0]["thread"] == "family" and frame["cpus"][1]["cpu_percent"] > 95
        assert frame["functions"][0]["symbol"] == "work"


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
