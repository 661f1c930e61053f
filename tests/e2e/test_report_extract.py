"""`report -o FILE.opbox`: a profile of what was selected, with its names."""

import os
import signal

import pytest
from support.configs import holds
from support.fabricate import MILLISECOND, TIMING, Event, Profile, write_all
from support.opbox import wait_until

pytestmark = pytest.mark.needs("FORMAT_OPBOX")
START = 1_583_020_800


@pytest.fixture
def opbox(make_opbox, config):
    return make_opbox(config=config, sanitized=True)


def two_programs(start=START):
    profile = Profile(1, start=start, timed_from=0, marks={0.1: "early", 0.6: "late"})
    profile.run("main work", 0, 0.7).run(["main", ("[kernel]", "sys_read")], 0.7, 1)
    return profile.run("main private_function", 0, 1, process="private_program", pid=20)


def test_holds_the_selection_and_nothing_else(opbox):
    selection = [two_programs().write(opbox.dir / "p"), "-p", "app", "--since=+0.5"]
    opbox.run("report", *selection, "-o", "part.opbox")
    part = opbox.report("part.opbox")
    assert part["rows"] == opbox.report(*selection)["rows"] and part["samples"] == 500
    assert (part["start"], part["timeline"]) == (START + 0.5, {"from": 0, "to": 0.5})
    assert part["marks"] == [{"start": 0.1, "text": "late"}]
    assert opbox.report("part.opbox", "--until=+0.2")["rows"][0]["samples"] == 200
    assert b"private" not in (opbox.dir / "part.opbox").read_bytes()


def test_joins_files_and_keeps_the_times_after_the_last_hole(opbox):
    untimed = Profile(1, start=START + 1).add("old", 300)
    profiles = [two_programs(START + 3), untimed, two_programs(), two_programs(START + 2)]
    paths = write_all({opbox.dir / str(n): profile for n, profile in enumerate(profiles)})
    stream = opbox.run("report", *paths, "--format=opbox", text=False).stdout
    (opbox.dir / "all").write_bytes(stream)
    joined = opbox.report("all")
    assert joined["rows"] == opbox.report(*paths)["rows"]
    assert joined["timeline"] == {"from": 2, "to": 4}
    assert opbox.report("all", "--since=+2.5")["samples"] == 3000


def test_keeps_the_chosen_event_and_its_clock(opbox):
    events = [Event("cycles", 0, 9), Event("faults", 0, 1), Event(flags=1 | TIMING)]
    profile = Profile(events=events).add("f", 400).add("g", 200, event=1).add([], 500, event=2)
    opbox.run("report", profile.write(opbox.dir / "p"), "-e", "faults", "-o", "part.opbox")
    part = opbox.report("part.opbox", "--by=process")
    assert (part["event"], part["other_events"], part["samples"]) == ("faults", [], 200)
    assert part["rows"][0]["cpu_percent"] == 100 * 500 * MILLISECOND / 10**9


def test_replaces_an_extract_but_never_a_recording(opbox):
    before = two_programs().write(opbox.dir / "p.opbox").read_bytes()
    for since in ("+0.1", "+0.9"):
        opbox.run("report", "p.opbox", "--since", since, "-o", "part.opbox")
    assert opbox.report("part.opbox")["samples"] == 200
    opbox.run("report", "p.opbox", "--since=+0.5", "-o", "p.opbox", status=2)
    assert (opbox.dir / "p.opbox").read_bytes() == before


def test_takes_along_the_names_that_symfs_gave(opbox):
    program = opbox.workload("split", cc="gcc")
    opbox.copy(program, "symbols/split")
    opbox.execute("strip", program)
    opbox.run("record", "-g", "--", program, "0.2")
    named = opbox.report("--symfs=symbols")["rows"]
    opbox.run("report", "--symfs=symbols", "-o", "named.opbox")
    assert named[0]["symbol"] == "large" and opbox.report("named.opbox")["rows"] == named
    program.unlink()
    assert opbox.report("named.opbox")["rows"] == named


@pytest.mark.needs("FEATURE_ROTATE")
def test_a_file_that_a_rotation_has_just_begun_takes_nothing_away(opbox, config):
    busy = opbox.spawn(opbox.workload("split"), 600)
    opbox.run("start", "-p", busy.pid, "--rotate", "2s", "--flush", 60)
    wait_until(lambda: list(opbox.session.glob("series-*.opbox")))
    os.kill(opbox.json("status")["pid"], signal.SIGKILL)
    samples = opbox.report()["samples"]
    opbox.run("report", "-o", "kept.opbox")
    steps = opbox.report("-i", "kept.opbox", "--by", "time")["rows"]
    assert sum(step["samples"] for step in steps) == samples > 100
    if holds(config, "APPLET_ARCHIVE"):
        opbox.run("archive", "-o", "archive")
        assert opbox.report("-i", "archive")["samples"] == samples
