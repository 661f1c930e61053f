"""Writes perf.data files of kinds that this machine's perf cannot make."""

import struct

# PERF_SAMPLE_: IP, TID, TIME, CALLCHAIN, ID, PERIOD
SAMPLE_TYPE = 1 | 2 | 4 | 32 | 64 | 256
KERNEL, USER = 1, 2
CONTEXT = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
CPU_CLOCK, PAGE_FAULTS = (1, 0), (1, 2)
BUILD_IDS, HOST, ARCH = 2, 3, 6


def padded(text):
    data = text.encode() + b"\0"
    return data + bytes(-len(data) % 8)


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """A protocol buffer, from (number, int or bytes) pairs."""
    return b"".join(
        (
            varint(number << 3) + varint(value)
            if isinstance(value, int)
            else varint(number << 3 | 2) + varint(len(value)) + value
        )
        for number, value in fields
    )


class Recording:
    """`order` is "<" or ">". The ids of the events are 100, 101 and so on."""

    def __init__(self, order="<", long_bytes=8, events=(CPU_CLOCK,)):
        self.order, self.long_bytes, self.events = order, long_bytes, events
        self.records = []
        self.features = {HOST: self.string("device"), ARCH: self.string("mips")}

    def pack(self, form, *values):
        return struct.pack(self.order + form, *values)

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def record(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.record(kind, body, misc))

    def news(self, kind, body, time, misc=USER):
        self.add(kind, body + self.pack("iiQQ", 0, 0, time, 100), misc)

    def comm(self, time, pid, name):
        self.news(3, self.pack("ii", pid, pid) + padded(name), time, 1 << 13)

    def mmap(self, time, pid, start, length, path, offset=0, mode=USER):
        self.news(1, self.pack("iiQQQ", pid, pid, start, length, offset) + padded(path), time, mode)

    def sample(self, time, pid, *chain, event=0, mode=USER):
        chain = (CONTEXT[mode], *chain)
        fields = self.pack("QiiQQQ", chain[1], pid, pid, time, 100 + event, 1000000)
        self.add(9, fields + self.pack(f"{len(chain) + 1}Q", len(chain), *chain), mode)

    def end_round(self):
        self.add(68)

    def build_id(self, path, identity):
        body = self.pack("i", -1) + identity.ljust(24, b"\0") + padded(path)
        self.features[BUILD_IDS] = self.features.get(BUILD_IDS, b"") + self.record(0, body, USER)

    def attributes(self, event):
        sample_id_all = bytes([0, 0, 4 if self.order == "<" else 32, 0, 0, 0, 0, 0])
        fields = self.pack("IIQQQQ", event[0], 80, event[1], 1000000, SAMPLE_TYPE, 0)
        return fields + sample_id_all + bytes(32)

    def start(self, header_bytes):
        return self.pack("QQ", int.from_bytes(b"PERFILE2", "little"), header_bytes)

    def as_stream(self):
        events = [
            self.record(64, self.attributes(event) + self.pack("Q", 100 + index))
            for index, event in enumerate(self.events)
        ]
        features = [self.record(80, self.pack("Q", n) + body) for n, body in self.features.items()]
        return b"".join([self.start(16), *events, *features, *self.records])

    def as_file(self):
        count, records = len(self.events), b"".join(self.records)
        ids = self.pack(f"{count}Q", *range(100, 100 + count))
        events = b"".join(
            self.attributes(event) + self.pack("QQ", 104 + 8 * index, 8)
            for index, event in enumerate(self.events)
        )
        records_at = 104 + len(ids) + len(events)
        table, bodies = b"", b""
        for _, body in sorted(self.features.items()):
            at = records_at + len(records) + 16 * len(self.features) + len(bodies)
            table += self.pack("QQ", at, len(body))
            bodies += body
        bits, width = sum(1 << number for number in self.features), 8 * self.long_bytes
        longs = [bits >> shift & (2**width - 1) for shift in range(0, 256, width)]
        header = self.pack("7Q", 96, 104 + len(ids), len(events), records_at, len(records), 0, 0)
        header += self.pack(f"{len(longs)}{'Q' if width == 64 else 'I'}", *longs)
        return self.start(104) + header + ids + events + records + table + bodies
