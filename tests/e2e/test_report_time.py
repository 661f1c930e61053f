"""Reports that cut between samples, --by time, and the dates of a series."""

import csv
import io
import random
import time
from pathlib import Path

import pytest
from support.fabricate import MILLISECOND, TIMING, Event, Profile, write_all
from support.opbox import finding_codes, wait_until

pytestmark = pytest.mark.needs("TIMELINE")
START = 1_583_020_800  # 2020-03-01
UTC = {"TZ": "UTC0"}


@pytest.fixture
def opbox(make_opbox, config):
    return make_opbox(config=config, sanitized=True)


def phases(**options):
    """A second each of `first` and `second`, then half a second of `third` in another thread."""
    profile = Profile(3, start=START, timed_from=0, **options)
    return profile.run("first", 0, 1).run("second", 1, 2).run("third", 2, 2.5, thread="io", tid=11)


def samples(report, key="symbol"):
    return {row[key]: row["samples"] for row in report["rows"]}


@pytest.mark.parametrize(
    "since, until",
    [
        ("+0.75", "+1.1"),
        (" + 750MS", "+1.1s "),
        (f"@{START}.75", f"@{START + 1}.1"),
        ("end-2.25", "END - 1.9s"),
    ],
)
def test_cuts_between_samples(opbox, since, until):
    report = opbox.report(phases().write(opbox.dir / "p"), "--since", since, "--until", until)
    assert samples(report) == {"first": 250, "second": 100}
    assert (report["start"], report["seconds"]) == (START, 0.35)
    assert report["timeline"] == {"from": 0.75, "to": 1.1} and not report["findings"]


def test_any_span_holds_exactly_its_samples(opbox):
    chance = random.Random(1)
    times = sorted(chance.sample(range(3000), 900))
    files = {opbox.dir / str(n): Profile(1, start=START + n, timed_from=0) for n in range(3)}
    for ms in times:
        files[opbox.dir / str(ms // 1000)].add(f"f{ms % 7}", 1, at=ms % 1000 / 1000)
    paths = write_all(files)
    for _ in range(12):
        since, until = sorted(chance.sample(range(3001), 2))
        span = [*chance.sample(paths, 3), f"--since=+{since}ms", f"--until=+{until}ms"]
        expected = sum(since <= ms < until for ms in times)
        assert opbox.report(*span)["samples"] == expected
        rows = opbox.report(*span, "--by=time", f"--step={chance.randint(1, 900)}ms")["rows"]
        assert sum(row["samples"] for row in rows) == expected
        assert sum(row["seconds"] for row in rows) == pytest.approx((until - since) / 1000)


def test_a_cut_keeps_ids_filters_and_cpu_use_and_reads_a_pipe(opbox):
    path = phases().write(opbox.dir / "p")
    with path.open() as stream:
        report = opbox.report("-", "--since=+2", "--by=thread", "-t", "io", stdin=stream)
    assert [(row["tid"], row["cpu_percent"]) for row in report["rows"]] == [(11, 50)]


def with_old_samples():
    return Profile(3, start=START, timed_from=2).add("old", 2000).run("new", 2, 3)


def test_says_where_it_had_to_take_more(opbox):
    path = with_old_samples().write(opbox.dir / "p")
    report = opbox.report(path, "--since=+1.5", "--until=+2.25")
    assert samples(report) == {"old": 2000, "new": 250} and report["seconds"] == 2.25
    assert finding_codes(report) == {"span-widened"} and "1.500 s" in str(report["findings"])
    assert samples(opbox.report(path, "--since=+2.5")) == {"new": 500}


def test_a_view_of_time_says_what_it_leaves_out(opbox):
    path = with_old_samples().write(opbox.dir / "p")
    report = opbox.report(path, "--by=time")
    assert finding_codes(report) == {"times-missing"} and report["samples"] == 1000
    assert report["rows"][0]["start"] == pytest.approx(2, abs=0.001)
    assert "to +3.000" in opbox.run("report", path, "--bursts", "--until=+1", status=1).stderr


@pytest.mark.parametrize("view", ["--by=time", "--bursts", "--format=script", "--format=firefox"])
def test_a_profile_without_times_says_why(opbox, view):
    path = opbox.copy(Path(__file__).parents[1] / "fuzz/profile/version-1.opbox")
    assert opbox.report(path)["timeline"] is None
    assert "--timeline 0; record it again" in opbox.run("report", path, view, status=1).stderr


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--since +3", 1, "2020-03-01 00:00:03 (+0.000 to +3.000)"),
        ("--until 2019-01-01", 1, "(+0.000 to +3.000)"),
        ("--since +2 --until +1", 2, "(+0.000 to +3.000)"),
        ("--since +x", 2, "+7.25"),
        ("--since end+1", 2, "end-10s"),
        ("--step 1s", 2, "--by time"),
        ("--by time --step 0", 2, "such as 100ms"),
        ("--by time --step 1us", 2, "million rows"),
        ("--by time --bursts", 2, "give one"),
        ("--by time --format folded", 2, "text, json or csv"),
        ("--bursts --diff p", 2, "give one"),
    ],
)
def test_bad_requests_name_their_cause(opbox, options, status, cause):
    path = phases().write(opbox.dir / "p")
    assert cause in opbox.run("report", path, *options.split(), status=status, env=UTC).stderr


def test_rows_by_time(opbox):
    path = phases(marks={1.25: "door \x1b open"}).write(opbox.dir / "p")
    report = opbox.report(path, "--by=time", "--step=800ms")
    assert [list(row.values()) for row in report["rows"]] == [
        [0, 0.8, 800, 100, "first", "/bin/app"],
        [0.8, 0.8, 800, 100, "second", "/bin/app"],
        [1.6, 0.8, 800, 100, "second", "/bin/app"],
        [2.4, 0.6, 100, 16.667, "third", "/bin/app"],
    ]
    assert report["marks"] == [{"start": 1.25, "text": "door \x1b open"}]
    table = opbox.run("report", path, "--by=time", "--format=csv", "-t", "io").stdout
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [int(row["samples"]) for row in rows] == [0] * 20 + [100] * 5 + [0] * 5
    text = opbox.run("report", path, "--by=time", "--step=1", env=UTC).stdout
    assert text.splitlines()[-6:] == [
        "     0.000  00:00:00     100%     1000  ####################  first",
        "     1.000  00:00:01     100%     1000  ####################  second",
        "     1.250  mark: door \\x1b open",
        "     2.000  00:00:02      50%      500  ##########            third",
        "",
        "Starts are in seconds from 2020-03-01 00:00:00.000.",
    ]


def test_cpu_use_beside_another_event_comes_from_the_clock(opbox):
    events = [Event("cycles", 0, 1000), Event("cpu-clock", 1 | TIMING, 10 * MILLISECOND)]
    profile = Profile(events=events, timed_from=0).run("work", 0, 1)
    for tick in range(25):
        profile.add([], 1, event=1, at=tick / 25)
    (row,) = opbox.report(profile.write(opbox.dir / "p"), "--by=time", "--step=1")["rows"]
    assert (row["samples"], row["cpu_percent"]) == (1000, 25)


def test_coarse_times_are_said_to_be_so(opbox):
    path = phases(grain=0.5).write(opbox.dir / "p")
    report = opbox.report(path, "--by=time")
    assert finding_codes(report) == {"coarse-times"} and report["rows"][0]["seconds"] == 0.5
    assert finding_codes(opbox.report(path, "--since=+1")) == {"coarse-times"}
    assert not opbox.report(path)["findings"]


@pytest.mark.needs("SOURCE_POLL")
def test_polling_gives_coarse_times(opbox):
    opbox.run("record", "--source=poll", "--", opbox.workload("split"), 0.2)
    assert "coarse-times" in finding_codes(opbox.report("--by=time"))


def series(opbox, *files):
    """Takes each file's start and boot. The function f0 ran in the first, and so on."""
    names = [*(f"series-{n:06}.opbox" for n in range(1, len(files))), "current.opbox"]
    opbox.session.mkdir()
    write_all(
        {
            opbox.session
            / name: Profile(1, start=start, boot=boot, timed_from=0).run(f"f{n}", 0, 1)
            for n, (name, (start, boot)) in enumerate(zip(names, files))
        }
    )


def test_a_plain_report_covers_the_current_run(opbox):
    series(opbox, (START, ("a", 5, 5)), (START + 9, ("a", 14, 14)), (START + 10, ("a", 15, 14)))
    report = opbox.report()
    assert set(samples(report)) == {"f1", "f2"} and report["start"] == START + 9
    assert "2 files of the session's current run" in opbox.run("report").stdout
    assert samples(opbox.report("--by=process"), "pid") == {10: 2000}
    assert samples(opbox.report("--since=+0.9", "--until=+1.2")) == {"f1": 100, "f2": 200}
    assert set(samples(opbox.report("--since=2020-01-01"))) == {"f0", "f1", "f2"}


def test_a_ruined_current_file_does_not_hide_the_series(opbox):
    series(opbox, (START, ("a", 5, 5)), (START + 1, ("a", 6, 5)))
    (opbox.session / "current.opbox").write_bytes(b"")
    report = opbox.report()
    assert set(samples(report)) == {"f0"} and finding_codes(report) == {"file-damaged"}


def test_files_follow_the_clock_of_the_last_in_their_boot(opbox):
    series(opbox, (10, ("a", 5, 5)), (START + 1, ("a", 6, 5)))
    report = opbox.report(f"--since=@{START}.5")
    assert samples(report) == {"f0": 500, "f1": 1000} and report["start"] == START
    assert not report["findings"]


def test_files_of_this_boot_follow_the_clock_as_it_is_now(opbox):
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    uptime = time.clock_gettime(time.CLOCK_BOOTTIME) - 2
    series(opbox, (10, (boot, uptime, uptime)))
    assert opbox.report("--since=1h")["samples"] == 1000


def test_a_file_that_cannot_be_dated_is_not_left_out_silently(opbox):
    series(opbox, (10, ("a", 5, 5)), (START, ("b", 5, 5)))
    report = opbox.report(f"--since=@{START - 600}")
    assert set(samples(report)) == {"f1"} and finding_codes(report) == {"clock-unset"}
    assert "series-000001" in report["findings"][0]["message"]
    assert not opbox.report(f"--since=@{START}.5")["findings"]


def test_a_time_ago_does_not_reach_files_that_are_dated_in_the_future(opbox):
    now = time.time()
    series(opbox, (now + 10**8, ("a", 5, 5)), (now - 2, ("b", 5, 5)))
    report = opbox.report("--since=1h")
    assert set(samples(report)) == {"f1"} and finding_codes(report) == {"clock-unset"}


def test_a_rotating_collector_is_read_as_one_run(opbox):
    worker = opbox.spawn(opbox.workload("split"), 60)
    opbox.run("start", "-p", worker.pid, "--rotate", "1s")
    wait_until((opbox.session / "series-000001.opbox").exists)
    running = opbox.report("--by=process")
    opbox.run("stop")
    assert running["seconds"] > 0.9 and running["rows"][0]["pid"] == worker.pid
    whole, by_time = opbox.report(), opbox.report("--by=time")
    assert sum(row["samples"] for row in by_time["rows"]) == whole["samples"]
    assert not finding_codes(by_time) & {"times-missing", "span-widened"}
