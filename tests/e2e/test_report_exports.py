"""The formats that keep times: perf script's text, and the Firefox Profiler's JSON."""

import json
import re
from collections import Counter

import pytest
from support.fabricate import HOSTILE_NAMES, Profile
from support.readers import firefox_profiler, speedscope

pytestmark = pytest.mark.needs("FORMAT_SCRIPT", "FORMAT_FIREFOX")
START = 1_583_020_800
THREADS = {10: ("app", 300), 11: ("io", 100), 20: ("x", 50)}


@pytest.fixture
def opbox(make_opbox, config):
    return make_opbox(config=config, sanitized=True)


@pytest.fixture
def path(opbox):
    profile = Profile(2, start=START, timed_from=0, marks={0.6: "door open"})
    profile.run("main draw", 0.5, 0.7).run(["main", ("[kernel]", "sys_read")], 0.7, 0.8)
    profile.run(
        ["worker", ("/my lib (1).so", "(anonymous)::f")], 1, 1.1, thread="io", tid=11, cpu=1
    )
    profile.run([("/bin/x", "")], 1.5, 1.549, process="x", pid=20)
    return profile.add([], 1, process="x", pid=20, at=1.5495).write(opbox.dir / "p")


def test_script_has_a_paragraph_for_each_sample(opbox, path):
    paragraphs = opbox.run("report", path, "--format=script").stdout.split("\n\n")
    assert len(paragraphs) == 450 + 1
    assert re.sub(r"\t *\w+ ", "", paragraphs[200]).splitlines() == [
        "app  10/10 [000] 0.700500: 1000000 cpu-clock:",
        "sys_read+0x0 ([kernel.kallsyms])",
        "main+0x0 (/bin/app)",
    ]
    chosen = opbox.run("report", path, "--format=script", "-t", "io", "--until=+1.01").stdout
    assert re.findall(r"^(\w+) ", chosen, re.M) == ["io"] * 10


def test_firefox_has_threads_times_and_marks(opbox, path):
    opbox.run("report", path, "-p", "app", "-o", "p.firefox.json")
    gecko = json.loads((opbox.dir / "p.firefox.json").read_text())
    app, io = gecko["threads"]
    assert gecko["meta"]["startTime"] == 1000 * START
    assert [row[1] for row in io["samples"]["data"]] == [ms + 0.5 for ms in range(1000, 1100)]
    caller, frame = app["stackTable"]["data"][app["samples"]["data"][0][0]]
    frames = frame, app["stackTable"]["data"][caller][1]
    assert [app["stringTable"][each] for each in frames] == ["draw (in app)", "main (in app)"]
    ((name, time, *_),) = app["markers"]["data"]
    assert (app["stringTable"][name], time) == ("door open", 600)


def hostile(opbox):
    profile = Profile(timed_from=0, marks={0.5: HOSTILE_NAMES[4]})
    for number, name in enumerate([*HOSTILE_NAMES, b"# x", b" 1/2 3.4: "]):
        profile.add([(name, name)], 2, thread=name, tid=100 + number, at=0.1)
    return profile.write(opbox.dir / "hostile"), range(100, 102 + len(HOSTILE_NAMES))


def test_odd_names_break_neither_format(opbox):
    path, tids = hostile(opbox)
    script = opbox.run("report", path, "--format=script").stdout
    heads = re.findall(r"^[^\s#].*? +\d+/(\d+) .*\n\t *\w+ .+ \([^\s()]+\)\n\n", script, re.M)
    assert Counter(map(int, heads)) == dict.fromkeys(tids, 2)
    gecko = json.loads(opbox.run("report", path, "--format=firefox").stdout)
    assert sorted(thread["tid"] for thread in gecko["threads"]) == list(tids)


def export(opbox, path, format):
    opbox.run("report", path, "--format", format, "-o", "exported")
    return opbox.dir / "exported"


def own_samples(ask, thread):
    rows = ask("thread", "samples", "--thread", thread["threadHandle"])["topFunctionsBySelf"]
    samples = Counter()
    for row in rows:
        samples[row["name"].split("!")[-1]] += row["selfSamples"]
    return +samples


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("format", ["firefox", "script"])
def test_the_firefox_profiler_reads_it(opbox, path, format):
    with firefox_profiler(export(opbox, path, format)) as ask:
        threads = {int(each["tid"]): each for each in ask("thread", "list")["threads"]}
        assert {
            tid: (each["name"], sum(own_samples(ask, each).values()))
            for tid, each in threads.items()
        } == THREADS
        assert own_samples(ask, threads[10]) == {"draw": 200, "sys_read": 100}
        if format == "firefox":
            assert ask("profile", "meta")["startTime"] == 1000 * START
            markers = ask("thread", "markers", "--thread", threads[10]["threadHandle"])
            assert "door open" in json.dumps(markers)
        # The text has no start of its own, so there the profiler counts from the first sample.
        ask("zoom", "push", "0.65,0.725" if format == "firefox" else "0.1495,0.2245")
        assert own_samples(ask, threads[10]) == {"draw": 50, "sys_read": 25}


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.parametrize("format", ["firefox", "script"])
def test_the_firefox_profiler_reads_a_real_run(opbox, format):
    program = opbox.workload("split")
    opbox.run("record", "-g", "-o", "p", "--", "sh", "-c", f"{program} 0.2 & {program} 0.3; wait")
    expected = Counter()
    for row in opbox.report("p", "--by=thread")["rows"]:
        expected[row["tid"]] += row["samples"]
    with firefox_profiler(export(opbox, "p", format)) as ask:
        assert expected == {
            int(each["tid"]): ask("thread", "info", "--thread", each["threadHandle"])["sampleCount"]
            for each in ask("thread", "list")["threads"]
        }


@pytest.mark.long
def test_speedscope_reads_the_script(opbox, path):
    saved = speedscope(export(opbox, path, "script"))
    profiles = {each["name"].split()[-1]: each for each in saved["profiles"]}
    assert {int(tid): each["name"].split()[0] for tid, each in profiles.items()} == {
        tid: name for tid, (name, _) in THREADS.items()
    }
    spent = Counter()
    for event in profiles["10"]["events"]:
        name = saved["shared"]["frames"][event["frame"]]["name"]
        spent[name] += event["at"] if event["type"] == "C" else -event["at"]
    assert spent == pytest.approx({"main": 0.3, "draw": 0.2, "sys_read": 0.1}, abs=0.0011)
