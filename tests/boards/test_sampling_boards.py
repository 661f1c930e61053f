"""Unbiased sampling of the whole system, on a clock and on a PMU, in a guest with exact time."""

import json

import pytest
from support import lab
from support.builds import build_opbox, build_workload
from support.lockstep import PERIODS_US

TICK_US = 4000


def errors(event, mode, periods, seconds):
    """For each period, how far the report is from what the workload measured, in points."""
    key = "thread" if mode == "sleep" else "symbol"
    script = "".join(
        f"step run{i} opbox record -a -e {event} -- lockstep {period} {seconds} {mode}\n"
        f"step report{i} opbox report --format json --by {key}\n"
        for i, period in enumerate(periods)
    )
    files = {
        "opbox": build_opbox(arch="aarch64"),
        "lockstep": build_workload("lockstep", "aarch64"),
    }
    board = lab.boot("a53", script, files, icount=True, timeout=3000)
    for i in range(len(periods)):
        truth, report = json.loads(board[f"run{i}"].ok().stdout), board[f"report{i}"].json()
        assert report["event"] == event
        if mode == "sleep":
            seen = sum(row["cpu_percent"] for row in report["rows"] if row["thread"] == "lockstep")
            yield abs(seen - truth["cpu_percent"])
        else:
            share = {row["symbol"]: row["percent"] for row in report["rows"]}
            yield abs(100 * share["burst"] / (share["burst"] + share["rest"]) - truth["burst"])


@pytest.mark.slow
def test_a_thread_that_sleeps_on_the_tick_gets_its_true_use():
    assert max(errors("cpu-clock", "sleep", [TICK_US], 3)) <= 4


@pytest.mark.slow
def test_cycles_do_not_lock_onto_work_in_step_with_their_mean_period():
    assert max(errors("cycles", "main", [1000], 3)) <= 4


@pytest.mark.long
def test_98_of_100_sleeping_threads_are_within_4_points():
    ranked = sorted(errors("cpu-clock", "sleep", PERIODS_US * 10, 3))
    print(f"median {ranked[50]:.2f}, worst {ranked[-3:]}")
    assert ranked[97] <= 4
