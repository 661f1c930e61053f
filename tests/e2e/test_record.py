"""record: right profiles, clean ends, and bad input."""

import json
import os
import pty
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from support.configs import holds
from support.machine import PARANOID
from support.opbox import finding_codes, shares, wait_until
from support.stalls import Stalls

PARTS = "large", "medium", "small"


def cpu_seconds(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def child_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    return int(wait_until(children.read_text))


def times_asleep(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(r"^voluntary_ctxt_switches:\s*(\d+)", status, re.MULTILINE)[1])


def let_run(pid, seconds):
    until = cpu_seconds(pid) + seconds
    wait_until(lambda: cpu_seconds(pid) > until)


def test_report_is_within_3_points_of_the_workloads_own_measure(any_opbox):
    truth = json.loads(any_opbox.run("record", "--", any_opbox.workload("split"), 2).stdout)
    report = any_opbox.report()
    for part in PARTS:
        assert shares(report)[part] == pytest.approx(truth[part], abs=3)
    assert report["verdict"] == "good" and report["lost"] == 0
    assert (report["event"] == "cpu-clock") == ("no-pmu" in finding_codes(report))
    if not any_opbox.is_root and PARANOID == 2:
        assert "kernel-hidden" in finding_codes(report)


def test_collector_peaks_under_3_mib(opbox):
    recorder = opbox.popen("record", "--", opbox.workload("split"), 60)
    let_run(child_of(recorder), 2.5)
    status = Path(f"/proc/{recorder.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+)", status)[1]) < 3 * 1024


def test_several_events_are_sampled_and_kept_apart(opbox):
    touch = "x = bytearray(200 << 20); sum(range(20_000_000))"
    opbox.run("record", "-e", "CPU_Clock", "-e", "page-faults:20", "--", "python3", "-c", touch)
    clock, faults = opbox.report("-e", "cpu-clock"), opbox.report("-e", "page-faults")
    assert (clock["event"], faults["event"]) == ("cpu-clock", "page-faults")
    assert clock["samples"] > 50 and faults["samples"] > 20
    assert opbox.report("--by", "thread", "-e", "page-faults")["rows"][0]["cpu_percent"] > 0


@pytest.mark.parametrize("ending, status", [("exit 3", 3), ("kill -ABRT $$", 134)])
def test_passes_on_how_the_command_ended(opbox, ending, status):
    opbox.run("record", "sh", "-c", f"{opbox.workload('split')} 0.3; {ending}", status=status)
    report = opbox.report()
    assert report["rows"][0]["symbol"] == "large"
    assert "unclean-stop" not in finding_codes(report)


def test_the_command_inherits_nothing_of_ours(opbox):
    # A shell blocks signals while it forks, so grep must look at its own.
    signals = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    for command in signals, ["sh", "-c", "ls /proc/$$/fd; ulimit -n"]:
        assert opbox.run("record", *command).stdout == opbox.execute(*command).stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_it_cleanly(opbox, number):
    busy = opbox.spawn(opbox.workload("split"), 60)
    recorder = opbox.popen("record", "-p", busy.pid)
    while "Ctrl-C" not in recorder.stderr.readline():
        assert recorder.poll() is None
    let_run(busy.pid, 0.5)
    recorder.send_signal(number)
    assert recorder.wait(30) == 0 and busy.poll() is None
    report = opbox.report()
    assert report["samples"] > 300 and report["verdict"] == "good"


def test_duration_ends_the_command_without_failing(opbox):
    opbox.run("record", "--duration", "300ms", "--", opbox.workload("split"), 600)
    assert opbox.report()["seconds"] >= 0.3


def test_losses_are_counted_and_shown(opbox):
    options = "-e", "cpu-clock", "-F", 10000
    recorder = opbox.popen("record", *options, "--", opbox.workload("split"), 3)
    busy = child_of(recorder)
    let_run(busy, 0.2)
    recorder.send_signal(signal.SIGSTOP)
    # To the command's end, so that the kernel has no later record to report the loss with.
    wait_until(lambda: " Z " in Path(f"/proc/{busy}/stat").read_text(), 120)
    recorder.send_signal(signal.SIGCONT)
    assert "samples-lost" in recorder.communicate(timeout=30)[1]
    report = opbox.report()
    assert report["lost"] > 5000 and report["verdict"] != "good"
    assert report["samples"] + report["lost"] == pytest.approx(30000, rel=0.3)


def test_a_loss_that_follows_a_reported_loss_is_counted_too(opbox):
    options = "-e", "cpu-clock", "-F", 10000
    cpu = min(os.sched_getaffinity(0))
    recorder = opbox.popen(
        "record", *options, "--", "taskset", "-c", cpu, opbox.workload("split"), 600
    )
    busy = child_of(recorder)
    let_run(busy, 0.1)
    recorder.send_signal(signal.SIGSTOP)
    let_run(busy, 1)
    # The ring is emptied while the target rests, so the record of that loss heads the next lot.
    os.kill(busy, signal.SIGSTOP)
    sleeps = times_asleep(recorder.pid)
    recorder.send_signal(signal.SIGCONT)
    wait_until(lambda: times_asleep(recorder.pid) > sleeps + 1)
    recorder.send_signal(signal.SIGSTOP)
    os.kill(busy, signal.SIGCONT)
    let_run(busy, 3)
    os.kill(busy, signal.SIGKILL)
    wait_until(lambda: " Z " in Path(f"/proc/{busy}/stat").read_text())
    recorder.send_signal(signal.SIGCONT)
    recorder.communicate(timeout=30)
    report = opbox.report()
    assert report["lost"] > 15000  # more than the first second had


@pytest.mark.skipif(PARANOID > 2, reason="perf_event is forbidden to an ordinary user")
def test_a_program_that_the_kernel_hides_is_named(user_opbox):
    hidden = user_opbox.copy(user_opbox.workload("split"), "unreadable")
    hidden.chmod(0o111)
    for script in ("./split 0.2; ./unreadable 1.5; true", "exec ./unreadable 1.5"):
        user_opbox.run("record", "--", "sh", "-c", script)
        report = user_opbox.report()
        (finding,) = (each for each in report["findings"] if each["code"] == "program-hidden")
        assert "unreadable" in finding["message"] and report["verdict"] == "degraded"
        assert "idle-target" not in finding_codes(report)


@pytest.mark.needs("FEATURE_DELETED_FILES")
@pytest.mark.alone
def test_a_brief_deleted_program_is_named_with_a_fixed_period_too(opbox):
    opbox.workload("split")
    script = "sleep 0.05; exec 3<split; rm split; exec /proc/self/fd/3 0.1"
    opbox.run("record", "--fixed-period", "--", "sh", "-c", script)
    assert opbox.report()["rows"][0]["symbol"] == "large"


def test_exits_and_an_exec_by_a_second_thread_hide_nothing(any_opbox):
    any_opbox.workload("split")
    script = "for i in $(seq 100); do /bin/true; done; ./split 0.2"
    any_opbox.run("record", "--", any_opbox.workload("family"), "exec", 50, "/bin/sh", "-c", script)
    report = any_opbox.report()
    assert "large" in shares(report) and "program-hidden" not in finding_codes(report)


@pytest.mark.alone
def test_a_recording_ends_with_the_process_that_it_is_attached_to(opbox):
    target = opbox.spawn("sleep", 600)
    recorder = opbox.popen("record", "-e", "cpu-clock", "-p", target.pid)
    next(line for line in recorder.stderr if "recording" in line)
    target.kill()
    recorder.communicate(timeout=30)
    assert opbox.report()["seconds"] < 0.7  # before the first periodic check


def test_a_stream_without_a_reader_ends_the_recording(opbox):
    recorder = opbox.popen("record", "-o", "-", "--", opbox.workload("split"), 600, text=False)
    recorder.stdout.read(1)
    recorder.stdout.close()
    assert recorder.wait(60) == 1
    message = recorder.stderr.read()
    assert b"check its reader" in message and b"disk-full" not in message


def test_a_program_is_not_replaced_by_its_profile(opbox):
    program = opbox.workload("split")
    before = program.read_bytes()
    assert "is a program" in opbox.run("record", "-o", program, program, 0, status=2).stderr
    assert program.read_bytes() == before


@pytest.mark.parametrize(
    "place", [(), ("-o", "named"), ("--session-dir", "other"), ("-o", "it's (a) $run")]
)
def test_the_next_step_that_it_gives_reads_the_recording(opbox, place):
    hint = opbox.run("record", *place, "--", "true").stderr.split("next: opbox ")[1]
    assert "Run:     -- true" in opbox.run(*shlex.split(hint)).stdout


def test_at_its_memory_cap_it_loses_nothing(opbox):
    job = "import json, re, time\nend = time.process_time() + 2\nwhile time.process_time() < end:"
    job += " re.purge(); re.compile('(a|b)*c{3,9}'); json.dumps(sorted(map(str, range(300))))"
    options = "-e", "cpu-clock", "-F", 4000, "-g", "--max-memory", "256K"
    stalls = Stalls(opbox, 4000)
    opbox.run("record", *options, "--", "python3", "-c", job)
    report = opbox.report()
    assert "memory-limit" in finding_codes(report)
    assert report["samples"] + report["lost"] > 3500 * (2 - stalls.seconds())


def test_at_its_largest_size_it_ends_and_says_so(opbox):
    job = "import re\nwhile True: re.purge(); re.compile('(a|b)*c{3,9}')"
    options = "-g", "--max-size", "16K", "--flush", "50ms", "-o", "p"
    recorder = opbox.popen("record", *options, "--", "python3", "-c", job)
    assert any("--max-size" in line for line in recorder.stderr)
    assert any("runs on" in line for line in recorder.stderr)
    assert (opbox.dir / "p").stat().st_size <= 16384
    report = opbox.report("-i", "p")
    assert "disk-full" in finding_codes(report) and "unclean-stop" not in finding_codes(report)


@pytest.mark.needs("FEATURE_PROGRESS")
def test_a_terminal_shows_progress(opbox):
    ours, theirs = pty.openpty()
    recorder = opbox.popen("record", "--", opbox.workload("split"), 600, stderr=theirs)
    os.close(theirs)
    seen, deadline = b"", time.monotonic() + 60
    while not re.search(rb"\d+ s, [1-9]\d* samples, \d+ lost, \w+\r", seen):
        assert time.monotonic() < deadline and recorder.poll() is None
        seen += os.read(ours, 4096)
    os.close(ours)


def test_a_stream_goes_to_stdout_and_the_commands_output_beside_it(opbox):
    done = opbox.run("record", "-o", "-", "--", opbox.workload("split"), 0.3, text=False)
    assert b'"large"' in done.stderr
    report = opbox.run("report", "-i", "-", "--format", "json", input=done.stdout, text=False)
    assert json.loads(report.stdout)["rows"][0]["symbol"] == "large"


BAD_INPUT = [
    (["-e", "cylces", "true"], 2, "cycles"),
    (["-F", "fast", "true"], 2, "whole number"),
    (["-F", "0", "true"], 2, "above 0"),
    (["-F", "9M", "true"], 2, "at most"),
    (["-F", "10", "-c", "10", "true"], 2, "only one"),
    (["--max-memory", "lots", "true"], 2, "16M"),
    (["--stack-size", "1M", "true"], 2, "64K"),
    (["--unwind", "guess", "true"], 2, "auto, fp or table"),
    (["--source", "magic", "true"], 2, "auto, perf"),
    (["-p", "4194305"], 1, "4194305"),
    (["-o", "/proc/none/p", "true"], 1, "/proc/none"),
    (["./absent"], 127, "./absent"),
    (["/etc/passwd"], 126, "/etc/passwd"),
]
BAD_INTERVALS = [
    (["--interval", "10..100ms", "true"], 2, "units"),
    (["--interval", "100ms..10ms", "true"], 2, "rising"),
]


def test_bad_input_is_explained_and_the_last_profile_survives(any_opbox, config):
    any_opbox.run("record", "--", any_opbox.workload("split"), 0.2)
    rows = any_opbox.report()["rows"]
    for words, status, hint in BAD_INPUT + BAD_INTERVALS * holds(config, "FEATURE_INTERVAL"):
        message = any_opbox.run("record", *words, status=status).stderr
        assert message.count("\n") == 1 and hint in message and "; " in message, words
        assert any_opbox.report()["rows"] == rows, words


@pytest.mark.needs("FEATURE_ROTATE")
def test_few_samples_speaks_of_its_own_file_of_a_series(opbox):
    opbox.run("start", "-p", opbox.spawn("sleep", 600).pid, "--rotate", "1s", "--keep", 2)
    wait_until(lambda: any(p.name > "series-000002" for p in opbox.session.glob("series-*.opbox")))
    opbox.run("stop")
    report = opbox.report("-i", opbox.session / "current.opbox")
    (message,) = (each["message"] for each in report["findings"] if each["code"] == "few-samples")
    milliseconds = int(re.search(r"in (\d+) ms", message)[1])
    assert milliseconds == pytest.approx(1000 * report["seconds"], abs=2)
