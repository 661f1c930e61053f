"""`report --diff`: what it matches, what it calls significant, and when the gate shuts."""

import csv
import io
import random
from collections import Counter

import pytest
from support.fabricate import CLOCK, MILLISECOND, TIMING, Event, Profile, write_all

pytestmark = pytest.mark.needs("FEATURE_DIFF")


def thirds(second=1000, image="/bin/app"):
    profile = Profile()
    for name, samples in (("first", 1000), ("second", second), ("third", 1000)):
        profile.add([(image, name)], samples, process=image.rsplit("/", 1)[1])
    return profile


def compare(opbox, old, new, *options, status=0):
    write_all({opbox.dir / "old": old, opbox.dir / "new": new})
    return opbox.report("-i", "new", "--diff", "old", *options, status=status)


def marked(report, flag, key="symbol"):
    return {row[key] for row in report["rows"] if row[flag]}


def test_gives_shares_and_times_of_both_sides(opbox):
    report = compare(opbox, thirds(), thirds(2000))
    expected = {"symbol": "second", "old_percent": 33.333, "percent": 50, "change_percent": 100}
    assert report["rows"][0].items() >= (expected | {"old_seconds": 1, "seconds": 2}).items()
    assert (report["whole"]["old_seconds"], report["whole"]["seconds"]) == (3, 4)
    assert marked(report, "cost_significant") == {"second"}
    assert marked(report, "share_significant") == {"first", "second", "third"}
    text = opbox.run("report", "-i", "new", "--diff", "old").stdout
    assert "33.3% 50.0%* 1.00 s 2.00 s +100.0%* second app" in " ".join(text.split())
    table = opbox.run("report", "-i", "new", "--diff", "old", "--format", "csv").stdout
    assert next(csv.DictReader(io.StringIO(table)))["cost_significant"] == "true"


@pytest.mark.parametrize("image", ["/other/build/app", "/bin/app-2"])
@pytest.mark.parametrize("key", ["symbol", "image"])
def test_matches_a_build_that_has_moved_or_was_renamed(opbox, image, key):
    report = compare(opbox, thirds(), thirds(image=image), "--by", key, "--fail-over", "0")
    assert {row["change_percent"] for row in report["rows"]} == {0}


def test_threads_match_by_name(opbox):
    old = Profile().add("f", 500).add("f", 500, thread="io", tid=11)
    new = Profile().add("f", 500, pid=30).add("f", 900, thread="io", pid=30, tid=31)
    assert marked(compare(opbox, old, new, "--by", "thread"), "cost_significant", "thread") == {
        "io"
    }


@pytest.mark.parametrize(
    "second, limit, status", [(1500, "20", 1), (1500, "60%", 0), (1050, "0", 0), (500, "0", 0)]
)
def test_the_gate_needs_growth_beyond_the_limit_and_the_noise(opbox, second, limit, status):
    report = compare(opbox, thirds(), thirds(second), "--fail-over", limit, status=status)
    assert report["regressed"] == bool(status)
    assert marked(report, "regressed") == ({"second"} if status else set())


def test_the_gate_sees_the_whole_grow_though_no_share_moves(opbox):
    old, new = Profile(), Profile()
    for index in range(200):
        old.add(f"f{index}", 20)
        new.add(f"f{index}", 26)
    report = compare(opbox, old, new, "--fail-over", "10", status=1)
    assert report["whole"]["regressed"] and not marked(report, "regressed")
    result = opbox.run("report", "-i", "new", "--diff", "old", "--fail-over", "10", status=1)
    assert "the whole (+30.0%)" in result.stderr


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("verdict, status", [("good", 0), ("degraded", 0), ("unreliable", 1)])
def test_the_gate_heeds_the_verdict(opbox, side, verdict, status):
    write_all({opbox.dir / "old": thirds(), opbox.dir / "new": thirds()})
    data = (opbox.dir / side).read_bytes()
    harmed = {"good": data, "degraded": data[:-1], "unreliable": data + bytes(2 * len(data))}
    (opbox.dir / side).write_bytes(harmed[verdict])
    assert opbox.report("new", "--diff", "old")["verdict"] == verdict
    said = opbox.run("report", "new", "--diff", "old", "--fail-over", "10", status=status).stderr
    assert (f"comparison that is {verdict}" in said) == (verdict != "good")


def test_times_of_cycles_come_from_the_clock(opbox):
    def run(cycles, ticks):
        events = [Event("cycles", 0), Event("cpu-clock", CLOCK | TIMING, 10 * MILLISECOND)]
        return Profile(events=events).add("f", cycles).add("g", 1000).add([], ticks, event=1)

    row = compare(opbox, run(1000, 100), run(3000, 400))["rows"][0]
    assert (row["old_seconds"], row["seconds"], row["change_percent"]) == (0.5, 3, 200)


def test_refuses_what_cannot_be_compared(opbox):
    cycles = Profile(events=[Event("cycles", 0)]).add("f", 200)
    write_all(
        {opbox.dir / "new": thirds(), opbox.dir / "cycles": cycles, opbox.dir / "no": Profile()}
    )
    assert "same -e" in opbox.run("report", "new", "--diff", "cycles", status=1).stderr
    assert "no samples" in opbox.run("report", "new", "--diff", "no", status=1).stderr


@pytest.mark.parametrize("old_period", [1, 25])
def test_noise_over_many_rows_raises_few_alarms(opbox, old_period):
    """The rows are 300 functions of falling weight, and the rates may differ widely."""
    rng, weights = random.Random(1), [1 / (rank + 1) for rank in range(300)]

    def draw(period):
        profile = Profile(events=[Event(period=period * MILLISECOND)])
        for rank, samples in Counter(rng.choices(range(300), weights, k=5000 // period)).items():
            profile.add(f"f{rank}", samples)
        return profile

    reports = [compare(opbox, draw(old_period), draw(1)) for _ in range(40)]
    for flag in ("share_significant", "cost_significant"):
        assert sum(bool(marked(report, flag)) for report in reports) <= 2


def record_pair(opbox, program, seconds, extra):
    opbox.run("record", "-o", "old", "--", program, seconds)
    opbox.run("record", "-o", "new", "--", program, seconds, extra)
    return opbox.report("-i", "new", "--diff", "old", "--fail-over", "10", status=None)


@pytest.mark.slow
def test_a_real_slowdown_shuts_the_gate(opbox):
    report = record_pair(opbox, opbox.workload("thirds"), 1.5, 100)
    assert "second" in marked(report, "regressed")


@pytest.mark.slow
def test_a_rebuild_in_place_is_not_taken_for_a_regression(opbox):
    program = opbox.workload("thirds", flags="-O2 -Wl,--build-id")
    opbox.run("record", "-o", "old", "--", program, 0.6)
    program.unlink()
    opbox.workload("thirds", flags="-O1 -Wl,--build-id")
    opbox.run("record", "-o", "new", "--", program, 0.6)
    rows = opbox.report("-i", "new", "--diff", "old")["rows"]
    ours = [row for row in rows if row["image"] == str(program)]
    busy = [row for row in ours if row["samples"] > 100]
    assert busy and all(row["old_samples"] > 100 for row in busy)


@pytest.mark.long
@pytest.mark.alone
def test_40_unchanged_pairs_seldom_differ(opbox):
    program = opbox.workload("thirds")
    reports = [record_pair(opbox, program, 2, 0) for _ in range(40)]
    alarms = sum(bool(marked(report, "share_significant")) for report in reports)
    print(f"{alarms} of 40 pairs differ in share, and {sum(r['regressed'] for r in reports)} fail")
    assert alarms <= 4


@pytest.mark.long
@pytest.mark.alone
def test_a_third_made_30_percent_slower_is_found(opbox):
    program = opbox.workload("thirds")
    reports = [record_pair(opbox, program, 5, 30) for _ in range(10)]
    for flag in ("share_significant", "regressed"):
        found = sum("second" in marked(report, flag) for report in reports)
        print(f"{flag} in {found} of 10 pairs")
        assert found >= 9
