"""`report --bursts`, on timelines that are made up and on real programs."""

import os
import random

import pytest
from support.fabricate import Profile, write_all
from support.opbox import shares

pytestmark = pytest.mark.needs("TIMELINE")
SLEEP = None


def timeline(*threads):
    """Each thread is a list of what it does in each millisecond."""
    profile = Profile(max(map(len, threads)) / 1000, timed_from=0)
    for tid, stacks in enumerate(threads, 10):
        for ms, stack in enumerate(stacks):
            if stack is not SLEEP:
                profile.add(stack, 1, tid=tid, at=(ms + 0.5) / 1000)
    return profile


def repeat(next_part, length=2000):
    stacks = []
    while len(stacks) < length:
        stacks += next_part()
    return stacks[:length]


def shuffled(chance):
    return chance.choices([f"main f{n}" for n in range(40)], [1 / n for n in range(1, 41)], k=2000)


def frames(chance):
    return repeat(lambda: ["main f0"] * chance.randint(3, 5) + ["main f1"] * chance.randint(9, 13))


def long_rounds(_):
    return repeat(lambda: ["main f0"] * 15 + ["main f1"] * 40 + ["main f2"] * 90)


def requests(chance):
    return repeat(lambda: [f"main f{chance.randrange(4)}"] * round(chance.expovariate(1 / 5)))


def sleepy(chance):
    return repeat(lambda: ["main f0"] * chance.randint(1, 3) + [SLEEP] * 14)


def preempted(chance):
    """It has a third of a CPU, but for one stop and one stretch with a CPU of its own."""
    work = iter(frames(chance))
    running = repeat(lambda: [True] * 4 + [False] * chance.randint(4, 12), 1200)
    running[300:300], running[900:900] = [False] * 300, [True] * 500
    return [next(work) if runs else SLEEP for runs in running]


STEADY = [shuffled, frames, long_rounds, requests, sleepy, preempted]


def bursts_of(opbox, profiles, *options):
    paths = write_all({opbox.dir / str(n): profile for n, profile in enumerate(profiles)})
    return [opbox.report(path, "--bursts", *options)["rows"] for path in paths]


def placed(row):
    return row["symbol"], round(1000 * row["start"]), round(1000 * row["seconds"])


def test_the_life_of_a_thread_is_no_burst_but_a_hiccup_in_it_is(opbox):
    lives = [[SLEEP] * 500 * turn + ["main job"] * 500 for turn in range(4)]
    assert bursts_of(opbox, [timeline(*lives)]) == [[]]
    lives[2][1200:1260] = ["main hiccup"] * 60
    (rows,) = bursts_of(opbox, [timeline(*lives)])
    assert list(map(placed, rows)) == [("hiccup", 1200, 60)]


def test_a_change_of_rate_is_no_burst(opbox):
    """A thread runs for a tenth of the time, and all but one second has a sixteenth of the rate."""
    chance, profile = random.Random(1), Profile(20, timed_from=0)
    for ms in range(20000):
        periods = 1 if 5000 <= ms < 6000 else 16
        if chance.random() < 0.1 / periods:
            profile.add("main f0", 1, at=ms / 1000, periods=periods)
    assert bursts_of(opbox, [profile]) == [[]]


@pytest.mark.parametrize("steady", STEADY)
def test_a_steady_program_has_none(opbox, steady):
    found = bursts_of(opbox, [timeline(steady(random.Random(seed))) for seed in range(20)])
    assert sum(map(bool, found)) <= 1


@pytest.mark.parametrize("steady", STEADY)
def test_a_hiccup_comes_first_and_alone(opbox, steady):
    chance = random.Random(1)
    threads, starts = [steady(chance) for _ in range(5)], chance.sample(range(2000), 5)
    for stacks, start in zip(threads, starts):
        stacks[start:start] = ["main rarely hiccup"] * 60
    for rows, start in zip(bursts_of(opbox, map(timeline, threads)), starts):
        assert [placed(row) for row in rows] == [("hiccup", start, 60)]
        assert rows[0]["samples"] == 60


@pytest.mark.parametrize("steady", [shuffled, frames, sleepy])
def test_a_usual_function_that_once_runs_long(opbox, steady):
    stacks = steady(random.Random(2))
    stacks[700:700] = ["main f0"] * 60
    ((first, *_),) = bursts_of(opbox, [timeline(stacks)])
    assert placed(first) == ("f0", pytest.approx(700, abs=10), pytest.approx(60, abs=10))


def test_the_caller_is_named_where_its_callees_are_always_busy(opbox):
    chance = random.Random(3)
    stacks = shuffled(chance)
    stacks[500:560] = [stack.replace("main", "main reload") for stack in stacks[500:560]]
    assert [placed(row) for row in bursts_of(opbox, [timeline(stacks)])[0]] == [("reload", 500, 60)]


def test_several_come_by_size_and_obey_filters(opbox):
    stacks = frames(random.Random(4))
    for start, length in ((1500, 30), (900, 80), (200, 50)):
        stacks[start:start] = ["main hiccup"] * length
    profile = timeline(stacks, [SLEEP] * 1000 + ["worker flush"] * 12)
    profile.marks = {0.97: "late"}
    assert [(row["symbol"], row["samples"]) for row in bursts_of(opbox, [profile])[0]] == [
        *(("hiccup", samples) for samples in (80, 50, 30)),
        ("flush", 12),
    ]
    assert [row["tid"] for row in bursts_of(opbox, [profile], "-t", 11)[0]] == [11]
    text = opbox.run("report", "0", "--bursts").stdout
    assert "0.970  mark: late" in text and "--since +0.950 --until +1.030" in text


def test_a_thread_that_loses_its_cpu_makes_no_burst_of_another(opbox):
    starved = ["main f1"] * 2000
    starved[800:950] = [SLEEP] * 150
    assert bursts_of(opbox, [timeline(["main f0"] * 2000, starved)]) == [[]]


def fault_of(opbox, report, printed):
    """What is wrong with the first burst, or None."""
    began, ended = (float(word) - report["start"] for word in printed.split())
    if not report["rows"] or report["rows"][0]["symbol"] != "collect_garbage":
        return report["rows"][:1]
    since = report["rows"][0]["start"]
    until = since + report["rows"][0]["seconds"]
    if max(abs(since - began), abs(until - ended)) > 0.01:
        return f"{since:.3f} to {until:.3f}, for {began:.3f} to {ended:.3f}"
    inside = shares(opbox.report(f"--since=+{since:f}", f"--until=+{until:f}"))
    return None if inside["collect_garbage"] >= 85 else inside


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("way", ["busy", "sleeping", "preempted"])
def test_real_runs(opbox, way):
    program, chance = opbox.workload("hiccup"), random.Random(5)
    pinned = ["taskset", "-c", min(os.sched_getaffinity(0))] * (way == "preempted")
    if pinned:
        opbox.spawn(*pinned, "sh", "-c", f"while :; do {program} 0.3; sleep 0.2; done")

    def bursts(at):
        run = opbox.run("record", "--", *pinned, program, 1.5, at, 12 * (way == "sleeping"))
        return opbox.report("--bursts"), run.stdout

    faults = [fault_of(opbox, *bursts(chance.uniform(0.1, 1.4))) for _ in range(20)]
    faults = [fault for fault in faults if fault is not None]
    false_alarms = [rows for rows in (bursts(0)[0]["rows"] for _ in range(20)) if rows]
    print(way, "missed:", faults, "false:", false_alarms)
    assert len(faults) <= 1 and len(false_alarms) <= 1
