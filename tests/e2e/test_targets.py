"""How -p, -t, --wait and a command become what is measured."""

import os
import resource
import signal
from pathlib import Path

import pytest
from support.configs import needing
from support.opbox import shares, wait_until

BRIEFLY = ("--duration", 0.3)


def unique(opbox):
    """A name that no other process has."""
    return opbox.dir.name[-8:] + "-spin"


def spinner(opbox, name=None):
    return opbox.spawn(opbox.copy(opbox.workload("family"), name or unique(opbox)), "spin", 100000)


def recorded(opbox, key="pid"):
    return {row[key] for row in opbox.report("--by", "thread")["rows"]}


def thread_named(pid, name):
    for comm in Path(f"/proc/{pid}/task").glob("*/comm"):
        if comm.read_text() == f"{name}\n":
            return int(comm.parent.name)
    return None


def test_pids_in_a_loosely_typed_list(any_opbox):
    one, two, _ = (spinner(any_opbox, name) for name in "abc")
    any_opbox.run("record", "-p", f" {one.pid}, {two.pid},,{one.pid},", *BRIEFLY)
    assert recorded(any_opbox) == {one.pid, two.pid}
    assert shares(any_opbox.report())["work"] > 80


@pytest.mark.parametrize("suffix", ["", "-is-longer-than-the-kernel-keeps", " (odd) x"])
@pytest.mark.needs("FEATURE_PROCESS_NAMES")
def test_a_name(opbox, suffix):
    name = unique(opbox) + suffix
    target = spinner(opbox, name)
    spinner(opbox, name + "2")
    opbox.run("record", "-p", name, *BRIEFLY)
    assert recorded(opbox) == {target.pid}


@pytest.mark.needs("FEATURE_PROCESS_NAMES")
def test_a_script_is_found_on_its_interpreters_command_line(opbox):
    script = opbox.dir / f"{unique(opbox)}.sh"
    script.write_text("while :; do :; done\n")
    target = opbox.spawn("sh", script)
    opbox.run("record", "-p", script.name, *BRIEFLY)
    assert recorded(opbox) == {target.pid}


@pytest.mark.needs("FEATURE_PROCESS_NAMES")
def test_a_name_never_matches_what_only_passes_it_to_opbox(opbox):
    name = unique(opbox)
    opbox.popen("record", "-o", "other", "-p", name, "--wait")
    line = f'timeout 60 {opbox.binary} record -p "$1" --duration 0.1; exit $?'
    done = opbox.execute("sh", "-c", line, "sh", name, status=1)
    assert f"no process '{name}'" in done.stderr and "--wait" in done.stderr


@pytest.mark.needs("FEATURE_PROCESS_NAMES")
def test_wait_catches_a_launch(opbox):
    recorder = opbox.popen("record", "-p", unique(opbox), "--wait", *BRIEFLY)
    wait_until(lambda: Path(f"/proc/{recorder.pid}/stat").read_text().split()[2] == "S")
    target = spinner(opbox)
    assert recorder.wait(30) == 0
    assert recorded(opbox) == {target.pid}


def test_threads_alone_or_for_their_process(opbox):
    target = opbox.spawn(opbox.workload("family"), "threads", 100000)
    tid = wait_until(lambda: thread_named(target.pid, "one") and thread_named(target.pid, "two"))
    opbox.run("record", "-t", tid, *BRIEFLY)
    assert recorded(opbox, "thread") == {"two"}
    opbox.run("record", "-p", tid, *BRIEFLY)
    assert recorded(opbox, "thread") == {"one", "two"}


def test_a_command_beside_a_pid_only_sets_the_time(opbox):
    target = spinner(opbox)
    opbox.run("record", "-p", target.pid, "--", opbox.workload("split"), 0.2)
    assert recorded(opbox) == {target.pid}


def test_a_zombie_has_ended(opbox):
    target = spinner(opbox)
    recorder = opbox.popen("record", "-p", target.pid)
    while "opbox: recording" not in (line := recorder.stderr.readline()):
        assert line, "opbox has ended"
    os.kill(target.pid, signal.SIGKILL)
    assert recorder.wait(30) == 0
    assert "no process" in opbox.run("record", "-p", target.pid, status=1).stderr


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("-a -p {pid}", 2, "different targets"),
        ("-p {pid} -t {pid}", 2, "different targets"),
        ("-C 0 -p {pid}", 2, "different targets"),
        ("--wait -- true", 2, "add -p"),
        ("-t name", 2, "not a thread id"),
        ("-p ,", 2, "empty"),
        ("-C 1-0", 2, "not a list of CPUs"),
        ("-C 1023", 1, "no CPU 1023"),
        ("-p 0", 1, "no process '0'"),
        ("-p 99999999999", 1, "no process"),
        ("-t 2147483647", 1, "no thread"),
    ],
)
def test_bad_targets(opbox, options, status, cause):
    words = options.format(pid=os.getpid()).split()
    assert cause in opbox.run("record", *words, status=status).stderr


def test_commands_that_cannot_run(opbox):
    (opbox.dir / "plain").write_text("true\n")
    assert "No such file" in opbox.run("record", "--", "./absent", status=127).stderr
    assert "Permission denied" in opbox.run("record", "--", "./plain", status=126).stderr
    (opbox.dir / "plain").chmod(0o755)
    assert "#!" in opbox.run("record", "--", "./plain", status=126).stderr


def inherit_oddities():
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, 1000))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


@pytest.mark.parametrize(
    "applet", ["record", needing("SOURCE_POLL", "record --source poll"), "count"]
)
def test_the_command_inherits_what_opbox_did_and_nothing_more(opbox, applet):
    probes = [
        ("grep", "-E", "^Sig(Blk|Ign)|Cpus_allowed:", "/proc/self/status"),
        ("cat", "/proc/self/limits", "/proc/self/timerslack_ns"),
        ("ls", "/proc/self/fd"),
    ]
    for probe in probes:
        alone = opbox.execute(*probe, preexec_fn=inherit_oddities)
        watched = opbox.run(*applet.split(), "--", *probe, preexec_fn=inherit_oddities)
        assert watched.stdout == alone.stdout
    opbox.run(*applet.split(), "--", "sh", "-c", "exit 3", preexec_fn=inherit_oddities, status=3)


def test_the_command_does_not_run_when_recording_cannot_start(opbox):
    opbox.run("record", "-o", "absent/p", "--", "touch", "ran", status=1)
    assert not (opbox.dir / "ran").exists()
