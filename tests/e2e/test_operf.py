"""operf on this machine; tests/boards/test_opcontrol.py has what needs a board."""

import signal

import pytest
from support.opbox import wait_until

CURRENT = "oprofile_data/samples/current/profile.opbox"


def samples(box, name="current"):
    return box.report("-i", CURRENT.replace("current", name))["samples"]


@pytest.mark.needs("APPLET_OPERF")
def test_report_reads_what_operf_recorded(any_opbox):
    box = any_opbox
    done = box.execute(box.link("operf"), "-g", box.workload("split"), 0.3)
    assert "operf: Profiler started\n" in done.stderr and done.stdout.startswith('{"large"')
    assert done.stderr.endswith("\n\nProfiling done.\n")
    assert box.report("--session-dir", "oprofile_data")["rows"][0]["symbol"] == "large"


@pytest.mark.needs("APPLET_OPERF")
def test_current_becomes_previous_unless_appended_to(opbox):
    split = opbox.workload("split")
    foreign = opbox.dir / "oprofile_data/samples/current/{root}"
    foreign.mkdir(parents=True)
    opbox.run("operf", split, 0.1)
    first = samples(opbox)
    opbox.run("operf", "true")
    assert samples(opbox, "previous") == first > samples(opbox)
    opbox.run("operf", "--append", split, 0.1)
    assert samples(opbox, "previous") == first and samples(opbox) > first / 3
    assert foreign.exists()


@pytest.mark.needs("APPLET_OPERF")
def test_a_failing_command_is_no_failure(opbox):
    done = opbox.run("operf", "sh", "-c", "exit 7")
    assert "profiled app exited with the following status: 7\n" in done.stderr


@pytest.mark.needs("APPLET_OPERF")
def test_sigint_ends_an_attached_run(opbox):
    operf = opbox.popen("operf", "--pid", opbox.spawn(opbox.workload("split"), 600).pid)
    line = operf.stdout.readline()
    assert line == f"operf: Press Ctl-c or 'kill -SIGINT {operf.pid}' to stop profiling\n"
    wait_until(lambda: opbox.json("status", "--session-dir", "oprofile_data")["samples"])
    operf.send_signal(signal.SIGINT)
    assert operf.wait(30) == 0 and samples(opbox)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("", "exactly one"),
        ("-p 1 true", "exactly one"),
        ("-d nowhere true", "nowhere"),
        ("-k nowhere true", "vmlinux"),
        ("-e NO_SUCH:1000 true", "No event named NO_SUCH is available."),
        ("-e CPU_CYCLES true", "Invalid count"),
        ("-e CPU_CYCLES:100000,CPU_CYCLES:200000 true", "two counts"),
        ("./nowhere", "nowhere"),
        ("--help", "Usage"),
    ],
)
@pytest.mark.needs("APPLET_OPERF")
def test_refusals_keep_the_samples(opbox, arguments, cause):
    opbox.run("operf", "true")
    before = (opbox.dir / CURRENT).read_bytes()
    assert cause in opbox.run("operf", *arguments.split(), status=1).stderr
    assert (opbox.dir / CURRENT).read_bytes() == before


@pytest.mark.needs("APPLET_OPCONTROL")
def test_opcontrol_reads_the_settings_that_oprofile_left(user_opbox):
    box = user_opbox
    text = "SESSION_DIR={}/op\r\nCHOSEN_EVENTS_0=CPU_CYCLES:200000:0:1:1\r\nNR_CHOSEN=1\r\n"
    text += "SEPARATE_LIB=1\r\nVMLINUX=none # for now\r\nIMAGE_FILTER=\r\n"
    text += "CALLGRAPH=4\t# deep enough\r\nXENIMAGE=none\r\n"
    box.execute("sh", "-c", "mkdir .oprofile; cat >.oprofile/daemonrc", input=text.format(box.dir))
    box.run("opcontrol", "--image", "bin/opbox,lib*")
    assert box.run("opcontrol", "--status").stdout.splitlines() == [
        "Daemon not running",
        f"Session-dir: {box.dir}/op",
        "Event 0: CPU_CYCLES:200000:0:1:1",
        "Separate options: library",
        "vmlinux file: none",
        f"Image filter: {box.binary},lib*",
        "Call-graph depth: 4",
    ]


@pytest.mark.needs("APPLET_OPCONTROL")
def test_opcontrol_keeps_an_odd_path_or_refuses_it(user_opbox):
    box = user_opbox
    for name in "run #2", "it's #2", 'a "b" c':
        box.run("opcontrol", f"--session-dir={box.dir}/{name}")
        kept = box.run("opcontrol", "--status").stdout
        assert f"Session-dir: {box.dir}/{name}\n" in kept
    refused = box.run("opcontrol", f"--session-dir={box.dir}/'a' \"b\" #c", status=1)
    assert "another name" in refused.stderr
    assert box.run("opcontrol", "--status").stdout == kept
