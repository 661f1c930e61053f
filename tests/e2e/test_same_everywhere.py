"""The same recorded events give the same report on every ISA, whatever its word size or order."""

import json
import re

import pytest
from support.builds import ARCHES, HOST, build_opbox, check_run, emulator
from support.opbox import Opbox

pytestmark = pytest.mark.slow
OTHERS = [arch for arch in ARCHES if arch != HOST]
VIEWS = [
    *(
        ["--format", "json", "--by", key]
        for key in ("symbol", "image", "process", "thread", "line")
    ),
    *(["--format", name] for name in ("csv", "folded", "flamegraph")),
]


@pytest.fixture(scope="module")
def here():
    """One run of a workload as opbox recorded it, and another as perf did."""
    box = Opbox(build_opbox())
    # A C++ name that holds a number makes each build run its demangler and its printf.
    rename = "-Dlarge=_ZZ4mainENKUlvE0_clEv"
    workload = box.workload("split", flags=f"-O2 -g -fno-omit-frame-pointer {rename}")
    box.run("record", "-g", "-e", "cpu-clock:u", "-o", "recorded", "--", workload)
    box.execute("perf", "record", "-g", "-N", "-e", "cpu-clock:u", "-o", "events", "--", workload)
    box.run("import", "events", "-o", "imported")
    yield box
    box.close()


def run_on(arch, box, *arguments):
    command = [*emulator(arch), build_opbox("full", arch), *arguments]
    return check_run(command, cwd=box.dir, env=box.env)


def ageless(report):
    """The profile grows older between two reports."""
    return re.sub(r", \d+ (s|min) old", ", AGE", report)


@pytest.mark.parametrize("arch", OTHERS)
def test_one_profile_gives_one_report(here, arch):
    assert "{lambda()#2}" in here.report("-i", "recorded")["rows"][0]["symbol"]
    for view in VIEWS:
        arguments = ["report", "-i", "recorded", *view]
        there = run_on(arch, here, *arguments)
        assert ageless(there) == ageless(here.run(*arguments).stdout), view


@pytest.mark.parametrize("arch", OTHERS)
def test_one_stream_of_events_gives_one_profile(here, arch):
    run_on(arch, here, "import", "events", "-o", arch)
    want = here.report("-i", "imported")
    assert want["samples"] > 100
    for got in (
        here.report("-i", arch),
        json.loads(run_on(arch, here, "report", "-i", arch, *VIEWS[0])),
    ):
        assert got == want
    folded = [
        here.run("report", "-i", name, "--format", "folded").stdout for name in (arch, "imported")
    ]
    assert folded[0] == folded[1] and ";" in folded[0]
