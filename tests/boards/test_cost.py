"""What the collector takes of a slow core, beside a load of brief processes with deep stacks."""

import pytest
from support import lab
from support.health import finding
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def board():
    script = """
    cd /tmp
    own_time() { cut -d' ' -f1 /proc/uptime /proc/$1/schedstat | xargs; }
    measure() {
        name=$1; shift
        opbox record -o $name -a -g --duration 3 "$@" & pid=$!
        until [ -s $name ]; do sleep 0.02; done
        { own_time $pid; sleep 2.7; own_time $pid; } >/out/$name.time
        wait $pid
        step $name.report opbox report -i $name --format json
    }
    (while :; do ls -lR /proc/sys >/dev/null; done) & load=$!
    measure default
    measure chosen -F 3000
    opbox start -F 200
    sleep 1
    opbox dump
    opbox stop
    step dumped opbox report --format json
    kill $load
    opbox record -g -o changing -- sh -c 'thirds 1; deep 1 recurse'
    step programs opbox report -i changing --by program --format json
    opbox record -o calm -- split 1
    step calm opbox report -i calm --format json
    """
    files = lab.programs("armv7", "split", "thirds", "deep", config="default")
    return lab.boot("a15", script, files, icount=True)


def percent_by_the_kernel(board, name):
    start, used_before, end, used = map(float, board.text(f"{name}.time").split())
    return (used - used_before) / 1e7 / (end - start)


def test_by_default_it_takes_a_twentieth_loses_nothing_and_says_how(board):
    report = board["default.report"].json()
    assert percent_by_the_kernel(board, "default") <= 5
    assert report["lost"] == 0
    assert finding(report, "overhead")["severity"] == "note"


def test_a_chosen_rate_is_kept_with_a_warning_that_gives_the_cost(board):
    report = board["chosen.report"].json()
    assert report["samples"] + report["lost"] == pytest.approx(9000, rel=0.1)
    assert finding(report, "overhead")["severity"] == "warning"
    assert report["overhead_percent"] == pytest.approx(
        percent_by_the_kernel(board, "chosen"), rel=0.2
    )


def test_shares_stay_right_across_a_change_of_rate(board):
    report = board["programs"].json()
    samples = {row["program"]: row["samples"] for row in report["rows"]}
    assert samples["deep"] < samples["thirds"] / 2
    found = shares(report, "program")
    assert found["deep"] == pytest.approx(50, abs=3.2)  # the longest period, of two seconds


def test_margins_know_that_a_few_samples_carry_half_of_the_time(board):
    """Even samples would give 3 points; the second half is worth its own few at most."""
    rows = {row["program"]: row for row in board["programs"].json()["rows"]}
    assert rows["thirds"]["margin"] > 0.8 * 196 * (0.25 / (4 * rows["deep"]["samples"])) ** 0.5


def test_a_cheap_recording_keeps_the_default_rate(board):
    report = board["calm"].json()
    assert "overhead" not in finding_codes(report)
    assert report["samples"] == pytest.approx(1000, rel=0.1)


def test_the_cost_of_a_dump_is_measured_but_is_no_fault_of_the_rate(board):
    """Naming the kernel's samples takes this board most of a second."""
    report = board["dumped"].json()
    assert report["overhead_percent"] > 10
    assert "overhead" not in finding_codes(report)
