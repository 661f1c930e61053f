"""top on processes of the test's own. tests/boards/test_top_board.py watches a whole system."""

import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import termios
from pathlib import Path

import pytest
from support.opbox import wait_until
from support.stalls import Stalls

pytestmark = pytest.mark.needs("APPLET_TOP")

CLEAR = b"\033[H\033[J"


def frames_of(text):
    return json.loads("[" + text.replace("}\n{", "},{") + "]")


def spinner(opbox):
    return opbox.spawn(opbox.workload("family"), "spin", 100000)


@pytest.mark.parametrize("source", ["perf", "poll"])
def test_frames_add_up_to_the_time_that_the_command_used(any_opbox, source):
    # It ends idle, since less than 0.1 s after the last frame gets no frame.
    command = ("--", "sh", "-c", '"$0" threads 600; sleep 0.1', any_opbox.workload("family"))
    stalls = Stalls(any_opbox) if source == "perf" else None
    done = any_opbox.run("top", "--source", source, "--format", "json", "-d", 0.3, *command)
    frames = frames_of(done.stdout)
    stalled = stalls.seconds() if stalls else 0
    assert len(frames) >= 3

    def seconds(table, name=None):
        rows = [(frame, row) for frame in frames for row in frame[table]]
        chosen = [(frame, row) for frame, row in rows if name in (None, row.get("thread"))]
        return sum(row["cpu_percent"] / 100 * frame["seconds"] for frame, row in chosen)

    assert -0.08 - stalled <= seconds("threads", "one") - 0.6 <= 0.08
    assert -0.12 - stalled <= seconds("processes") - 1.2 <= 0.12
    assert seconds("cpus") == pytest.approx(seconds("processes"), abs=0.01)
    assert frames[2]["functions"][0]["symbol"] in ("first", "second")


def test_batch_output_is_plain_and_fits_80_columns(opbox):
    name = "\033[2J" + "x" * 100
    target = opbox.spawn(opbox.copy(opbox.workload("family"), name), "spin", 100000)
    options = ("-b", "-n", 2, "-d", 0.2, "-E", 1, "--by", "process")
    text = opbox.run("top", *options, "-p", target.pid).stdout
    assert len(re.findall(r"^Busy [\d.]+% \+/- [\d.]+ of \d+ CPU", text, re.MULTILINE)) == 2
    assert text.count(" work ") == text.count(f" {target.pid} ") == 2
    assert "\033" not in text and max(map(len, text.splitlines())) < 80


class Screen:
    def __init__(self, opbox, *options, lines):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", lines, 80, 0, 0))
        self.modes, self.seen = termios.tcgetattr(self.slave), b""
        self.top = opbox.popen("top", *options, stdin=self.slave, stdout=self.slave)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.seen += os.read(self.master, 65536)
        return self.seen

    def frame_with(self, text):
        def found():
            frames = self.read().split(CLEAR)
            return [frame for frame in frames if text in frame and b"q quit" in frame]

        frame, self.seen = wait_until(found)[0], b""
        return frame

    def is_restored(self):
        return termios.tcgetattr(self.slave) == self.modes and self.read().endswith(b"\033[?7h")


@pytest.mark.parametrize("ending", ["q", signal.SIGINT, signal.SIGTERM, signal.SIGQUIT])
def test_the_screen_follows_keys_and_the_terminal_is_restored(opbox, ending):
    screen = Screen(opbox, "-d", 0.2, "-p", spinner(opbox).pid, lines=12)
    frame = screen.frame_with(b"work")
    assert b"tid" in frame and frame.count(b"\n") < 12
    assert not termios.tcgetattr(screen.slave)[3] & termios.ECHO
    os.write(screen.master, b"p")
    assert b"work" in screen.frame_with(b"pid  process")
    if ending == "q":
        os.write(screen.master, b"q")
    else:
        screen.top.send_signal(ending)
    assert screen.top.wait(30) == 0
    assert screen.is_restored()


def test_ctrl_z_gives_the_terminal_back(opbox):
    screen = Screen(opbox, "-d", 0.2, "-p", spinner(opbox).pid, lines=0)
    screen.frame_with(b"work")
    screen.top.send_signal(signal.SIGTSTP)
    wait_until(lambda: Path(f"/proc/{screen.top.pid}/stat").read_text().split()[2] == "T")
    assert screen.is_restored()
    screen.top.send_signal(signal.SIGCONT)
    wait_until(lambda: termios.tcgetattr(screen.slave) != screen.modes)


@pytest.mark.parametrize("options", ["--by cpu", "-d 0.01", "-n 0", "--format csv"])
def test_wrong_usage(opbox, options):
    assert opbox.run("top", *options.split(), "--", "true", status=2).stderr.count("\n") == 1
