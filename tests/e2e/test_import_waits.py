"""The waits in a recording by simpleperf --trace-offcpu, against its own records of switches."""

import struct
from collections import Counter

import pytest
from support.builds import ROOT

RECORDING = ROOT.parent / "shared/perf-data/simpleperf/perf_with_trace_offcpu_v2.data"
SWITCH, SWITCH_OUT = 14, 0x2000

pytestmark = [
    pytest.mark.needs("APPLET_IMPORT", "WAITS"),
    pytest.mark.skipif(not RECORDING.exists(), reason="the Android recordings are absent"),
]


def switches():
    """The time, the thread, and whether it left the CPU."""
    data = RECORDING.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, flags, size = struct.unpack_from("<IHH", data, at)
        if kind == SWITCH:
            _, tid, time = struct.unpack_from("<iiQ", data, at + 8)
            yield time / 1e9, tid, flags & SWITCH_OUT
        at += size


def seconds_off_the_cpu():
    seconds, left_at = Counter(), {}
    for time, tid, leaves in sorted(switches()):
        if leaves:
            left_at[tid] = time
        elif tid in left_at:
            seconds[tid] += time - left_at.pop(tid)
    seconds.update({tid: time - left for tid, left in left_at.items()})
    return dict(seconds)


def test_each_thread_waits_as_long_as_its_switches_say(opbox):
    opbox.run("import", RECORDING, "-o", "p")
    rows = opbox.report("p", "-e", "off-cpu", "--by", "thread")["rows"]
    # The last waits end with the last record, which may follow the last switch by a period.
    assert {row["tid"]: row["seconds"] for row in rows} == pytest.approx(
        seconds_off_the_cpu(), abs=1 / 4000
    )
    places = opbox.report("p", "-e", "off-cpu")["rows"]
    assert {row["symbol"] for row in places[:3]} == {"__epoll_pwait", "syscall", "__ioctl"}
    states = opbox.report("p", "--by", "state")["rows"]
    assert [row["state"] for row in states] == ["sleeping", "running", "runnable"]
