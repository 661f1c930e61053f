"""`report --since` and `--until`."""

import calendar
import time

import pytest
from support.fabricate import Profile, write_all
from support.opbox import shares, wait_until

pytestmark = pytest.mark.needs("FEATURE_ROTATE")

HOUR = 3600
MIDNIGHT = calendar.timegm((2020, 3, 1, 0, 0, 0))


def hours(opbox, start, count):
    """Profiles of an hour each, in which the function h0, h1 and so on ran."""
    return write_all(
        {
            opbox.dir / str(hour): Profile(HOUR, start=start + hour * HOUR).add(f"h{hour}", 200)
            for hour in range(count)
        }
    )


def chosen(opbox, paths, since, until, zone="UTC0"):
    options = [f"--since={since}"] * bool(since) + [f"--until={until}"] * bool(until)
    return sorted(
        int(name[1:]) for name in shares(opbox.report(*paths, *options, env={"TZ": zone}))
    )


@pytest.mark.parametrize(
    "since, until, zone, expected",
    [
        ("2020-03-01 03:00", "04:00", "UTC0", [3]),
        ("2020-03-01T03:10:30", "3:11", "UTC0", [3]),
        ("2020-02-29 23:00", "01:30", "UTC0", [0, 1]),
        ("2020-03-01 03:00", None, "EET-2", [1, 2, 3, 4]),
        (" 2020-03-01t03:00z ", None, "EET-2", [3, 4]),
        (None, "2020-03-01", "FNT2", [0, 1]),
        (f"@{MIDNIGHT + HOUR}", MIDNIGHT + 2 * HOUR + 1, "UTC0", [1, 2]),
    ],
)
def test_dates_and_times(opbox, since, until, zone, expected):
    assert chosen(opbox, hours(opbox, MIDNIGHT, 5), since, until, zone) == expected


def test_times_ago_and_times_of_day(opbox):
    now = time.time()
    paths = hours(opbox, now - 30 * HOUR, 30)
    assert chosen(opbox, paths, "90m", "now") == [28, 29]
    assert chosen(opbox, paths, "2.5h ago", "-1.5H") == [27, 28]
    for ago, expected in ((0.5, 29), (23.5, 6)):
        since, until = (time.strftime("%H:%M", time.gmtime(now - ago * HOUR + s)) for s in (0, 60))
        assert chosen(opbox, paths, since, until) == [expected]


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--since teatime", 2, "give 03:00"),
        ("--since 2020-02-30", 2, "give 03:00"),
        ("--until 24:00", 2, "give 03:00"),
        ("--since 1h --until 2h", 2, "swap"),
        ("--since 1h", 1, "from 2020-03-01 00:00:00 to 2020-03-01 02:00:00"),
    ],
)
def test_bad_spans_name_their_cause(opbox, options, status, cause):
    paths = hours(opbox, MIDNIGHT, 2)
    result = opbox.run("report", *paths, *options.split(), status=status, env={"TZ": "UTC0"})
    assert cause in result.stderr


def test_an_appended_profile_ends_with_its_last_run(opbox):
    opbox.session.mkdir()
    Profile(HOUR, start=MIDNIGHT).add("old", 200).write(opbox.session / "current.opbox")
    opbox.run("start", "--append", "-p", opbox.spawn("sleep", 600).pid)
    opbox.run("stop")
    assert " s old" in opbox.run("report").stdout
    assert opbox.report("--since", "10m")["samples"] >= 200


def test_a_ruined_file_does_not_hide_the_rest_of_a_series(opbox):
    opbox.session.mkdir()
    for number, path in enumerate(hours(opbox, MIDNIGHT, 3)):
        path.rename(opbox.session / f"series-{number:06}.opbox")
    (opbox.session / "series-000001.opbox").write_bytes(bytes(100))
    report = opbox.report("--until", "now")
    assert set(shares(report)) == {"h0", "h2"} and report["verdict"] == "degraded"
    assert "series-000001" in report["findings"][0]["message"]


@pytest.mark.slow
def test_reads_the_series_of_a_running_collector(opbox):
    worker = opbox.spawn(opbox.workload("split"), 60)
    opbox.run("start", "-p", worker.pid, "--rotate", "1s", "--keep", "50")

    def whole_series():
        report = opbox.report("--since", "1h")
        return report["profiles"] >= 3 and report

    series = wait_until(whole_series)
    opbox.run("stop")
    assert series["seconds"] >= 1.9 and series["rows"][0]["symbol"] == "large"
    assert opbox.report("--since", "1h")["samples"] == opbox.report()["samples"]
