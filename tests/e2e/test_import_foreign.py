"""Recordings from other machines, above all simpleperf's, keep their names, stacks and times."""

import collections
import os
import signal
import time

import pytest
from support.builds import ROOT
from support.opbox import finding_codes, shares
from support.perf_data import ARCH, CONTEXT, KERNEL, USER, Recording, padded

pytestmark = pytest.mark.needs("APPLET_IMPORT")

ANDROID = ROOT.parent / "shared/perf-data/simpleperf"
on_android = pytest.mark.skipif(not ANDROID.is_dir(), reason="the Android recordings are absent")


def load(opbox, recording, *options):
    (opbox.dir / "perf.data").write_bytes(recording.as_file())
    opbox.run("import", "perf.data", "-o", "p", *options)
    return opbox.report("-i", "p")


def stacks_of(opbox):
    lines = opbox.run("report", "-i", "p", "--format", "folded").stdout.splitlines()
    return {line.rsplit(" ", 1)[0].partition(";")[2] for line in lines}


def simpleperf(*files):
    """Each file is (path, lowest address, what follows its symbols, symbols...)."""
    recording = Recording()
    recording.features |= {ARCH: recording.string("aarch64"), 128: b""}
    for path, lowest, rest, *symbols in files:
        body = path.encode() + b"\0" + recording.pack("IQI", 2, lowest, len(symbols))
        for address, name in symbols:
            body += recording.pack("QI", address, 0x20) + name.encode() + b"\0"
        recording.features[128] += recording.pack("I", len(body + rest)) + body + rest
    recording.comm(1, 7, "app")
    return recording


def test_an_old_simpleperf_is_read_and_named(opbox):
    recording = simpleperf(("/data/old", 0x401040, b"", (0x401100, "main")))
    recording.features[129] = b"timestamp\0" + b"1500000000\0"
    recording.add(66, recording.pack("I", 60) + bytes(68))
    recording.mmap(2, 7, 0x71000, 0x1000, "/data/old", offset=0x1000)
    recording.sample(3, 7, 0x71104)
    report = load(opbox, recording)
    assert shares(report) == {"main": 100} and "file-damaged" not in finding_codes(report)
    assert report["start"] == 1500000000


def test_simpleperf_chains_are_taken_as_they_are(opbox):
    names = (0x100, "leaf"), (0x120, "calls_at_once"), (0x140, "main")
    recording = simpleperf(("/lib/a.so", 0, bytes(8), *names))
    recording.mmap(2, 7, 0x70000, 0x1000, "/lib/a.so")
    recording.sample(3, 7, 0x70104, 0x70120, 0x70148)
    # What was the kernel's part of a sample of user code only:
    chain = (*[CONTEXT[USER]] * 4, 0x70104, 0x70120, 0x70148)
    fields = recording.pack("QiiQQQ", 0x70104, 7, 7, 4, 100, 1000000)
    recording.add(9, fields + recording.pack("8Q", 7, *chain), USER)
    assert "stacks-cut" not in finding_codes(load(opbox, recording))
    assert stacks_of(opbox) == {"main;calls_at_once;leaf"}


def test_compiled_methods_that_reuse_an_address_keep_their_names(opbox):
    batches = [(f"x_jit_app_cache:{n}", 0, bytes(8), (0x9C000, f"A.method{n}")) for n in (1, 2)]
    recording = simpleperf(*batches)
    for n, (path, *_) in enumerate(batches, 1):
        mapping = recording.pack("iiQQQ24xII", 7, 7, 0x9C000, 0x20, 0x3C78, 0x4000, 0)
        recording.news(10, mapping + padded(path), 10 * n)
        for step in range(1, 2 * n):
            recording.sample(10 * n + step, 7, 0x9C004)
    assert shares(load(opbox, recording)) == {"A.method1": 25, "A.method2": 75}


def test_a_module_at_zero_takes_no_samples(opbox):
    recording = Recording()
    recording.mmap(0, -1, 0, 0, "[kernel.kallsyms]_text", mode=KERNEL)
    recording.mmap(0, -1, 0, 2**64 - 1, "/lib/modules/hidden.ko", mode=KERNEL)
    recording.sample(5, 7, 0x80001000, mode=KERNEL)
    assert shares(load(opbox, recording), "image") == {"[kernel]": 100}


def test_our_own_file_at_that_path_has_not_changed(opbox):
    recording = Recording()
    recording.build_id("/bin/bash", b"\x55" * 20)
    recording.mmap(1, 7, 0x1000, 0x1000, "/bin/bash")
    recording.sample(5, 7, 0x1010)
    codes = finding_codes(load(opbox, recording))
    assert "image-missing" in codes and "image-changed" not in codes


def test_samples_keep_their_times(opbox):
    recording = Recording()
    recording.features[29] = recording.pack("IIQQ", 1, 1, 1600000000 * 10**9, 40 * 10**9)
    recording.mmap(1, 7, 0x1000, 0x1000, "/early.so")
    recording.mmap(1, 7, 0x2000, 0x1000, "/late.so")
    for ms in range(2000):
        recording.sample(50 * 10**9 + ms * 10**6, 7, 0x1010 if ms < 1500 else 0x2010)
    assert load(opbox, recording)["start"] == 1600000010
    part = opbox.report("-i", "p", "--by", "image", "--since", "+1.4", "--until", "+1.8")
    assert {row["image"]: row["samples"] for row in part["rows"]} == {
        "/early.so": 100,
        "/late.so": 300,
    }
    assert load(opbox, recording, "--timeline", "0")["timeline"] is None


def test_a_killed_perf_of_this_machine_gets_names(opbox):
    busy = opbox.spawn(opbox.workload("deep", cc="gcc"), 100, "paths")
    flags = "-q -N -m 2 -e cpu-clock:u -o perf.data".split()
    perf = opbox.spawn("perf", "record", *flags, "-p", busy.pid)
    data, deadline = opbox.dir / "perf.data", time.monotonic() + 60
    while not (data.exists() and data.stat().st_size > 12000):
        assert time.monotonic() < deadline and perf.poll() is None
        time.sleep(0.05)
    os.kill(perf.pid, signal.SIGKILL)
    perf.wait()
    opbox.run("import", "perf.data", "-o", "p")
    report = opbox.report("-i", "p")
    assert "unclean-stop" in finding_codes(report) and "image-missing" not in finding_codes(report)
    assert shares(report).get(None, 0) < 10


def android(opbox, name, *options):
    opbox.run("import", ANDROID / f"{name}.data", "-o", "p")
    return opbox.report("-i", "p", *options)


@on_android
def test_real_recordings_from_android(opbox):
    report = android(opbox, "perf_sched_stat_runtime")
    assert report["samples"] + report["idle_samples"] == 2430
    assert report["event"] == "sched:sched_stat_runtime"
    assert android(opbox, "perf_with_symbols")["rows"][0]["symbol"] == "main"
    for name in "two_process_perf", "perf_with_trace_offcpu_v2":
        android(opbox, name)
        assert not [stack for stack in stacks_of(opbox) if "[cut]" in stack]
    first = android(opbox, "perf_with_ip_zero_in_callchain")
    for event in first["event"], *first["other_events"]:
        assert opbox.report("-i", "p", "-e", event)["event"] == event


@on_android
def test_compiled_methods_agree_with_simpleperf(opbox):
    """Its folded stacks leave out the leaf, so the hot method shows there as its caller."""
    theirs = collections.Counter()
    for line in (ANDROID / "perf_with_jit_symbol.foldedstack").read_text().splitlines():
        stack, weight = line.rsplit(" ", 1)
        theirs[stack.rpartition(";")[2].removesuffix("_[j]")] += int(weight)
    ours = shares(android(opbox, "perf_with_jit_symbol"))
    run = "com.android.simpleperf.debuggable.MainActivity$1.run"
    called_by_thread = 100 * theirs["java.lang.Thread.run"] / theirs.total()
    assert ours[run] == pytest.approx(called_by_thread, abs=0.1)
