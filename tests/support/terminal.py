"""Reports as a terminal gets them."""

import os
import pty
import termios


def on_terminal(opbox, columns, *arguments):
    """The lines of a report on a terminal that wide."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    opbox.run("report", *arguments, stdout=theirs, env={"NO_COLOR": "1"})
    os.write(theirs, b"\0")
    text = b""
    while not text.endswith(b"\0"):
        text += os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    return text[:-1].decode().splitlines()
