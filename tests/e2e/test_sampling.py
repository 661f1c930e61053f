"""Sampling does not lock onto timer-driven work, and its rates and margins are true."""

import json
import random
import statistics

import pytest
from support.lockstep import PERIODS_US, burst_error
from support.opbox import finding_codes
from support.stalls import Stalls


def recorded(opbox, seconds, *options):
    """The samples that a run gave, and the CPU time that it really took."""
    done = opbox.run("record", *options, "--", opbox.workload("split"), seconds)
    return opbox.report(), json.loads(done.stdout)["seconds"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["main", "thread"])
def test_work_in_step_with_the_mean_period_is_not_misjudged(opbox, mode):
    # A fixed period misses by 20 points or by 80.
    assert burst_error(opbox, 1000, 3, mode=mode)[0] < 4.5


@pytest.mark.long
@pytest.mark.alone
def test_98_of_100_lockstep_runs_are_within_3_points(opbox):
    runs = [(period, mode) for period in PERIODS_US for mode in ("main", "thread")] * 5
    errors = sorted(burst_error(opbox, period, 3, mode=mode)[0] for period, mode in runs)
    print(f"median {errors[50]:.2f}, worst {errors[-3:]}")
    assert errors[97] <= 3


def textbook_margin(row):
    """What a row's 95% margin would be if its samples were independent and of equal weight."""
    share = row["percent"] / 100
    return 196 * share * ((1 - share) / row["samples"]) ** 0.5 if row["samples"] else 100


# True 95% margins fail these once in 5,000 and 850 runs; 80% margins pass the first once in 145.
@pytest.mark.alone
@pytest.mark.parametrize(
    "runs, seconds, least",
    [
        pytest.param(150, 0.15, 132, marks=pytest.mark.slow),
        pytest.param(200, 0.6, 180, marks=pytest.mark.long),
    ],
)
def test_stated_intervals_hold_the_truth(opbox, runs, seconds, least):
    periods = random.Random(1).choices(PERIODS_US, k=runs)
    results = [burst_error(opbox, period, seconds) for period in periods]
    held = sum(error <= row["margin"] for error, row in results)
    width = statistics.median(row["margin"] / textbook_margin(row) for _, row in results)
    print(f"{held} of {runs} held, at {width:.2f} times the textbook's width")
    assert held >= least
    assert width < 1.4, "margins may not hold by being wide"


@pytest.mark.parametrize(
    "options, rate",
    [
        (["-e", "cpu-clock"], 1000),
        (["-e", "cpu-clock", "-F", "4k"], 4000),
        (["-e", "cpu-clock", "-c", 500000], 2000),
        (["-e", "cpu-clock:2000000:u", "--fixed-period"], 500),
    ],
)
def test_samples_are_the_rate_times_the_cpu_time(opbox, options, rate):
    stalls = Stalls(opbox, rate)
    report, seconds = recorded(opbox, 4, *options)
    assert 0.95 * (seconds - stalls.seconds()) <= report["samples"] / rate <= 1.05 * seconds
    assert ("fixed-period" in finding_codes(report)) == ("--fixed-period" in options)


def test_processes_that_live_for_less_than_a_period_are_sampled(any_opbox):
    loop = "i=0; while [ $i -lt 3000 ]; do /bin/true; i=$((i+1)); done; times"
    times = any_opbox.run("record", "-e", "cpu-clock", "sh", "-c", loop).stdout
    user, system = (float(field.split("m")[1][:-1]) for field in times.split()[2:])
    report = any_opbox.report("--by", "image")
    if any_opbox.is_root:
        assert report["samples"] > 300 * (user + system)
    # Each spends its first moments in the dynamic linker; a plain period gives under 50 samples.
    assert sum(row["samples"] for row in report["rows"] if "/ld-" in row["image"]) > 70


@pytest.mark.slow
@pytest.mark.needs("FEATURE_INTERVAL")
def test_interval_draws_each_gap_from_its_range(opbox):
    # One gap drawn for the whole run would give anything from 100 to 2000 samples.
    report, seconds = recorded(opbox, 2, "--interval", "1ms..20ms")
    assert report["event"] == "cpu-clock"
    assert report["samples"] == pytest.approx(seconds / 0.0105, rel=0.2)
