"""opbox mark."""

import os
import time

import pytest

pytestmark = pytest.mark.needs("APPLET_MARK")


def marks_of(box, path):
    return [
        (mark["start"], mark["text"]) for mark in box.report("-i", path, "--by", "time")["marks"]
    ]


def test_a_mark_reaches_the_sessions_collector_with_its_time(opbox):
    starting = time.monotonic()
    opbox.run("start", "-p", os.getpid())
    time.sleep(0.2)
    opbox.run("mark", "door", "opened", "<é>")
    marked = time.monotonic()
    time.sleep(0.2)
    opbox.run("stop")
    ((seconds, text),) = marks_of(opbox, opbox.session / "current.opbox")
    assert text == "door opened <é>" and 0.2 <= seconds <= marked - starting


@pytest.mark.parametrize(
    "place, path", [("-o p", "p"), ("--session-dir s", "s/current.opbox"), ("", None)]
)
def test_a_recorded_command_marks_its_own_recording(any_opbox, place, path):
    box = any_opbox
    script = f"for step in one two; do (cd / && {box.binary} mark $step) || exit; done"
    box.run("record", *place.split(), "--", "sh", "-c", script)
    marks = marks_of(box, box.dir / (path or "session/current.opbox"))
    assert [text for _, text in marks] == ["one", "two"] and marks == sorted(marks)


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["x"], 1, "no collector is running"),
        ([], 2, "needs a text"),
        ([" "], 2, "needs a text"),
        (["x" * 201], 2, "200 bytes"),
    ],
)
def test_a_mark_that_cannot_be_placed(opbox, words, status, cause):
    assert cause in opbox.run("mark", *words, status=status).stderr


def test_a_mark_needs_a_timeline(opbox):
    opbox.run("start", "--timeline", 0, "-p", os.getpid())
    assert "--timeline" in opbox.run("mark", "x", status=1).stderr
