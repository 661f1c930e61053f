"""top and polling on a whole system."""

import json
import re

import pytest
from support import lab
from support.builds import build_workload
from support.health import finding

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
kill $!
lockstep 20000 1000 sleep &
step sleeper opbox top --format json -n 1 -d 2
sysctl -qw kernel.perf_event_max_sample_rate=1000
step throttled opbox top --format json -n 1 -d 2
"""


def frames_of(step):
    return json.loads("[" + step.ok().stdout.replace("}\n{", "},{") + "]")


@pytest.fixture(scope="module")
def board():
    files = lab.programs("aarch64", "family", "split", "lockstep")
    files["split32"] = build_workload("split", "armv7")
    return lab.boot("a53", ONE_CPU, files, cpus=1, icount=True)


# Under -icount the CPUs take turns on one clock, so work on a second CPU lasts for as long as the
# first one's turns. Where opbox counts itself, it therefore shares the loop's CPU. Where it does
# not, a pass over kallsyms would stop the loop for as long as it takes, so the kernel is hidden.
TWO_CPUS = """
taskset 2 family spin 1000000 &
step system taskset 2 opbox top -F 1000 --format json -n 3 -d 1
sysctl -qw kernel.kptr_restrict=2
step process opbox top -F 1000 --format json -n 2 -d 1 -p $!
"""


def test_one_busy_loop_on_two_cpus_is_half():
    board = lab.boot("a53", TWO_CPUS, lab.programs("aarch64", "family"), cpus=2, icount=True)
    for frame in frames_of(board["system"]) + frames_of(board["process"]):
        assert frame["busy_percent"] == pytest.approx(50, abs=2)
        assert [cpu["cpu_percent"] for cpu in frame["cpus"]] == pytest.approx([0, 100], abs=4)
        assert frame["threads"][0]["thread"] == "family"
        assert (frame["functions"][0]["symbol"], frame["verdict"]) == ("work", "good")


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


def test_work_that_a_throttled_cpu_missed_is_a_warning(board):
    sleeper, throttled = board["sleeper"].json(), board["throttled"].json()
    assert sleeper["busy_percent"] == pytest.approx(21, abs=3) and not sleeper["findings"]
    missed = finding(throttled, "rate-mismatch")
    seen, busy = map(int, re.findall(r"(\d+)%", missed["message"]))
    assert seen < 15 and busy == pytest.approx(21, abs=4)
    assert missed["severity"] == "warning" and "max_sample_rate" in missed["advice"]
