"""What pprof finds in the export besides counts: its size, lines, and which code has names."""

import gzip
import re

import pytest
from support.builds import ROOT
from support.configs import holds
from support.fabricate import Profile

pytestmark = pytest.mark.needs("FORMAT_PPROF")


def export(opbox):
    opbox.run("report", "p", "-o", "p.pb.gz")
    return (opbox.dir / "p.pb.gz").read_bytes()


def pprof(opbox, *options):
    return opbox.execute("go", "tool", "pprof", "-symbolize=none", *options, "p.pb.gz").stdout


def test_it_is_as_small_as_gzip_makes_it_where_the_build_has_deflate(opbox, config):
    profile = Profile()
    for index in range(3000):
        profile.add(f"main stage_{index % 7} handler_of_request_{index}", 1)
    profile.write(opbox.dir / "p")
    packed = export(opbox)
    plain = gzip.decompress(packed)
    assert b"handler_of_request_2999" in plain
    if holds(config, "FEATURE_DEFLATE"):
        assert len(packed) < 1.05 * len(gzip.compress(plain, 6)) < len(plain) / 2


@pytest.mark.slow
@pytest.mark.needs("FEATURE_LINES")
def test_lines_and_inlined_frames_come_without_an_option(opbox):
    opbox.run("record", "-g", "-o", "p", "--", opbox.workload("inlined_call"))
    export(opbox)
    listing = pprof(opbox, "-list=scramble", f"-source_path={ROOT}/tests/workloads")
    assert re.search(r"^ +[\d.]+ms +[\d.]+ms +\d+:.*the hot line", listing, re.M)
    assert re.search(r" scramble \(inline\)\n +churn\n +main\n", pprof(opbox, "-traces"))
    assert "scramble" not in pprof(opbox, "-top", "-noinlines")


@pytest.mark.slow
def test_only_a_mapping_with_names_is_marked_as_symbolised(opbox):
    named = opbox.workload("inlined_call")
    stripped = opbox.workload("inlined_call", flags="-O2 -s", output="stripped")
    opbox.run("record", "-o", "p", "--", "sh", "-c", f"{named}; {stripped}")
    export(opbox)
    mappings = pprof(opbox, "-raw").partition("\nMappings\n")[2]
    marks = dict(re.findall(r"^\d+: \S+ (\S+) \w* ?(.*)$", mappings, re.M))
    assert "[FN]" in marks[str(named)] and marks[str(stripped)] == ""
