"""Unbiased sampling of the whole system, on a clock and on a PMU, in a guest with exact time."""

import json

import pytest
from support import lab
from support.builds import build_opbox, build_workload
from support.health import KEEP_RATE, NEVER_THROTTLE, PROFILE, check_split
from support.lockstep import PERIODS_US

TICK_US = 4000


def runs(periods, record, key):
    """Runs `record` for each period; gives its output and the report's rows."""
    script = "".join(
        f"step run{i} {record.format(period)}\n"
        f"step report{i} opbox report --format json --by {key}\n"
        for i, period in enumerate(periods)
    )
    files = {
        "opbox": build_opbox(arch="aarch64"),
        "lockstep": build_workload("lockstep", "aarch64"),
    }
    board = lab.boot("a53", script, files, icount=True, timeout=3000)
    return [(board[f"run{i}"].ok().stdout, board[f"report{i}"].json()) for i in range(len(periods))]


def sleeper_errors(periods):
    """How far cpu_percent is from the kernel's two clocks for a thread, in points.

    task-clock runs while the thread holds the CPU. The thread's own CPU clock starts earlier, in
    the interrupt that wakes it, which takes this guest about 8 us.
    """
    count = "opbox count -e task-clock --format json -o /proc/self/fd/1"
    record = f"sh -c 'opbox record -a -e cpu-clock -- {count} -- lockstep {{}} 3 sleep | cat'"
    for output, report in runs(periods, record, "thread"):
        own, counted = map(json.loads, output.split("\n", 1))
        held = counted["events"][0]["value"] / counted["seconds"] / 1e7
        seen = sum(row["cpu_percent"] for row in report["rows"] if row["thread"] == "lockstep")
        yield abs(seen - held), abs(seen - own["cpu_percent"])


@pytest.mark.slow
def test_a_thread_that_sleeps_on_the_tick_gets_its_true_use():
    assert max(next(sleeper_errors([TICK_US]))) <= 4


@pytest.mark.slow
def test_cycles_do_not_lock_onto_work_in_step_with_their_mean_period():
    ((output, report),) = runs([1000], "opbox record -a -- lockstep {} 3", "symbol")
    share = {row["symbol"]: row["percent"] for row in report["rows"]}
    burst = 100 * share["burst"] / (share["burst"] + share["rest"])
    assert report["event"] == "cycles"
    assert burst == pytest.approx(json.loads(output)["burst"], abs=4)


@pytest.mark.long
def test_98_of_100_sleeping_threads_are_within_4_points():
    periods = PERIODS_US * 10
    held, own = zip(*sleeper_errors(periods))
    missed = [period for period, error in zip(periods, own) if error > 4]
    print(f"worst by task-clock {sorted(held)[-3:]}; missed by the CPU clock {missed}")
    assert sum(error <= 4 for error in held) >= 98
    assert sum(period > 250 for period in missed) <= 1


@pytest.mark.slow
def test_real_time_priority_is_the_collectors_and_not_the_commands():
    script = f"""{PROFILE}
    {NEVER_THROTTLE}
    taskset -p -c 0 $$
    taskset -c 1 realtime split 5 >/out/truth.json &
    sleep 0.1
    profile taken -r 2 {KEEP_RATE} -p $! --duration 2
    wait
    step policies opbox record -r 2 -- sh -c 'cut -d " " -f 40,41 /proc/$PPID/stat /proc/$$/stat'
    step user as-user opbox record -r 2 -o /tmp/refused -- true
    """
    files = lab.programs("aarch64", "split", "realtime")
    board = lab.boot("a53", script, files, cpus=2, icount=True)
    report = board["taken.report"].ok().json()
    check_split(report, board.json("truth.json"))
    assert report["event"] == "cycles"
    assert board["policies"].ok().stdout == "2 1\n0 0\n"
    assert board["user"].returncode == 1 and "leave out -r" in board["user"].stderr
