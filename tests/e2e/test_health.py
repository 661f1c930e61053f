"""The checks on this machine, and through the seam the faults that no board can show."""

import json
import os
import re
import time

import pytest
from support.health import alarms, check_split, finding
from support.opbox import finding_codes, wait_until


@pytest.fixture
def faulty(seam_opbox):
    def make(fault):
        box = seam_opbox("faulty_pmu")
        box.env["PMU_FAULT"] = fault
        return box

    return make


def record_split(box, *options, seconds=1):
    done = box.run("record", *options, "--", box.workload("split"), seconds)
    report = box.report()
    check_split(report, json.loads(done.stdout))
    return report


@pytest.mark.needs("APPLET_DOCTOR")
def test_doctor_names_the_event_that_record_uses(any_opbox):
    checkup = any_opbox.json("doctor")
    assert checkup["event"] == record_split(any_opbox)["event"]
    assert checkup["session"] == str(any_opbox.session)


@pytest.mark.needs("APPLET_DOCTOR")
def test_doctor_knows_the_tick_on_a_busy_cpu(opbox):
    coarse_clock, pin = 6, ("taskset", "-c", min(os.sched_getaffinity(0)))
    split = opbox.workload("split")
    for _ in range(2):
        opbox.spawn(*pin, split, 5)
    checkup = json.loads(opbox.execute(*pin, opbox.binary, "doctor", "--format", "json").stdout)
    assert checkup["timers"]["tick_ns"] == round(1e9 * time.clock_getres(coarse_clock))


@pytest.mark.needs("APPLET_DOCTOR")
def test_doctor_fits_one_screen_and_makes_no_session(opbox):
    lines = opbox.run("doctor").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert {"Kernel", "CPU", "Access", "Timers", "Ticks", "Symbols", "Session", "Sampling"} <= {
        line.split(" ")[0] for line in lines
    }
    assert len(lines) <= 40
    assert not opbox.session.exists()


@pytest.mark.needs("APPLET_DOCTOR")
def test_doctor_says_why_a_session_cannot_be_kept(opbox):
    (opbox.dir / "file").touch()
    checkup = opbox.json("doctor", "--session-dir", "file/session")
    assert checkup["session"] is None
    assert "file/session" in checkup["session_refusal"]


def test_a_sleeping_target_is_idle_and_no_fault(opbox):
    opbox.run("record", "--", "sleep", "1.2")
    report = opbox.report()
    assert finding(report, "idle-target")["severity"] == "note"
    assert not alarms(report)


def test_a_short_run_has_few_samples(opbox):
    opbox.run("record", "--", "true")
    report = opbox.report()
    assert report["verdict"] == "degraded"
    assert "-F" in finding(report, "few-samples")["advice"]


def test_threads_that_end_before_their_first_sample_are_a_warning(any_opbox):
    # A warning takes over 20 periods of such time, however fast the machine starts a program.
    loop = "i=0; while [ $((i += 1)) -lt 3000 ]; do /bin/true; done"
    any_opbox.run("record", "-F", "100", "--", "sh", "-c", loop)
    found = finding(any_opbox.report(), "rate-mismatch")
    assert found["severity"] == "warning"
    assert "Short-lived" in found["message"]


def test_status_never_shows_an_unexplained_zero(opbox):
    sleeper = opbox.spawn("sleep", "100")
    opbox.run("start", "-p", sleeper.pid)

    def explained_as_idle():
        status = opbox.json("status")
        codes = finding_codes(status)
        has_just_begun = status["seconds"] < 0.2
        assert status["samples"] or has_just_begun or codes & {"idle-target", "few-samples"}
        return "idle-target" in codes

    wait_until(explained_as_idle)


@pytest.mark.slow
def test_a_pmu_that_another_profiler_owns(faulty):
    box = faulty("refuses")
    report = record_split(box)
    assert report["event"] == "cpu-clock"
    assert "busy" in finding(report, "pmu-busy")["message"]
    assert "pmu-busy" in box.run("record", "--strict", "--", "true", status=1).stderr


@pytest.mark.slow
def test_an_event_that_stops_once_is_reopened(faulty):
    report = record_split(faulty("stops-once"), seconds=5)
    assert report["event"] == "cycles"
    assert report["verdict"] == "degraded"
    assert "it was reopened" in finding(report, "pmu-busy")["message"]
    assert report["samples"] > 2000  # at most 1000 or so came before it stopped


@pytest.mark.slow
def test_overflows_that_give_no_sample_are_a_rate_mismatch(faulty):
    box = faulty("skips")
    box.run("record", "-e", "cycles:1000000", "--", box.workload("split"), "1")
    report = box.report()
    came, due = map(int, re.findall(r"\d+", finding(report, "rate-mismatch")["message"]))
    assert came == pytest.approx(report["samples"], rel=0.2)
    assert due > 2 * came


@pytest.mark.slow
def test_an_old_drivers_refusal_of_modes_is_not_taken_for_a_missing_interrupt(faulty):
    codes = finding_codes(record_split(faulty("old-driver"), "-e", "cycles:u"))
    assert "no-mode-filter" in codes
    assert "no-interrupt" not in codes
