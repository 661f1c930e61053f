"""Output as a terminal gets it."""

import os
import pty
import termios


def run_on_terminal(opbox, *arguments, columns=0, **options):
    """What the terminal shows, and standard error. A serial line too has 0 columns."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (0, columns))
    stderr = opbox.run(*arguments, stdout=theirs, **options).stderr
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode(), stderr


def on_terminal(opbox, columns, *arguments):
    """The lines of a report on a terminal that wide."""
    text, _ = run_on_terminal(opbox, "report", *arguments, columns=columns, env={"NO_COLOR": "1"})
    return text.splitlines()
