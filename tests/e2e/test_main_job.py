"""The main job on real programs in all four configs, held to the kernel's own account of them."""

import json
import os
from collections import Counter
from pathlib import Path
from subprocess import PIPE

import pytest
from pytest import approx
from support.builds import CONFIGS
from support.machine import PARANOID, require_perf_event
from support.real_programs import JOBS, SUMS_C
from support.stacks import folded
from support.stalls import Stalls

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("config", CONFIGS)]
HZ = 2000


@pytest.fixture
def box(any_opbox):
    require_perf_event(any_opbox)
    (any_opbox.dir / "sums.c").write_text(SUMS_C)
    return any_opbox


class Server:
    """A job's program, which sleeps but for the work that it is sent."""

    def __init__(self, box, job):
        self.job, self.child = job, box.spawn(*job.command.split(), stdin=PIPE)
        self.work()

    def cpu_seconds(self):
        """With its children's."""
        ticks = Path(f"/proc/{self.child.pid}/stat").read_text().split()[13:17]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def work(self):
        before = self.cpu_seconds()
        print(self.job.work, file=self.child.stdin, flush=True)
        assert self.child.stdout.readline() == f"{self.job.answer}\n"
        return self.cpu_seconds() - before


def work_of(servers, stalls):
    """The seconds that each job was charged, and those of them that its CPU was halted for."""
    used, stalled = Counter(), Counter()
    for server in servers:
        before = stalls.seconds()
        used[server.job.process] = server.work()
        stalled[server.job.process] = stalls.seconds() - before
    return used, stalled


def check_seconds(box, seen, used, stalled):
    """The kernel's figures come in hundredths, and some users may not see the time in it."""
    least = 0.92 if box.is_root or PARANOID < 2 else 0.75
    assert least * (used - stalled) - 0.03 <= seen <= 1.08 * used + 0.03


def check_profile(box, used, stalled):
    """Holds the session's profile to the seconds that each job used; returns its report."""
    report = box.report("--by", "process")
    # A clock that lacks an eighth of its samples is rightly warned of.
    rightly = {"rate-mismatch"} if stalled.total() > used.total() / 10 else set()
    warnings = {each["code"] for each in report["findings"] if each["severity"] != "note"}
    assert warnings <= rightly and report["lost"] == 0, report["findings"]
    assert report["verdict"] == ("degraded" if warnings else "good")
    seconds = Counter()
    for row in report["rows"]:
        seconds[row["process"]] += row["cpu_percent"] / 100 * report["seconds"]
    functions, images = box.report()["rows"], box.report("--by", "image")["rows"]
    for job in JOBS:
        check_seconds(box, seconds.pop(job.process), used[job.process], stalled[job.process])
        image = next(row for row in images if Path(row["image"]).name.startswith(job.image))
        assert 0.6 < image["percent"] / (100 * used[job.process] / used.total()) < 1.25
        named = [row for row in functions if row["image"] == image["image"] and row["symbol"]]
        assert len(named) > 3 and job.symbol in (None, named[0]["symbol"])
    assert set(seconds) <= {"sh", "gcc", "grep", "time"}
    return report


@pytest.mark.alone
def test_setup_start_status_dump_report_stop(box):
    stalls = Stalls(box, HZ)
    servers = [Server(box, job) for job in JOBS]
    pids = ",".join(str(server.child.pid) for server in servers)
    box.run("setup", "-p", pids, "-e", "cpu-clock", "-F", HZ, "--flush", "1h")
    # Without its targets, start would sample the whole machine.
    assert str(servers[0].child.pid) in (box.session / "settings").read_text()
    box.run("start")
    used, stalled = work_of(servers, stalls)
    Server(box, JOBS[0])  # a namesake, whose work is none of the session's

    status = box.json("status")
    assert status["running"] and status["lost"] == 0 and status["event"].startswith("cpu-clock")
    check_seconds(box, status["samples"] / HZ, used.total(), stalled.total())
    box.run("dump")
    assert check_profile(box, used, stalled)["samples"] == approx(status["samples"], abs=10)

    more_used, more_stalled = work_of(servers, stalls)
    used, stalled = used + more_used, stalled + more_stalled
    box.run("stop")
    report = check_profile(box, used, stalled)
    check_seconds(box, report["samples"] / HZ, used.total(), stalled.total())
    status = box.json("status", status=3)
    assert (status["running"], status["samples"]) == (False, report["samples"])

    work_of(servers, stalls)
    assert box.report("--by", "process") == report


def run_jobs(box, *opbox_words):
    """Runs each job once under an applet; gives the seconds and page faults of each."""
    script = ""
    for job in JOBS:
        (box.dir / f"{job.process}.in").write_text(f"{job.work}\n")
        timed = f"/usr/bin/time -f '%U %S %R' -o {job.process}.used {job.command}"
        script += f"{timed} <{job.process}.in\n"
    done = box.run(*opbox_words, "--", "sh", "-ec", script)
    assert done.stdout.split() == [job.answer for job in JOBS]
    seconds, faults = Counter(), Counter()
    for name in (job.process for job in JOBS):
        user, system, faults[name] = map(float, (box.dir / f"{name}.used").read_text().split())
        seconds[name] = user + system
    return seconds, faults


def test_record_and_report(box):
    stalls = Stalls(box)
    used, _ = run_jobs(box, "record")
    # Any one of the jobs may have met them all.
    report = check_profile(box, used, Counter(dict.fromkeys(used, stalls.seconds())))
    stacks = folded(box.run("report", "--format", "folded").stdout)
    assert stacks.total() == approx(report["samples"], rel=0.02)
    text = box.run("report").stdout
    assert text.startswith("Verdict: good\n") and " sqlite3VdbeExec " in text


def test_count(box):
    seconds, faults = run_jobs(box, "count", "--format", "json", "-o", "counts")
    document = json.loads((box.dir / "counts").read_text())
    counts = {event["name"]: event["value"] for event in document["events"]}
    assert document["verdict"] == "good"
    assert counts["task-clock"] / 1e9 == approx(
        seconds.total() + 0.03, abs=0.03 + 0.05 * seconds.total()
    )
    # The rest are those of the shell and of time.
    assert counts["page-faults"] == approx(faults.total(), abs=500)
