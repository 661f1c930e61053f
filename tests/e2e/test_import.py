"""import, against perf on fresh recordings, on real ones by others, and on made-up ones."""

import collections
import gzip
import json
import re
from pathlib import Path

import pytest
from support import stacks
from support.builds import ROOT
from support.machine import needs_kernel_names
from support.opbox import finding_codes, shares
from support.perf_data import CPU_CLOCK, KERNEL, PAGE_FAULTS, Recording, message

pytestmark = pytest.mark.needs("APPLET_IMPORT")

DEVICES = ROOT.parent / "shared/perf-data"


@pytest.fixture
def checked(make_opbox):
    return make_opbox(sanitized=True)


def load(opbox, data, status=0):
    (opbox.dir / "perf.data").write_bytes(data)
    return opbox.run("import", "perf.data", "-o", "p", status=status)


def folded(opbox, *options):
    lines = opbox.run("report", "-i", "p", "--format", "folded", *options).stdout.splitlines()
    return {stack: int(count) for stack, count in (line.rsplit(" ", 1) for line in lines)}


def samples_by_image(opbox):
    """Over all events. Idle samples are the kernel's, as perf has them."""
    first, counts = opbox.report("-i", "p"), collections.Counter()
    for event in [first["event"], *first["other_events"]]:
        report = opbox.report("-i", "p", "-e", event, "--by", "image")
        counts["[kernel]"] += report["idle_samples"]
        for row in report["rows"]:
            # perf does not know ARM's page of helpers.
            counts[Path(row["image"]).name.replace("[vectors]", "[unknown]")] += row["samples"]
    return +counts


def samples_by_perf(opbox, path):
    command = ("perf", "report", "-f", "-i", path, "--stdio", "-n", "-g", "none", "--no-children")
    text = opbox.execute(*command, "--no-group", "--sort", "dso", "-t", "|").stdout
    counts = collections.Counter()
    for count, name in re.findall(r"^ *[\d.]+% *\| *(\d+) *\| *(\S+)", text, re.MULTILINE):
        counts[name.replace(".kallsyms", "")] += int(count)
    return counts


def perf_record(opbox, *options, seconds=0.3, output="perf.data", **how):
    command = ("perf", "record", "-q", "-N", "-e", "cpu-clock", "-o", output, *options)
    split = opbox.workload("split", cc="gcc")
    script = f"{split} {seconds} >truth; dd if=/dev/zero of=/dev/null count=100000 status=none"
    return opbox.execute(*command, "--", "sh", "-c", script, **how)


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(options, marks=[pytest.mark.slow] if options else [])
        for options in [
            "",
            "-g -e page-faults -c 20000",
            "-F 500 --call-graph dwarf",  # any faster, and perf loses samples on a busy machine
            "--buildid-mmap",
        ]
    ],
)
def test_agrees_with_perf_report(opbox, options):
    perf_record(opbox, *options.split(), seconds=1.5)
    opbox.run("import", "perf.data", "-o", "p")
    assert samples_by_image(opbox) == samples_by_perf(opbox, "perf.data")
    found, truth = shares(opbox.report("-i", "p")), json.loads((opbox.dir / "truth").read_text())
    share = 100 * found["large"] / (found["large"] + found["medium"] + found["small"])
    assert share == pytest.approx(truth["large"], abs=8)


def test_a_stream_from_perf(opbox):
    stream = perf_record(opbox, output="-", text=False).stdout
    opbox.run("import", "-", "-o", "p", input=stream, text=False)
    (opbox.dir / "stream").write_bytes(stream)
    assert samples_by_image(opbox) == samples_by_perf(opbox, "stream")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", "--no-buildid"])
def test_a_binary_that_has_changed_gives_no_names(opbox, options):
    perf_record(opbox, *options.split())
    opbox.run("import", "perf.data", "-o", "p")
    assert "large" in shares(opbox.report("-i", "p"))
    opbox.workload("split", cc="gcc", flags="-O1")
    report = opbox.report("-i", "p")
    assert "image-changed" in finding_codes(report) and "large" not in shares(report)


def record_copies(opbox, program, mode, output):
    options = ("-q", "-N", "-e", "cpu-clock:u", "-F", 500, "--call-graph", "dwarf", "-o", output)
    # A stream would hold what the program prints.
    script = f"exec {program} 1.2 {mode} >/dev/null"
    return opbox.execute("perf", "record", *options, "--", "sh", "-c", script, text=False).stdout


@pytest.mark.slow
def test_copies_of_stacks_are_unwound_by_the_binary_that_ran_and_no_other(checked):
    def imported(*symfs):
        said = checked.run("import", "perf.data", "-o", "p", *symfs).stderr
        report = checked.run("report", "-i", "p", "--format", "folded", "--symfs", "kept")
        return stacks.Score(report.stdout), said

    program = checked.workload("deep", cc="gcc", flags="-O2")
    checked.copy(program, "kept/any-name")
    record_copies(checked, program, "sort", "perf.data")
    imported()[0].check(99)
    checked.workload("deep", cc="gcc", flags="-O1")
    score, said = imported()
    assert score.cut > 30 and not score.right and not score.wrong and "--symfs" in said
    imported("--symfs", "kept")[0].check(99)


@pytest.mark.slow
def test_copies_in_a_stream_are_unwound_through_the_vdso(opbox):
    stream = record_copies(opbox, opbox.workload("deep", cc="gcc", flags="-O2"), "clock", "-")
    opbox.run("import", "-", "-o", "p", input=stream, text=False)
    found = stacks.folded(opbox.run("report", "-i", "p", "--format", "folded").stdout)
    assert stacks.share(found, "^_start;.*;main;read_clock") > 0.95


@pytest.mark.slow
@needs_kernel_names
def test_kernel_names_come_only_from_the_boot_that_was_recorded(opbox):
    def kernel_names():
        opbox.run("import", "perf.data", "-o", "p")
        return {r["symbol"] for r in opbox.report("-i", "p")["rows"] if r["image"] == "[kernel]"}

    perf_record(opbox)
    assert len(kernel_names()) > 3
    opbox.execute("touch", "-d", "2001-01-01", "perf.data")
    assert kernel_names() == {None}


@pytest.mark.skipif(not DEVICES.is_dir(), reason="the recordings of real devices are absent")
@pytest.mark.parametrize(
    "name",
    "armv7-3.4 callgraph-3.8 hybrid_topology lost_samples-4.4 piped.target.throttled-3.4 "
    "remmap-3.2".split(),
)
def test_recordings_of_real_devices(opbox, name):
    path = DEVICES / f"perf.data.{name}"
    opbox.run("import", path, "-o", "p")
    assert samples_by_image(opbox) == samples_by_perf(opbox, path)
    report = opbox.report("-i", "p")
    assert report["lost"] == (2 if "lost" in name else 0)
    assert report["throttled"] == ("throttled" in name)


def two_cpus(*how):
    """The second CPU's ring, with the mappings, is written after the first one's samples."""
    recording = Recording(*how, events=(CPU_CLOCK, PAGE_FAULTS))
    recording.mmap(0, -1, 0x80000000, 0x1000000, "[kernel.kallsyms]_text", mode=KERNEL)
    recording.mmap(0, -1, 0xC0000000, 0x1000, "/lib/modules/snd-pcm.ko.xz", mode=KERNEL)
    for time in range(100, 200):
        recording.sample(time, 7, 0x1010, 0x9010)
    recording.end_round()
    recording.sample(300, 7, 0x1010, 0x9010)
    recording.sample(301, 7, 0x1010, 0x9010, event=1)
    recording.sample(302, 7, 0xC0000010, mode=KERNEL)
    recording.comm(10, 7, "app")
    recording.mmap(11, 7, 0x9000, 0x1000, "/bin/app")
    recording.mmap(12, 7, 0x1000, 0x1000, "/lib/old.so")
    recording.mmap(150, 7, 0x1000, 0x1000, "/lib/new.so")
    recording.end_round()
    return recording


@pytest.mark.parametrize("how", [("<", 8), (">", 8), (">", 4)], ids=["little", "big64", "big32"])
@pytest.mark.parametrize("form", ["as_file", "as_stream"])
def test_each_form_and_byte_order_is_put_in_order_of_time(checked, how, form):
    load(checked, getattr(two_cpus(*how), form)())
    assert samples_by_image(checked) == {"old.so": 51, "new.so": 51, "[snd_pcm]": 1}
    assert list(folded(checked, "-e", "page-faults")) == ["app;[app];[new.so]"]


@pytest.mark.slow
def test_a_large_file_without_rounds_takes_bounded_memory(opbox):
    recording = two_cpus()
    recording.records.clear()
    recording.mmap(1, 7, 0x1000, 0x1000, "/lib/a.so")
    recording.sample(2, 7, 0x1010)
    padded = recording.record(9, recording.records.pop()[8:] + bytes(60000), 2)
    recording.records += [padded] * 3000
    (opbox.dir / "perf.data").write_bytes(recording.as_file())
    opbox.execute("sh", "-c", f"ulimit -v 130000; {opbox.binary} import perf.data -o p")
    assert samples_by_image(opbox) == {"a.so": 3000}


@pytest.mark.parametrize("feature", [128, 132], ids=["plain", "packed"])
def test_simpleperf_brings_its_own_symbols(checked, feature):
    recording = Recording(events=(CPU_CLOCK, PAGE_FAULTS))
    library = "/data/app/base.apk!/lib/arm64-v8a/libgame.so"
    recording.records.append(recording.pack("IHH", 32769, 1, 8) + bytes(1 << 16))
    recording.add(32774, recording.pack("3Q", 1, 0, 555))
    recording.comm(1, 7, "com.example.a.long.package.name")
    recording.mmap(2, 7, 0x70000, 0x2000, library, offset=0x3000)
    recording.sample(3, 7, 0x70110, 0x70210, event=455)
    recording.sample(4, 7, 0xFFFF0010, mode=KERNEL)
    files = [
        (library, 2, 0x4000, 0x3000, [(0x4100, 0x20, "draw"), (0x4200, 0x20, "loop")]),
        ("[kernel.kallsyms]", 0, 0, 0, [(0xFFFF0000, 0x20, "vfs_read")]),
    ]
    recording.features[feature] = b""
    for path, kind, lowest, offset, symbols in files:
        if feature == 128:
            body = path.encode() + b"\0" + recording.pack("IQI", kind, lowest, len(symbols))
            body += b"".join(recording.pack("QI", *s[:2]) + s[2].encode() + b"\0" for s in symbols)
            body += recording.pack("Q", offset) if kind else b""
        else:
            packed = [(4, message((1, s[0]), (2, s[1]), (3, s[2].encode()))) for s in symbols]
            elf = (6, message((1, offset)))
            body = message((1, path.encode()), (2, kind), (3, lowest), *packed, elf)
        recording.features[feature] += recording.pack("I", len(body)) + body
    load(checked, recording.as_file())
    found = {stack.removeprefix("com.example.a.long.package.name;") for stack in folded(checked)}
    assert len(found) == 2 and "loop;draw" in found and any("vfs_read" in s for s in found)


def test_an_unfinished_file_is_read_with_a_warning(checked):
    recording = two_cpus()
    data = bytearray(recording.as_file())
    end = data.index(recording.records[-2]) + 20
    data[48:56] = bytes(8)
    assert "unfinished" in load(checked, data[:end]).stderr
    assert samples_by_image(checked) == {"old.so": 102, "[snd_pcm]": 1}
    assert "unclean-stop" in finding_codes(checked.report("-i", "p"))


def test_a_cut_file_is_refused_or_never_good(opbox):
    data = two_cpus().as_file()
    for length in [*range(0, 400, 13), *range(400, len(data), 397), len(data) - 1]:
        done = load(opbox, data[:length], status=None)
        assert done.returncode == 1 or re.search("file-damaged|unclean-stop", done.stderr), length


def changed(feature=None, record=None):
    recording = Recording()
    recording.end_round()
    if feature:
        recording.features[feature] = bytes(8)
    if record:
        recording.add(record, bytes(40))
    return recording


@pytest.mark.parametrize(
    "data, cause",
    [
        (b"", "is empty"),
        (b"some text, which is long enough", "not a perf.data"),
        (b"PERFFILE" + bytes(200), "before Linux"),
        (gzip.compress(b"PERFILE2"), "unpack it"),
        (changed(feature=27).as_file(), "compression"),
        (changed(record=81).as_stream(), "compression"),
        (changed(feature=24).as_file(), "--threads"),
        (changed(feature=19).as_file(), "perf stat"),
        (changed(record=71).as_file(), "hardware trace"),
        (Recording(events=[(4, n) for n in range(33)]).as_file(), "more than 32 events"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause_and_keep_the_old_profile(checked, data, cause):
    load(checked, changed().as_file())
    earlier = (checked.dir / "p").read_bytes()
    stderr = load(checked, data, status=1).stderr
    assert cause in stderr and stderr.count("\n") == 1
    assert (checked.dir / "p").read_bytes() == earlier


@pytest.mark.slow
def test_what_perf_compresses_is_refused(opbox):
    perf_record(opbox, "-z", seconds=0.05)
    assert "compression" in opbox.run("import", "perf.data", "-o", "p", status=1).stderr


def test_wrong_usage(opbox):
    data = two_cpus().as_file()
    load(opbox, data)
    opbox.run("import", "-i", "perf.data", "-o", "q")
    opbox.run("import", "-i", "perf.data", "perf.data", "-o", "q", status=2)
    opbox.run("import", "-o", "q", status=2)
    opbox.run("import", "perf.data", status=2)
    assert "itself" in opbox.run("import", "perf.data", "-o", "./perf.data", status=2).stderr
    assert "directory" in opbox.run("import", ".", "-o", "q", status=1).stderr
    piped = opbox.run("import", "-", "-o", "q", input=data, text=False, status=1)
    assert b"needs a file" in piped.stderr
