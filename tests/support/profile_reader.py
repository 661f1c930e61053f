"""A reader of profiles that follows docs/profile-format.md and shares nothing with opbox."""

import collections
import io
import zlib

STRINGS, IMAGES, NAMES, FRAMES, STACKS, THREADS, CONTEXTS = range(7)
# For each field, the table that it refers to.
FIELDS = {
    IMAGES: [STRINGS, None, STRINGS, None, None, None],
    NAMES: [None, IMAGES, STRINGS, None, STRINGS],
    FRAMES: [None, IMAGES],
    THREADS: [None, None, STRINGS, STRINGS, STRINGS],
    CONTEXTS: [THREADS, None, None],
}
WORD = 2**64


class Payload(io.BytesIO):
    def more(self):
        return self.tell() < len(self.getbuffer())

    def number(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + 128 * self.number()

    def difference(self):
        return signed(self.number())

    def text(self):
        return b"".join(iter(lambda: self.read(1), b"\0")).decode(errors="surrogateescape")


def signed(number):
    return -(number + 1) // 2 if number % 2 else number // 2


def chunks(data):
    assert data[:9] == b"\x89opbox\n\x01\xfe"
    at, crc = 9, 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at + 1 : at + 4], "little")
        crc = zlib.crc32(data[at:end], crc)
        assert data[end : end + 4] == crc.to_bytes(4, "little")
        yield data[at], Payload(data[at + 4 : end])
        at = end + 4


class Profile:
    """`samples` and `weights` are by (event, thread, cpu, frames from the outermost on)."""

    def __init__(self, data):
        self.samples, self.weights = collections.Counter(), collections.Counter()
        self.runs, self.names, self.ended = [], set(), False
        self.tables = [[] for _ in range(7)]
        readers = {1: self.run, 2: self.info, 3: self.state, 4: self.findings, 6: self.counts}
        for kind, payload in chunks(data):
            self.ended = kind == 7
            if kind in readers:
                readers[kind](payload)
            elif kind == 5:
                self.restart(payload.number())
            elif 16 <= kind < 23:
                self.rows(kind - 16, payload)

    def restart(self, first):
        for table in range(first, 7):
            self.tables[table] = [""] if table == STRINGS else []

    def run(self, _):
        self.runs.append({})
        self.restart(0)

    def info(self, payload):
        for name in "isa", "cpu", "kernel", "host", "boot_id", "source", "settings":
            self.runs[-1][name] = payload.text()

    def state(self, payload):
        run = self.runs[-1]
        for name in "duration", "samples", "lost", "throttled":
            run[name] = payload.number()
        run["events"] = [
            (payload.text(), payload.number(), payload.number(), payload.number())
            for _ in range(payload.number())
        ]

    def findings(self, payload):
        payload.number()
        found = self.runs[-1]["findings"] = []
        while payload.more():
            found.append((payload.number(), payload.text(), payload.text(), payload.text()))

    def rows(self, table, payload):
        rows, values, new_frame = self.tables[table], [0] * 6, 0
        while payload.more():
            if table == STRINGS:
                rows.append(payload.text())
            elif table == STACKS:
                code, previous = divmod(payload.number(), 2)
                back = 1 if previous else payload.number()
                frame = code - 1 if code else new_frame
                new_frame = max(new_frame, frame + 1)
                rows.append((rows[-back] if back else ()) + (self.tables[FRAMES][frame],))
            else:
                fields = list(zip(FIELDS[table], values))
                values = [(value + payload.difference()) % WORD for _, value in fields]
                pairs = zip(FIELDS[table], values)
                rows.append(tuple(v if to is None else self.tables[to][v] for to, v in pairs))
        if table == NAMES:
            self.names.update(rows)

    def counts(self, payload):
        unit, mean, highest, context = payload.number(), payload.number(), 0, 0
        while payload.more():
            head = payload.number()
            stack = highest + signed(head >> 3)
            highest = max(highest, stack)
            context += payload.difference() if head & 1 else 0
            samples = payload.number() if head & 2 else 1
            miss = payload.difference() if head & 4 else 0
            thread, cpu, event = self.tables[CONTEXTS][context]
            frames = self.tables[STACKS][stack - 1] if stack else ()
            key = (self.runs[-1]["events"][event][0], thread, cpu, frames)
            self.samples[key] += samples
            self.weights[key] += (samples * mean + miss) * unit % WORD
