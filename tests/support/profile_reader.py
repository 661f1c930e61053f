"""A reader of profiles that follows docs/profile-format.md and shares nothing with opbox."""

import collections
import io
import zlib

STRINGS, IMAGES, NAMES, FRAMES, STACKS, THREADS, CONTEXTS, FILES, WAITS = range(9)
# For each field, the table that it refers to.
FIELDS = {
    IMAGES: [STRINGS, None, STRINGS, None, None, None],
    NAMES: [None, IMAGES, STRINGS, None, STRINGS],
    FRAMES: [None, IMAGES],
    THREADS: [None, None, STRINGS, STRINGS, STRINGS],
    CONTEXTS: [THREADS, None, None],
    WAITS: [None] * 5,
}
WORD = 2**64
TIME_UNIT = 10000
FIRST_WAIT = 2**16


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


def chunks(data, live):
    assert data[:9] == b"\x89opbox\n\x01\xfe"
    at, crc = 9, 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at + 1 : at + 4], "little")
        if live and end + 4 > len(data):
            return
        crc = zlib.crc32(data[at:end], crc)
        assert data[end : end + 4] == crc.to_bytes(4, "little")
        yield data[at], Payload(data[at + 4 : end])
        at = end + 4


class Profile:
    """`samples` and `weights` are by (event, thread, cpu, frames from the outermost on).

    A wait has its state and its kind of waker in place of the cpu.
    `records` are (time, such a key, samples, weight). A `live` file may end within a chunk.
    """

    def __init__(self, data, live=False):
        self.samples, self.weights = collections.Counter(), collections.Counter()
        self.runs, self.names, self.ended = [], set(), False
        self.tables = [[] for _ in range(9)]
        self.records, self.marks, self.until, self.serial, self.times_bytes = [], [], 0, None, 0
        readers = {1: self.run, 2: self.info, 3: self.state, 4: self.findings, 6: self.counts}
        readers |= {8: self.course, 9: self.times}
        for kind, payload in chunks(data, live):
            self.ended = kind == 7
            if kind in readers:
                readers[kind](payload)
            elif kind == 5:
                self.restart(payload.number())
            elif kind - 16 in (STRINGS, STACKS, *FIELDS):
                self.rows(kind - 16, payload)

    def restart(self, first):
        for table in range(first, 9):
            self.tables[table] = [""] if table == STRINGS else []

    def run(self, _):
        self.runs.append({})
        self.restart(0)

    def info(self, payload):
        for name in "isa", "cpu", "kernel", "host", "boot_id", "source", "settings":
            self.runs[-1][name] = payload.text()
        self.runs[-1]["start"] = payload.number()

    def course(self, payload):
        for name in "boot", "series", "paused", "ended_by", "command_end", "command_code", "grain":
            self.runs[-1][name] = payload.number()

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
            if FIRST_WAIT <= cpu < 2**32 - 1:
                cpu = self.tables[WAITS][cpu - FIRST_WAIT][:2]
            frames = self.tables[STACKS][stack - 1] if stack else ()
            key = (self.runs[-1]["events"][event][0], thread, cpu, frames)
            self.samples[key] += samples
            self.weights[key] += (samples * mean + miss) * unit % WORD

    def times(self, payload):
        self.times_bytes += len(payload.getbuffer()) + 8
        serial, clock = payload.number(), payload.number()
        if serial - 1 != self.serial:
            self.records, self.marks = [], []
        self.serial = serial
        tracks, recent, highest, orders = [], [], 0, {}
        while payload.more():
            code, rank = divmod(payload.number(), 8)
            if rank == 7:
                self.order(code, payload, tracks, recent, orders)
                continue
            track = tracks[payload.number()] if rank == 6 else recent.pop(rank)
            recent[:] = [track, *recent[:5]]
            if code:
                track["stack"] = highest + (code + 1) // 2 if code % 2 else code // 2 - 1
            highest = max(highest, track["stack"])
            track["weight"] = (track["weight"] + orders.get("change", 0)) % WORD
            clock += payload.number()
            frames = self.tables[STACKS][track["stack"] - 1] if track["stack"] else ()
            worth = orders.get("several", (1, track["weight"]))
            time = (clock - orders.get("earlier", 0)) * TIME_UNIT
            if track["waits"]:
                length, weight = 1000 * payload.number(), payload.number()
                time, worth = time - length, (1, weight - 1 if weight else length)
            self.records.append((time, (*track["context"], frames), *worth))
            orders.clear()

    def thread(self, payload):
        pid, step = payload.number(), payload.number()
        names = [self.tables[STRINGS][payload.number()] for _ in range(3)]
        return pid, (pid + step) % 2**32, *names

    def wait(self, payload):
        state, waker_kind = payload.number(), payload.number()
        if payload.number():
            self.thread(payload)
        if payload.number() == 2:
            self.thread(payload)
        payload.number()
        return state, waker_kind

    def order(self, code, payload, tracks, recent, orders):
        if code in (0, 6):
            thread, cpu = self.thread(payload), (payload.number() - 1) % 2**32
            event = self.runs[-1]["events"][payload.number()][0]
            context = event, thread, self.wait(payload) if code else cpu
            weight = recent[0]["weight"] if recent else 0
            tracks.append({"context": context, "stack": 0, "weight": weight, "waits": code})
            recent[:] = [tracks[-1], *recent[:5]]
        elif code == 1:
            orders["change"] = payload.difference()
        elif code == 2:
            orders["several"] = payload.number(), payload.number()
        elif code == 3:
            orders["earlier"] = payload.number()
        elif code == 4:
            self.marks.append((payload.number() * TIME_UNIT, payload.text()))
        else:
            assert code == 5
            self.until = payload.number() * TIME_UNIT

    def timed(self, field):
        sums = collections.Counter()
        for record in self.records:
            sums[record[1]] += record[field]
        return sums

    def timed_samples(self):
        return self.timed(2)

    def timed_weights(self):
        return self.timed(3)
