"""What becomes of a command, and of what it leaves running, when the measuring ends."""

import fcntl
import json
import os
import pty
import re
import signal
import termios
import time
from pathlib import Path

import pytest
from support.configs import needing
from support.opbox import finding_codes, wait_until

# The status of each when its command exits with 7.
APPLETS = {
    "record": ("record --", 7),
    "top": ("top -b --", 0),
    "operf": ("operf", 0),
    "count": ("count --", 7),
    "ocount": ("ocount -e CPU_CLOCK", 0),
}
each_applet = pytest.mark.parametrize(
    "applet", [needing(f"APPLET_{name.upper()}", name) for name in APPLETS]
)
SOURCES = ["perf", needing("SOURCE_POLL", "poll")]


def read(box, name):
    path = box.dir / name
    return path.read_text() if path.exists() else ""


def is_running(pid):
    try:
        return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return False


class Job:
    """The workload `tidy` under an applet, on a terminal of its own."""

    def __init__(self, box, words, *wrapper):
        self.box = box
        self.keyboard, terminal = pty.openpty()
        with open(box.dir / "log", "w") as log:
            self.opbox = box.popen(
                *words.split(),
                *wrapper,
                box.workload("tidy"),
                stdin=terminal,
                stdout=log,
                stderr=log,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
        os.close(terminal)
        self.pid = int(wait_until(lambda: read(box, "ready")))

    def press_ctrl_c(self):
        os.write(self.keyboard, b"\x03")

    def await_words(self, words):
        wait_until(lambda: words in read(self.box, "log"))

    def signals(self):
        return [int(word) for word in read(self.box, "signals").split()]

    def let_finish(self):
        (self.box.dir / "done").touch()
        return self.wait()

    def wait(self):
        status = self.opbox.wait(30)
        os.close(self.keyboard)
        return status


@each_applet
def test_ctrl_c_reaches_the_command_once(opbox, applet):
    words, status = APPLETS[applet]
    job = Job(opbox, words)
    job.press_ctrl_c()
    job.await_words("waiting for")
    wait_until(job.signals)
    assert job.let_finish() == status
    assert job.signals() == [signal.SIGINT] and "sent" not in read(opbox, "log")


@each_applet
def test_a_second_ctrl_c_kills_the_command_and_says_so(opbox, applet):
    words, status = APPLETS[applet]
    job = Job(opbox, words)
    job.press_ctrl_c()
    job.await_words("waiting for")
    job.press_ctrl_c()
    assert job.wait() == (128 + signal.SIGKILL if status else 0)
    assert f"(pid {job.pid}) with SIGKILL" in read(opbox, "log") and not is_running(job.pid)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@each_applet
def test_a_signal_to_opbox_alone_is_passed_on_once(opbox, applet, number):
    words, status = APPLETS[applet]
    job = Job(opbox, words)
    job.opbox.send_signal(number)
    job.await_words("waiting for")
    wait_until(job.signals)
    assert job.let_finish() == status
    assert job.signals() == [number] and f"sent {number.name}" in read(opbox, "log")


def test_the_profile_is_whole_and_the_session_free_while_the_command_cleans_up(opbox):
    job = Job(opbox, "record --")
    wait_until(lambda: opbox.json("status")["samples"] > 20)
    opbox.run("stop")
    job.await_words("waiting for")
    report = opbox.report()
    assert report["samples"] > 20 and "unclean-stop" not in finding_codes(report)
    opbox.run("record", "--", "true")
    assert job.let_finish() == 7


@pytest.mark.needs("APPLET_TOP")
def test_top_says_that_it_ends_its_command(opbox):
    done = opbox.run("top", "-b", "-n", 1, "-d", 0.1, "--", "sleep", 600)
    assert "sent SIGTERM to sleep" in done.stderr


def test_ctrl_c_is_passed_on_to_a_command_that_left_the_terminal(opbox):
    job = Job(opbox, "count --", "setsid")
    job.press_ctrl_c()
    wait_until(job.signals)
    assert job.let_finish() == 7 and job.signals() == [signal.SIGINT]


def test_sigint_ends_a_background_job_of_a_script(opbox):
    job = "sh -c 'touch started; exec sleep 600'"
    script = f"{opbox.binary} count -- {job} & until [ -e started ]; do sleep 0.02; done"
    done = opbox.execute("sh", "-c", script + "; kill -INT $!; wait $!", status=143, timeout=30)
    assert "sent SIGTERM" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("words", ["record --duration 1 --"])
def test_duration_leaves_time_to_clean_up(opbox, words):
    job = Job(opbox, words)
    job.await_words("sent SIGTERM")
    time.sleep(2.5)
    assert is_running(job.pid)
    assert job.let_finish() == 0 and job.signals() == [signal.SIGTERM]


@pytest.mark.long
def test_duration_kills_a_command_that_never_ends(opbox):
    job = Job(opbox, "count --duration 1 --")
    assert job.wait() == 0 and "SIGKILL" in read(opbox, "log") and not is_running(job.pid)


def test_json_on_standard_error_tells_of_the_end_in_its_own_fields(opbox):
    done = opbox.run("count", "--format", "json", "--duration", 0.1, "--", "sleep", 600)
    assert json.loads(done.stderr)["ends_command"]


def counted_ms(box, *command, **options):
    box.run("count", "--format", "json", "-o", "c", "-e", "task-clock", "--", *command, **options)
    return json.loads(read(box, "c"))["events"][0]["value"] / 1e6


def samples_in(box, symbol):
    return sum(row["samples"] for row in box.report()["rows"] if row["symbol"] == symbol)


@pytest.mark.parametrize("source", SOURCES)
def test_record_goes_on_while_a_daemon_works(opbox, source):
    daemon = "setsid", "-f", opbox.workload("family"), "spin", 500
    done = opbox.run("record", "--source", source, "-F", 200, "--", *daemon)
    assert samples_in(opbox, "work") > 50 and "left running" not in done.stderr


def test_record_follows_a_daemon_on_a_kernel_that_gives_it_to_init(seam_opbox):
    box = seam_opbox("no_adoption")
    box.run("record", "-F", 200, "--", "setsid", "-f", box.workload("family"), "spin", 500)
    assert samples_in(box, "work") > 50


def test_count_goes_on_while_a_daemon_works(opbox):
    assert counted_ms(opbox, "setsid", "-f", opbox.workload("family"), "spin", 300) > 290


@pytest.mark.needs("FEATURE_COUNT_ACCOUNTING")
@pytest.mark.parametrize("kernel", ["", "no-seize"])
def test_count_without_perf_event_goes_on_while_an_orphan_works(seam_opbox, kernel):
    box = seam_opbox("old_kernel")
    # Without adoption, the books of an orphan are last read up to half a second before its end.
    assert counted_ms(box, box.workload("family"), "orphan", 900, env={"KERNEL": kernel}) > 350


def left_running(text):
    """Ends the one process that opbox named, and gives its name."""
    name, pid = re.search(r"left running: (\S+) \(pid (\d+)\)$", text, re.M).groups()
    assert is_running(pid)
    os.kill(int(pid), signal.SIGKILL)
    return name


def test_an_idle_daemon_is_named_and_left_alone(opbox):
    script = "setsid -f sleep 600 >&- 2>&-; exit 3"
    began = time.monotonic()
    done = opbox.run("count", "--format", "json", "-o", "c", "--", "sh", "-c", script, status=3)
    elapsed = time.monotonic() - began
    assert left_running(done.stderr) == "sleep" and elapsed < 9
    assert json.loads(read(opbox, "c"))["seconds"] <= elapsed - 1


@pytest.mark.parametrize(
    "flags, seconds", [(["--duration", 1.5], 1.5), pytest.param([], 10, marks=pytest.mark.long)]
)
def test_a_busy_daemon_is_recorded_for_a_time_and_left_alone(opbox, flags, seconds):
    script = f"setsid -f {opbox.workload('family')} spin 60000 >&- 2>&-"
    done = opbox.run("record", *flags, "--", "sh", "-c", script)
    assert left_running(done.stderr) == "family"
    assert seconds <= opbox.report()["seconds"] < seconds + 5


def test_children_that_a_shell_left_to_opbox_are_not_the_commands(opbox):
    script = f"sleep 5 >&- 2>&- & exec {opbox.binary} count -- true"
    assert "left running" not in opbox.execute("sh", "-c", script).stderr


def test_an_adopted_orphan_does_not_stay_a_zombie(opbox):
    script = "pid=$(sh -c 'sleep 0.1 >&- & echo $!'); while [ -e /proc/$pid ]; do sleep 0.02; done"
    opbox.run("count", "--", "sh", "-c", script, timeout=30)
