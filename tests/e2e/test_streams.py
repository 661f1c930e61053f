"""record -o - into terminals, and readers that stall."""

import contextlib
import fcntl
import os
import signal
import tty

import pytest
from support.configs import needing
from support.opbox import finding_codes, wait_until


def through_terminal(box, *command, raw=True, status=0):
    """Gives a command one terminal for all three streams, as adb does, and returns its output."""
    ours, theirs = os.openpty()
    if raw:
        tty.setraw(theirs)
    child = box.spawn(*command, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    output = b""
    with contextlib.suppress(OSError):
        while part := os.read(ours, 65536):
            output += part
    os.close(ours)
    assert child.wait(30) == status, output
    return output


@pytest.mark.parametrize(
    "words",
    ["-p {pid} --duration 0.3 -o - 2>/dev/null", "-o - -- ./split 0.3"],
    ids=["the-android-recipe", "with-text-on-the-same-terminal"],
)
def test_a_raw_terminal_carries_a_profile(opbox, words):
    split = opbox.workload("split")
    pid = opbox.spawn(split, 600).pid if "{pid}" in words else None
    script = f"{opbox.binary} record {words.format(pid=pid)}"
    (opbox.dir / "p").write_bytes(through_terminal(opbox, "sh", "-c", script))
    report = opbox.report("-i", "p")
    assert report["samples"] and not {"file-damaged", "unclean-stop"} & finding_codes(report)


def test_a_terminal_that_changes_bytes_is_refused(opbox):
    words = opbox.binary, "record", "-o", "-", "--", "touch", "ran"
    assert b"this is a terminal" in through_terminal(opbox, *words, raw=False, status=2)
    assert not (opbox.dir / "ran").exists()


def test_a_failure_to_start_is_told_on_a_raw_terminal(opbox):
    words = opbox.binary, "record", "-o", "-", "--", "./absent"
    assert b"cannot run ./absent" in through_terminal(opbox, *words, status=127)


@pytest.mark.slow
@pytest.mark.parametrize(
    "words, number",
    [
        ("record -o - --flush 10ms", signal.SIGINT),
        pytest.param("record -o - --flush 10ms", signal.SIGTERM, marks=pytest.mark.long),
        pytest.param("record -o - --flush 10ms", signal.SIGHUP, marks=pytest.mark.long),
        needing("FEATURE_COUNT_INTERVALS", "count -o - -I 10", signal.SIGTERM),
    ],
)
def test_a_stalled_reader_does_not_make_opbox_deaf(opbox, words, number):
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)))
    job = opbox.workload("tidy")
    recorder = opbox.popen(*words.split(), "--", job, stdout=writer)
    os.close(writer)
    wait_until((opbox.dir / "ready").exists)
    recorder.send_signal(number)
    assert int(wait_until((opbox.dir / "signals").read_text)) == number
    (opbox.dir / "done").touch()
    assert recorder.wait(30) == 1 and "check its reader" in recorder.stderr.read()
    os.close(reader)
