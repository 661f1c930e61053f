"""Profiles whose every count is known, written by tests/seam/fabricate.c."""

import subprocess
import time
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import quote

from support.builds import build_seam

CLOCK, TIMING, NO_USER, NO_KERNEL = 1, 2, 4, 8
MILLISECOND, SECOND = 10**6, 10**9
HOSTILE_NAMES = [
    b"[io 0]",
    b"a;b",
    b"pool 12",
    b"say \"hi\", \\ 'x'",
    b"</script><img src=x onerror=alert(1)>",
    b"<!--<script>",
    b"two\nlines\r",
    b"\x1b[2J\x07\xc2\x9b",
    b"=1+1",
    b"\t@SUM(A1)",
    b"caf\xe9 \xff",
    b"%s%n",
    "\u5de5\u4f5c\u7ebf\u7a0b".encode() * 20,
]


@cache
def fabricator():
    return build_seam("fabricate")


@cache
def encode(name):
    return quote(name, safe="") or "%00"


@dataclass
class Event:
    name: str = "cpu-clock"
    flags: int = CLOCK
    period: int = MILLISECOND
    seconds: float | None = None


@dataclass
class Profile:
    """A stack lists its frames from the outermost: a symbol of the program, or (image, symbol)."""

    seconds: float = 1
    events: list = field(default_factory=lambda: [Event()])
    cpus: int = 0  # above 0, the recording is system-wide
    start: float | None = None
    counts: list = field(default_factory=list)
    has_stacks: bool = False

    def add(self, stack, samples, process="app", thread=None, pid=10, tid=None, cpu=0, event=0):
        stack = stack.split() if isinstance(stack, str) else stack
        self.has_stacks |= len(stack) > 1
        fields = ["count", event, pid, tid or pid, cpu, encode(process), encode(thread or process)]
        fields += [samples, samples * self.events[event].period]
        for frame in stack:
            fields += map(encode, frame if isinstance(frame, tuple) else (f"/bin/{process}", frame))
        self.counts.append(" ".join(map(str, fields)))
        return self

    def lines(self):
        start = time.time() - self.seconds if self.start is None else self.start
        duration = int(self.seconds * SECOND)
        yield f"run {int(start * SECOND)} {duration} {int(self.has_stacks)} {self.cpus}"
        for event in self.events:
            covered = int((event.seconds or self.seconds) * SECOND)
            yield f"event {event.name} {event.flags} {event.period} {covered}"
        yield from self.counts

    def write(self, path):
        return write_all({path: self})[0]


def write_all(profiles):
    """Takes profiles by path, and returns the paths."""
    lines = [
        line
        for path, profile in profiles.items()
        for line in (*profile.lines(), f"write {encode(str(path))}")
    ]
    command = [fabricator(), "fabricate"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)
    return list(profiles)
