"""Each output format, read by a real parser of that format."""

import csv
import gzip
import io
import json
import re
import subprocess
import unicodedata
from collections import Counter
from xml.etree import ElementTree

import pytest
from support.configs import holds, needing
from support.fabricate import HOSTILE_NAMES, Event, Profile
from support.terminal import on_terminal

SVG = "{http://www.w3.org/2000/svg}"
FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


@pytest.fixture
def hostile(opbox):
    """Each name is a process, a thread, an image and two frames, with 100 samples."""
    profile = Profile()
    for index, name in enumerate(HOSTILE_NAMES):
        profile.add([(name, name)] * 2, 100, process=name, pid=10 + index)
    return profile.write(opbox.dir / "hostile")


def output(opbox, *arguments):
    """Fails unless the output is UTF-8 with no control code but the newline."""
    text = opbox.run("report", *arguments, text=False).stdout.decode()
    assert not [c for c in text if unicodedata.category(c) == "Cc" and c != "\n"]
    return text


def pprof(opbox, path, *options):
    packed = opbox.dir / "out.pb.gz"
    opbox.run("report", "-i", path, "-o", packed)
    gzip.decompress(packed.read_bytes())
    result = opbox.execute("go", "tool", "pprof", *options, packed, text=False)
    assert not result.stderr
    return result.stdout.decode()


def pprof_top(opbox, path):
    """Self and total samples by function."""
    text = pprof(opbox, path, "-top", "-sample_index=samples", "-nodefraction=0", "-nodecount=0")
    rows = re.findall(r"^ *(\d+) +\S+% +\S+% +(\d+) +\S+% +(.*)$", text, re.M)
    return {
        re.sub(r" \((partial-)?inline\)$", "", name): (int(flat), int(total))
        for flat, total, name in rows
    }


def flamegraph_pl(folded):
    """The frames and their samples, as FlameGraph's own script reads them."""
    result = subprocess.run(["perl", FLAMEGRAPH_PL], input=folded.encode(), capture_output=True)
    assert not result.returncode and not result.stderr
    # It shortens its labels by bytes, also within a character.
    picture = ElementTree.fromstring(result.stdout.decode(errors="replace"))
    titles = [title.text for title in picture.iter(SVG + "title")]
    return [re.fullmatch(r"(.*) \(([\d,]+) samples.*", title).groups() for title in titles]


@pytest.mark.parametrize(
    "view",
    [
        "--by=symbol",
        "--by=image",
        "--by=thread",
        needing("FEATURE_CALL_GRAPH", "--tree"),
        needing("FEATURE_DIFF", "--diff=hostile"),
    ],
)
def test_text_fits_80_columns_whatever_the_names(opbox, hostile, view):
    for line in on_terminal(opbox, 80, "-i", hostile, view):
        assert sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line) < 80, line


def test_json_keeps_hostile_names(opbox, hostile):
    expected = {name.decode(errors="replace") for name in HOSTILE_NAMES}
    for key in ("symbol", "image", "process", "thread"):
        rows = json.loads(output(opbox, "-i", hostile, "--by", key, "--format", "json"))["rows"]
        assert {row[key] for row in rows} == expected


@pytest.mark.parametrize("key", ["symbol", "image", "process", "thread", "cpu"])
@pytest.mark.needs("FORMAT_CSV")
def test_csv_is_the_json_rows_and_holds_no_formula(opbox, hostile, key):
    text = output(opbox, "-i", hostile, "--by", key, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(text), strict=True))
    expected = opbox.report("-i", hostile, "--by", key)["rows"]
    assert len(rows) == len(expected)
    for row, twin in zip(rows, expected):
        assert list(row) == list(twin)
        assert (int(row["samples"]), float(row["percent"])) == (twin["samples"], twin["percent"])
        assert not row[key].lstrip().startswith(tuple("=+-@"))
    if key != "cpu":
        assert {"a;b", "say \"hi\", \\ 'x'", "'=1+1"} <= {row[key] for row in rows}


@pytest.mark.parametrize("key, frames", [("symbol", 3), ("thread", 4)])
def test_folded_keeps_its_frames_and_totals(opbox, hostile, key, frames):
    folded = output(opbox, "-i", hostile, "--by", key, "--format", "folded")
    lines = [line.rsplit(" ", 1) for line in folded.splitlines()]
    names = len(HOSTILE_NAMES)
    assert [(len(stack.split(";")), n) for stack, n in lines] == [(frames, "100")] * names
    drawn = Counter(count for _, count in flamegraph_pl(folded))
    assert drawn == {"100": frames * names, f"{100 * names:,}": 1}


def test_folded_counts_follow_unequal_periods(opbox):
    faults = Event("page-faults", 0, 1)
    profile = Profile(events=[faults]).add("a", 300)
    faults.period = 9
    path = profile.add("b", 100).write(opbox.dir / "p")
    assert output(opbox, path, "--format", "folded") == "app;a 100\napp;b 300\n"


@pytest.mark.slow
@pytest.mark.needs("FORMAT_PPROF")
def test_pprof_takes_hostile_names(opbox, hostile):
    top = pprof_top(opbox, hostile)
    assert list(top.values()) == [(100, 100)] * len(HOSTILE_NAMES)
    assert {"a;b", "two\\x0alines\\x0d", "caf\\xe9 \\xff"} <= set(top)


@pytest.mark.slow
@pytest.mark.needs("FORMAT_PPROF")
def test_pprof_has_units_and_labels(opbox):
    profile = Profile(seconds=2).add("main f", 1500, thread="worker", tid=11)
    raw = pprof(opbox, profile.write(opbox.dir / "p"), "-raw")
    assert "samples/count cpu/nanoseconds" in raw and "Duration: 2s" in raw
    assert re.search(r"1500 +1500000000: ", raw) and "Period: 1000000" in raw
    assert all(label in raw for label in ("process:[app]", "thread:[worker]", "tid:[11"))
    profile = Profile(events=[Event("cache-misses", 0, 5000)]).add("f", 200)
    assert "cache-misses/count" in pprof(opbox, profile.write(opbox.dir / "p"), "-raw")
    assert "few-samples" in pprof(opbox, Profile().write(opbox.dir / "p"), "-comments")


@pytest.mark.slow
@pytest.mark.needs("FORMAT_CSV", "FORMAT_FLAMEGRAPH", "FORMAT_PPROF", "FEATURE_CALL_GRAPH")
def test_all_formats_of_a_real_profile_agree(opbox, config):
    program, path = opbox.workload("deep", cc="gcc"), opbox.dir / "p"
    opbox.run("record", "-g", "-F", "4000", "-o", path, "--", program, "1", "paths")
    report = opbox.report("-i", path, "--children")
    total = report["samples"] - report["idle_samples"]
    assert total > 1000 and sum(row["samples"] for row in report["rows"]) == total

    table = csv.DictReader(io.StringIO(output(opbox, "-i", path, "--format", "csv")))
    assert sum(int(row["samples"]) for row in table) == total
    assert ("all", f"{total:,}") in flamegraph_pl(output(opbox, "-i", path, "--format", "folded"))
    text = output(opbox, "-i", path)
    assert sum(map(int, re.findall(r"^ *\S+% +\S+ +\S+% +(\d+) ", text, re.M))) == total
    page = output(opbox, "-i", path, "--format", "flamegraph")
    data = json.loads(page.rsplit('type="application/json">', 1)[1].removesuffix("</script>\n"))
    assert sum(data["counts"][3::6]) == total

    top = pprof_top(opbox, path)
    inlining = ["--inline"] if holds(config, "FEATURE_LINES") else []
    assert sum(flat for flat, _ in top.values()) == total
    rows = opbox.report("-i", path, "--children", *inlining)["rows"]
    names = Counter(row["symbol"] for row in rows)
    for row in rows:
        if row["symbol"] and names[row["symbol"]] == 1:
            assert top[row["symbol"]] == (row["samples"], row["total_samples"])
    notes = subprocess.check_output(["readelf", "-n", program], text=True)
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    assert f"File: {program.name}\nBuild ID: {build_id}" in pprof(opbox, path, "-top")


@pytest.mark.parametrize(
    "name, start",
    [
        needing("FORMAT_FLAMEGRAPH", "out.html", b"<!doctype html>"),
        needing("FORMAT_PPROF", "out.pb.gz", b"\x1f\x8b"),
        needing("FORMAT_PPROF", "OUT.PB.GZ", b"\x1f\x8b"),
        needing("FORMAT_FLAMEGRAPH", "out.htm", b"<!doctype html>"),
        ("out.2026-03-01", b"Verdict:"),
        needing("FORMAT_PPROF", "out.pprof", b"\x1f\x8b"),
        ("OUT.JSON", b"{"),
        needing("FORMAT_CSV", "out.csv", b"symbol,image,"),
        ("out.folded", b"app;f 200\n"),
        ("out.txt", b"Verdict:"),
    ],
)
def test_the_name_of_the_output_chooses_the_format(opbox, name, start):
    path = Profile().add("f", 200).write(opbox.dir / "p")
    assert opbox.run("report", "-i", path, "-o", name).stdout == ""
    assert (opbox.dir / name).read_bytes().startswith(start)
    opbox.run("report", "-i", path, "-o", name, "--format", "folded")
    assert (opbox.dir / name).read_text() == "app;f 200\n"


@pytest.mark.parametrize(
    "options, symbol",
    [
        needing(f"!{symbol}", options, symbol)
        for options, symbol in [
            ("-o x.html", "FORMAT_FLAMEGRAPH"),
            ("-o x.csv", "FORMAT_CSV"),
            ("--format pprof", "FORMAT_PPROF"),
            ("--diff p", "FEATURE_DIFF"),
            ("-p init", "FEATURE_REPORT_FILTERS"),
            ("one two", "FEATURE_REPORT_MERGE"),
            ("--tree", "FEATURE_CALL_GRAPH"),
            ("--by line", "FEATURE_LINES"),
            ("--since 1h", "TIMELINE"),
        ]
    ],
)
def test_a_small_build_names_what_it_lacks(opbox, options, symbol):
    result = opbox.run("report", *options.split(), status=1)
    assert f"CONFIG_{symbol}=y" in result.stderr
