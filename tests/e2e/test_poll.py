"""The poll source: its profiles, and its promises to the target."""

import json
import os
import signal
from pathlib import Path
from subprocess import PIPE

import pytest
from support.health import finding
from support.opbox import finding_codes, shares, wait_until

pytestmark = pytest.mark.needs("SOURCE_POLL")

POLL = ("record", "--source", "poll")
YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
may_attach = pytest.mark.skipif(
    os.geteuid() != 0 and YAMA.exists() and YAMA.read_text().strip() != "0",
    reason="Yama lets this user trace only descendants",
)
both_kinds_of_stop = pytest.mark.parametrize("kernel", ["", "no-seize"], ids=["seize", "attach"])


@pytest.fixture
def old(seam_opbox):
    """An opbox on a kernel without perf_event; $KERNEL takes more away."""
    return seam_opbox("old_kernel")


def check_split(opbox, *options, seconds=5, **how):
    """For tests that run alone: on a crowded CPU, polling favours system calls."""
    done = opbox.run("record", *options, "--", opbox.workload("split"), seconds, **how)
    truth, report = json.loads(done.stdout), opbox.report()
    assert "polled" in finding_codes(report)
    assert (report["event"], report["verdict"]) == ("cpu-clock", "degraded")
    for name in ("large", "medium", "small"):
        assert shares(report)[name] == pytest.approx(truth[name], abs=5)
    threads = opbox.report("--by", "thread")
    seen = threads["rows"][0]["cpu_percent"] / 100 * threads["seconds"]
    assert seen == pytest.approx(truth["seconds"], rel=0.1)
    return report


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return dict(line.split(":\t", 1) for line in lines if ":\t" in line)


def start_witness(opbox, mode):
    witness = opbox.spawn(opbox.workload("witness"), mode, stdin=PIPE)
    assert witness.stdout.readline() == "ready\n"
    return witness


def outcome_of(witness):
    return json.loads(witness.communicate("", timeout=30)[0])


@pytest.mark.alone
def test_finds_the_split(any_opbox):
    check_split(any_opbox, "--source", "poll")


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["no-seize jiffies", "pc-in-stat no-ptrace jiffies"])
@pytest.mark.alone
def test_auto_falls_back_on_an_old_kernel(old, kernel):
    report = check_split(old, seconds=15, env={"KERNEL": kernel})
    assert not any("refused" in each["message"] for each in report["findings"])


def test_gives_use_by_thread_where_ptrace_is_refused(old):
    old.run("record", "--", old.workload("family"), "threads", 1500, env={"KERNEL": "no-ptrace"})
    report = old.report("--by", "thread")
    assert any("ptrace was refused" in each["message"] for each in report["findings"])
    for name in ("one", "two"):
        (row,) = [row for row in report["rows"] if row["thread"] == name]
        assert row["cpu_percent"] / 100 * report["seconds"] == pytest.approx(1.5, rel=0.1)
    assert set(shares(old.report())) == {None}


@pytest.mark.slow
@pytest.mark.parametrize("kernel", ["", "jiffies"], ids=["nanoseconds", "ticks"])
def test_a_thread_that_waits_for_the_cpu_is_not_charged_for_it(old, kernel):
    family, cpu = old.workload("family"), min(os.sched_getaffinity(0))
    meek = old.copy(family, "meek")
    script = f"nice -n 19 {meek} spin 100000 & {family} spin 1500; cat /proc/$!/schedstat; kill $!"
    command = ("taskset", "-c", cpu, "sh", "-c", script)
    done = old.run("record", "--", *command, env={"KERNEL": kernel})
    # It really runs while its rival is stopped, which on a busy machine can be for long.
    seconds = int(done.stdout.split()[0]) / 1e9
    truth = 100 * seconds / (seconds + 1.5)
    by_process = shares(old.report("--by", "process"), "process")
    assert by_process.get("meek", 0) == pytest.approx(truth, abs=4)
    assert by_process["family"] == pytest.approx(100 - truth, abs=5)


@pytest.mark.slow
def test_follows_children_without_loadavg(old):
    script = f"sleep 0.1; {old.workload('family')} spin 800; true"
    old.run("record", "--", "sh", "-c", script, env={"KERNEL": "no-loadavg"})
    assert shares(old.report())["work"] > 50


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("period_us", [1000, 4000])
def test_does_not_lock_onto_periodic_work(opbox, period_us):
    opbox.run(*POLL, "--", opbox.workload("lockstep"), period_us, 2)
    found = shares(opbox.report())
    assert 100 * found["burst"] / (found["burst"] + found["rest"]) == pytest.approx(20, abs=6)


@pytest.mark.alone
@pytest.mark.parametrize("rate", [1000, 200])
def test_keeps_off_the_tick_where_waits_are_timed_in_ticks(old, rate):
    command = ("--", old.workload("lockstep"), 10000, 1.5)
    old.run("record", "-F", rate, *command, env={"KERNEL": "ticked-waits"})
    report = old.report()
    found = shares(report)
    assert 100 * found["burst"] / (found["burst"] + found["rest"]) == pytest.approx(20, abs=11)
    assert "low-res-timer" not in finding_codes(report)


@pytest.mark.alone
def test_says_when_its_looks_fall_on_the_tick(old):
    old.run("record", "--", old.workload("split"), 1.5, env={"KERNEL": "ticked-waits no-alarm"})
    assert "on the 100 Hz tick" in finding(old.report(), "low-res-timer")["message"]


def test_a_rate_that_it_cannot_keep_is_in_the_profile(opbox):
    opbox.run(*POLL, "-F", 50000, "--", opbox.workload("split"), 0.3)
    assert "Polling ran at" in finding(opbox.report(), "rate-mismatch")["message"]


@pytest.mark.parametrize("how", ["auto", "fp", "table"])
def test_records_stacks(opbox, how):
    opbox.run(*POLL, "--unwind", how, "--", opbox.workload("split"), 0.3)
    lines = opbox.run("report", "--format", "folded").stdout.splitlines()
    counts = {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}
    in_large = {stack: count for stack, count in counts.items() if stack.endswith(";large")}
    whole = sum(count for stack, count in in_large.items() if stack.endswith(";main;large"))
    assert whole > 0.9 * sum(in_large.values()) > 0, lines


@may_attach
@both_kinds_of_stop
def test_leaves_sleeping_threads_alone(old, kernel):
    witness = start_witness(old, "sleepers")
    old.run("record", "-p", witness.pid, "--duration", 0.5, env={"KERNEL": kernel})
    assert outcome_of(witness)["wakings"] == 0
    assert "spin" in shares(old.report())


@may_attach
@pytest.mark.parametrize("kernel", ["", "no-seize", "slow", "slow no-seize"])
def test_loses_no_signal(old, kernel):
    witness = start_witness(old, "signals")
    old.run("record", "-p", witness.pid, "--duration", 0.6, env={"KERNEL": kernel})
    counts = outcome_of(witness)
    assert counts["received"] == counts["sent"] > 100
    assert old.report()["samples"] > 0


@may_attach
@both_kinds_of_stop
def test_a_kill_at_any_step_leaves_the_target_running_with_all_its_signals(old, kernel):
    witness = start_witness(old, "signals")
    for death in [*(f"die-after={step}" for step in range(1, 11)), "slow die-at-signal"]:
        environment = {"KERNEL": f"{kernel} {death}"}
        old.run("record", "-p", witness.pid, env=environment, status=-signal.SIGKILL)
        wait_until(lambda: status_of(witness.pid)["State"][0] == "R", 10)
        assert status_of(witness.pid)["TracerPid"] == "0"
    counts = outcome_of(witness)
    assert counts["received"] == counts["sent"] > 0


@may_attach
def test_a_target_that_its_user_stopped_stays_stopped(opbox):
    target = opbox.spawn(opbox.workload("family"), "spin", 100000)
    recorder = opbox.popen(*POLL, "-p", target.pid)
    for _ in range(20):
        target.send_signal(signal.SIGCONT)
        stops = int(status_of(target.pid)["voluntary_ctxt_switches"])
        wait_until(lambda: int(status_of(target.pid)["voluntary_ctxt_switches"]) > stops + 5)
        target.send_signal(signal.SIGSTOP)
        wait_until(lambda: status_of(target.pid)["State"][0] == "T", 10)
    recorder.terminate()
    assert recorder.wait(30) == 0
    wait_until(lambda: status_of(target.pid)["State"][0] == "T", 10)


@both_kinds_of_stop
def test_stops_that_meet_an_exec_or_exit_do_no_harm(old, kernel):
    command = ("--", old.workload("witness"), "execs", 200)
    old.run("record", "-F", 10000, *command, env={"KERNEL": kernel}, status=7)
    brood = ("--", old.workload("family"), "brood", 1000, 400)
    old.run("record", "-F", 10000, *brood, env={"KERNEL": kernel})
    assert "first" in shares(old.report())


@pytest.mark.slow
@both_kinds_of_stop
def test_a_process_is_kept_whenever_a_second_thread_executes(old, kernel):
    """At this rate, about one such exec in four meets a stop that is under way."""
    command = ("--", old.workload("family"), "exec", 15, old.workload("family"), "spin", 200)
    for _ in range(25):
        old.run("record", "-F", 5000, *command, env={"KERNEL": kernel})
        report = old.report()
        assert "work" in shares(report)
        assert not any("refused" in each["message"] for each in report["findings"])


def test_threads_that_exit_are_not_said_to_refuse(opbox):
    opbox.run(*POLL, "-F", 10000, "--", opbox.workload("family"), "brood", 1000, 400)
    assert not any("refused" in each["message"] for each in opbox.report()["findings"])


def test_a_thread_that_executes_is_charged_once(opbox):
    family = opbox.workload("family")
    opbox.run(*POLL, "--", family, "heir", 1000, family, "spin", 1000)
    report = opbox.report("--by", "process")
    seconds = sum(row["cpu_percent"] for row in report["rows"]) / 100 * report["seconds"]
    assert seconds == pytest.approx(2, rel=0.05)


@may_attach
def test_the_whole_session_works(old):
    target = old.spawn(old.workload("family"), "spin", 100000)
    old.run("setup", "-p", target.pid)
    old.run("start")
    wait_until(lambda: old.json("status")["samples"] > 200)
    old.run("dump")
    assert old.report()["rows"][0]["symbol"] == "work"
    assert "polled" in finding_codes(old.json("status"))
    old.run("stop")
    assert status_of(target.pid)["TracerPid"] == "0"


@pytest.mark.parametrize("event", ["cpu-clock:u", "page-faults", "cache-misses"])
def test_refuses_what_it_cannot_measure(opbox, event):
    done = opbox.run(*POLL, "-e", event, "--", "touch", "ran", status=1)
    assert done.stderr.count("\n") == 1
    assert not (opbox.dir / "ran").exists()


def test_strict_refuses_the_fallback(old):
    assert "perf_event" in old.run("record", "--strict", "--", "true", status=1).stderr
