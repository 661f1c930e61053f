"""Profiles whose every count is known, written by tests/seam/fabricate.c."""

import subprocess
import time
from dataclasses import dataclass, field
from functools import cache
from urllib.parse import quote

from support.builds import build_seam

CLOCK, TIMING, NO_USER, NO_KERNEL = 1, 2, 4, 8
EXITED, SIGNALLED, INTERRUPTED = 1, 2, 3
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


def time_of(line):
    verb, number, _ = line.split(" ", 2)
    return int(number) if verb == "timed" else -1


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
    timed_from: float | None = None  # where the timeline begins; None for none
    grain: float = 0
    marks: dict = field(default_factory=dict)  # texts by time
    boot: tuple | None = None  # its id, and the seconds from it to this file and to its series
    command: tuple | None = None  # how it ended, and its code

    def add(
        self,
        stack,
        samples,
        process="app",
        thread=None,
        pid=10,
        tid=None,
        cpu=0,
        event=0,
        at=None,
        periods=1,
    ):
        stack = stack.split() if isinstance(stack, str) else stack
        self.has_stacks |= len(stack) > 1
        fields = ["count"] if at is None else ["timed", round(at * SECOND)]
        fields += [event, pid, tid or pid, cpu, encode(process), encode(thread or process)]
        fields += [samples, samples * periods * self.events[event].period]
        for frame in stack:
            fields += map(encode, frame if isinstance(frame, tuple) else (f"/bin/{process}", frame))
        self.counts.append(" ".join(map(str, fields)))
        return self

    def run(self, stack, start, end, **who):
        """A timed sample in the middle of each millisecond."""
        for millisecond in range(round(start * 1000), round(end * 1000)):
            self.add(stack, 1, at=(millisecond + 0.5) / 1000, **who)
        return self

    def lines(self):
        start = time.time() - self.seconds if self.start is None else self.start
        duration = int(self.seconds * SECOND)
        yield f"run {int(start * SECOND)} {duration} {int(self.has_stacks)} {self.cpus}"
        for event in self.events:
            covered = int((event.seconds or self.seconds) * SECOND)
            yield f"event {event.name} {event.flags} {event.period} {covered}"
        if self.timed_from is not None:
            timed_from, grain = round(self.timed_from * SECOND), round(self.grain * SECOND)
            yield f"timeline {timed_from} {duration} {grain}"
        if self.boot:
            yield f"boot {self.boot[0]} {int(self.boot[1] * SECOND)} {int(self.boot[2] * SECOND)}"
        if self.command:
            yield "command {} {}".format(*self.command)
        for at, text in self.marks.items():
            yield f"mark {round(at * SECOND)} {encode(text)}"
        yield from sorted(self.counts, key=time_of)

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
