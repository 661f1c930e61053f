"""`report` on profiles whose every count is known."""

import os
import random
import re
import resource
import subprocess
import time

import pytest
from support.configs import FORMATS, formats, holds, needing
from support.fabricate import (
    CLOCK,
    MILLISECOND,
    NO_KERNEL,
    NO_USER,
    TIMING,
    Event,
    Profile,
    write_all,
)
from support.opbox import finding_codes, shares
from support.terminal import run_on_terminal

KERNEL, LIBC = "[kernel]", "/lib/libc.so.6"
each_format = pytest.mark.parametrize(
    "form", ["text", *(needing(f"FORMAT_{form.upper()}", form) for form in FORMATS[1:])]
)


def system():
    """Four seconds of three CPUs, of which the last does nothing."""
    return (
        Profile(seconds=4, cpus=3)
        .add("main parse", 2400)
        .add("main draw", 600, thread="painter", tid=11, cpu=1)
        .add(["main", "draw", (LIBC, "memcpy")], 400, thread="painter", tid=11, cpu=1)
        .add("main walk walk walk leaf", 400, process="daemon", pid=20)
        .add([(KERNEL, "net_rx_action")], 200, process="swapper", pid=0, cpu=1)
        .add([(KERNEL, "default_idle_call")], 8000, process="swapper", pid=0, cpu=2)
    )


@pytest.fixture
def known(opbox):
    return system().write(opbox.dir / "known")


def samples(report, key):
    return {row[key]: row["samples"] for row in report["rows"]}


def test_json_follows_the_contract(opbox, known):
    report = opbox.report("-i", known)
    expected = {"samples": 12000, "idle_samples": 8000, "lost": 0, "seconds": 4.0}
    expected |= {"event": "cpu-clock", "verdict": "good"}
    assert report.items() >= expected.items()
    first = report["rows"][0]
    assert (first["symbol"], first["image"], first["percent"]) == ("parse", "/bin/app", 60)
    assert first["margin"] == pytest.approx(1.52, abs=0.02)


@pytest.mark.parametrize(
    "key, expected",
    [
        ("image", {"/bin/app": 3000, LIBC: 400, "/bin/daemon": 400, KERNEL: 200}),
        ("process", {"app": 3400, "daemon": 400, "swapper": 200}),
        ("thread", {"app": 2400, "painter": 1000, "daemon": 400, "swapper": 200}),
        ("cpu", {0: 2800, 1: 1200, 2: 0}),
    ],
)
def test_groups(opbox, known, key, expected):
    assert samples(opbox.report("-i", known, "--by", key), key) == expected


def test_threads_and_cpus_carry_their_use(opbox, known):
    painter = opbox.report("-i", known, "--by", "thread")["rows"][1]
    expected = {"process": "app", "pid": 10, "thread": "painter", "tid": 11, "cpu_percent": 25}
    assert painter.items() >= expected.items()
    rows = opbox.report("-i", known, "--by", "CPU")["rows"]
    assert [(row["cpu_percent"], row["covered_seconds"]) for row in rows] == [
        (70, 4),
        (30, 4),
        (0, 4),
    ]
    assert all(row["cpu_margin"] > 0 for row in rows)


@pytest.mark.parametrize(
    "options, expected",
    [
        ("--process daemon", {"leaf"}),
        ("-p 20,0", {"leaf", "net_rx_action"}),
        ("-p /bin/daemon -p swapper", {"leaf", "net_rx_action"}),
        ("--thread painter", {"draw", "memcpy"}),
        ("-t 11 --image libc.so.6", {"memcpy"}),
        ("--image kernel", {"net_rx_action"}),
        ("-C 1-2 -p app", {"draw", "memcpy"}),
    ],
)
@pytest.mark.needs("FEATURE_REPORT_FILTERS")
def test_filters(opbox, known, options, expected):
    percents = shares(opbox.report("-i", known, *options.split()))
    assert set(percents) == expected
    assert sum(percents.values()) == pytest.approx(100, abs=0.01)


@pytest.mark.needs("FEATURE_REPORT_FILTERS")
def test_a_filter_that_leaves_nothing_says_so(opbox, known):
    report = opbox.report("-i", known, "-p", "nobody")
    assert report["rows"] == [] and report["verdict"] == "degraded"
    assert "passes the filters" in report["findings"][-1]["message"]


def test_interrupt_work_on_an_idle_cpu_is_not_idleness(opbox):
    idle = "arch_cpu_idle cpuidle_enter_state native_safe_halt cpu_v7_do_idle r4k_wait_irqoff "
    idle += "tick_nohz_idle_exit finish_task_switch.isra.0 _raw_spin_unlock_irqrestore"
    work = "__netif_receive_skb_core nf_ct_get_tuple dsa_switch_rcv ip_forward __do_softirq memcpy"
    profile = Profile(cpus=1).add([], 1, pid=0)
    for name in ["", *idle.split(), *work.split()]:
        profile.add([(KERNEL, name)], 1, process="swapper", pid=0)
    report = opbox.report("-i", profile.write(opbox.dir / "p"))
    assert set(shares(report)) == set(work.split())
    assert report["idle_samples"] == len(idle.split()) + 2


def test_times_come_from_the_clock_and_shares_from_the_event(opbox):
    events = [Event("cycles", 0, 10**6), Event("cpu-clock", CLOCK | TIMING, 10 * MILLISECOND)]
    profile = Profile(events=events).add("a", 900).add("b", 100, thread="little", tid=11)
    profile.add([], 50, event=1).add([], 40, thread="little", tid=11, event=1)
    path = profile.write(opbox.dir / "p")
    report = opbox.report("-i", path, "--by", "thread")
    assert (report["event"], report["samples"], report["other_events"]) == ("cycles", 1000, [])
    assert [(row["percent"], row["cpu_percent"]) for row in report["rows"]] == [(90, 50), (10, 40)]
    assert "one of: cycles\n" in opbox.run("report", path, "-e", "cpu-clock", status=2).stderr


def test_without_a_clock_there_is_no_time(opbox):
    path = Profile(events=[Event("cycles", 0)]).add("a", 900).write(opbox.dir / "p")
    assert opbox.report("-i", path, "--by", "thread")["rows"][0]["cpu_percent"] is None


def test_events_are_never_added_together(opbox, config):
    events = [Event("cycles", 0, seconds=1), Event(seconds=3)]
    profile = Profile(seconds=4, events=events).add("early", 5000).add("late", 3000, event=1)
    path = profile.write(opbox.dir / "p")
    report = opbox.report("-i", path)
    assert (report["event"], report["other_events"]) == ("cpu-clock", ["cycles"])
    assert shares(report) == {"late": 100}
    assert shares(opbox.report("-i", path, "-e", "CYCLES")) == {"early": 100}
    assert "also -e cycles" in opbox.run("report", "-i", path).stdout
    for form in {"csv", "folded"} & set(formats(config)):
        told = opbox.run("report", "-i", path, "--format", form).stderr
        assert "3000 of cpu-clock" in told and "also -e cycles" in told


@pytest.mark.needs("FEATURE_DIFF", "FEATURE_REPORT_MERGE")
def test_the_kernel_alone_is_neither_merged_nor_compared_with_more(opbox):
    user = Profile(events=[Event("cycles", NO_KERNEL)]).add("user", 200).write(opbox.dir / "u")
    kernel = Profile(events=[Event("cycles", NO_USER)]).add("system", 200).write(opbox.dir / "k")
    report = opbox.report(user, kernel)
    assert (shares(report), report["other_events"]) == ({"user": 100}, ["cycles:k"])
    assert "same -e" in opbox.run("report", user, "--diff", kernel, status=1).stderr
    assert opbox.report(kernel, "--diff", kernel)["whole"]["change_percent"] == 0


def test_modes_of_one_event_stay_apart(opbox):
    events = [Event("cycles", NO_KERNEL), Event("cycles", NO_USER)]
    path = (
        Profile(events=events).add("user", 200).add("system", 200, event=1).write(opbox.dir / "p")
    )
    assert shares(opbox.report("-i", path, "-e", "cycles:u")) == {"user": 100}
    assert shares(opbox.report("-i", path, "-e", "cycles:k")) == {"system": 100}


def test_text_puts_the_verdict_first_and_names_the_file_and_its_age(opbox, config):
    profile = system()
    profile.start = time.time() - 3.5 * 3600
    path = profile.write(opbox.dir / "p")
    lines = opbox.run("report", "-i", path).stdout.splitlines()
    assert lines[:2] == ["Verdict: good", f"Profile: {path}, 3 hours old"]
    assert "8000 idle (66.7%)" in lines[2]
    total = ["60.0%"] if holds(config, "FEATURE_CALL_GRAPH") else []
    assert ["60.0%", "1.5", *total, "2400", "parse", "app"] in map(str.split, lines)
    for form in {"json", "folded", "csv"} & set(formats(config)):
        assert f"{path}, 3 hours old" in opbox.run("report", "-i", path, "--format", form).stderr


def test_reads_standard_input(opbox, known):
    result = opbox.run("report", "-i", "-", input=known.read_bytes(), text=False)
    assert b"standard input" in result.stdout and b"parse" in result.stdout


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_self_and_total_count_recursion_once(opbox, known):
    rows = opbox.report("-i", known, "--children")["rows"]
    totals = {(r["symbol"], r["image"]): (r["samples"], r["total_samples"]) for r in rows}
    assert list(totals.items())[0] == (("main", "/bin/app"), (0, 3400))
    assert totals["draw", "/bin/app"] == (600, 1000)
    assert totals["walk", "/bin/daemon"] == (0, 400)


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_tree(opbox, known):
    text = opbox.run("report", "-i", known, "--tree", "--percent-limit", "6%").stdout
    assert (
        " 85.0%          |- main\n"
        " 60.0%   60.0%  |  |- parse\n"
        " 25.0%   15.0%  |  `- draw\n"
        " 10.0%   10.0%  |     memcpy\n"
        " 10.0%          `- main\n"
        " 10.0%             walk\n"
        " 10.0%   10.0%     leaf\n\n"
    ) in text


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_callers_and_callees(opbox, known):
    text = opbox.run("report", "-i", known, "--callers", "walk").stdout
    callers, callees = (
        [line.split()[2:5] for line in part.splitlines()[1:]] for part in text.split("\n\n")[-2:]
    )
    assert callers == [["100.0%", "400", "main"], ["100.0%", "400", "walk"]]
    assert callees == [["100.0%", "400", "leaf"], ["100.0%", "400", "walk"]]
    refusal = opbox.run("report", known, "--callers", "wlak", status=1).stderr
    assert "did you mean 'walk'?" in refusal


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_an_unknown_function_leaves_the_output_file_alone(opbox, known):
    (opbox.dir / "out").write_text("earlier")
    opbox.run("report", known, "--callers", "wlak", "-o", "out", status=1)
    assert (opbox.dir / "out").read_text() == "earlier"


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20))


@each_format
def test_a_failed_write_leaves_the_directory_as_it_was(opbox, known, form):
    (opbox.dir / "out").write_text("earlier")
    before = set(opbox.dir.iterdir())
    for name in "out", "fresh":
        words = ["report", known, "--format", form, "-o", name]
        assert "too large" in opbox.run(*words, status=1, preexec_fn=little_room).stderr
    assert (opbox.dir / "out").read_text() == "earlier" and set(opbox.dir.iterdir()) == before


def test_the_output_keeps_its_privacy_and_its_links(opbox, known):
    out = opbox.dir / ("n" * 255)
    out.touch(0o600)
    opbox.run("report", known, "-o", out)
    assert out.read_text().startswith("Verdict") and out.stat().st_mode & 0o777 == 0o600
    (opbox.dir / "link").symlink_to(out)
    opbox.run("report", known, "-o", "link", "--format", "json")
    assert out.read_text().startswith("{")
    assert opbox.run("report", known, "-o", "/dev/stdout").stdout.startswith("Verdict")


def test_the_output_obeys_the_permissions_of_the_file(user_opbox):
    box, closed = user_opbox, user_opbox.dir / "closed"
    path = box.give(Profile().add("f", 200).write(box.dir / "p"))
    box.execute("sh", "-ec", "echo kept >ro; chmod 444 ro; mkdir closed; : >closed/rw")
    assert "Permission denied" in box.run("report", path, "-o", "ro", status=1).stderr
    assert (box.dir / "ro").read_text() == "kept\n"
    closed.chmod(0o555)
    box.run("report", path, "-o", "closed/rw")
    closed.chmod(0o755)
    assert (closed / "rw").read_text().startswith("Verdict")


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_call_views_need_stacks(opbox):
    path = Profile().add("a", 200).write(opbox.dir / "p")
    assert "record with -g" in opbox.run("report", "-i", path, "--tree", status=1).stderr


@pytest.mark.parametrize(
    "options, status, cause",
    [
        ("--by colour", 2, "use symbol, image"),
        ("--format xml", 2, "unknown format 'xml'"),
        ("-n many", 2, "whole number"),
        needing("FEATURE_REPORT_FILTERS", "-C one", 2, "0,2-3"),
        needing("FEATURE_CALL_GRAPH", "--tree --format json", 2, "text views"),
        needing("FEATURE_DIFF", "--fail-over 5", 2, "add --diff"),
        needing("FEATURE_DIFF", "--diff known --fail-over much", 2, "percentage"),
        needing("FEATURE_DIFF", "--diff known --format pprof", 2, "--diff cannot"),
        needing("FEATURE_DIFF", "--diff known --children", 2, "leave out --children"),
        ("-o missing/out", 1, "cannot write missing/out"),
        ("-o /dev/full", 1, "No space"),
        ("-o out.png", 2, "unknown format '.png'"),
        needing("FORMAT_FLAMEGRAPH", "-o OUT.PNG", 2, "flamegraph"),
        ("-o out.json.gz", 2, "unknown format '.gz'"),
        ("-o known", 2, "would replace it"),
        ("-o bin/opbox", 2, "is a program"),
        needing("FEATURE_REPORT_MERGE", "-i missing", 1, "missing"),
    ],
)
def test_bad_requests_name_their_cause(opbox, known, options, status, cause):
    before = known.read_bytes()
    result = opbox.run("report", "-i", known, *options.split(), status=status)
    assert cause in result.stderr.splitlines()[-1] and not result.stdout
    assert known.read_bytes() == before


@pytest.mark.needs("FEATURE_COLOR")
def test_a_terminal_gets_colour_and_a_screenful(opbox):
    profile = Profile()
    for index in range(40):
        profile.add(f"f{index}", 100)
    command = ["report", "-i", profile.write(opbox.dir / "p")]
    text, _ = run_on_terminal(opbox, *command, env={"TERM": "vt100"})
    assert "\x1b[32mgood" in text and "10 more rows, with 25.0%" in text
    for env in ({"TERM": "vt100", "NO_COLOR": "1"}, {"TERM": "dumb"}):
        assert "\x1b" not in run_on_terminal(opbox, *command, env=env)[0]
    piped = opbox.run(*command, env={"TERM": "vt100"}).stdout
    assert "\x1b" not in piped and len(re.findall(r" f\d+ ", piped)) == 40
    text, stderr = run_on_terminal(opbox, *command, "--format", "pprof", status=2)
    assert not text and "-o FILE" in stderr


@each_format
def test_a_closed_pipe_ends_quietly(opbox, known, form):
    reader, writer = os.pipe()
    os.close(reader)
    result = opbox.run("report", "-i", known, "--format", form, stdout=writer)
    os.close(writer)
    assert "opbox report:" not in result.stderr


@pytest.mark.needs("FEATURE_REPORT_MERGE")
def test_merging_adds_by_name_and_weighs_by_period(opbox):
    fast = Profile(events=[Event(period=MILLISECOND // 4)]).add("a", 4000)
    slow = Profile(events=[Event(period=10 * MILLISECOND)]).add("a", 50, pid=7).add("b", 50, pid=7)
    paths = write_all({opbox.dir / "fast": fast, opbox.dir / "slow": slow})
    report = opbox.report("-i", paths[0], "-i", paths[1])
    assert shares(report) == {"a": 75, "b": 25}
    assert (report["samples"], report["seconds"], report["profiles"]) == (4100, 2, 2)
    assert opbox.run("report", *paths, "--format", "folded").stdout == "app;a 3075\napp;b 1025\n"
    # The share of b rests on the 100 slow samples, however many fast ones there are.
    assert report["rows"][1]["margin"] > 5
    (row,) = opbox.report(*paths, "--by", "thread")["rows"]
    assert (row["thread"], row["tid"], row["cpu_percent"]) == ("app", None, 100)


@pytest.mark.needs("FEATURE_REPORT_MERGE")
def test_a_damaged_file_among_many_is_named(opbox, known):
    damaged = opbox.dir / "damaged"
    damaged.write_bytes(known.read_bytes()[:-20])
    report = opbox.report(known, damaged, known)
    assert report["verdict"] != "good"
    assert all(
        f"{damaged}: " in f["message"] for f in report["findings"] if f["severity"] != "note"
    )


def peak_kib(opbox, *arguments):
    """Through time, since Python's own memory would be in the peak of a child that it forks."""
    command = ["/usr/bin/time", "-f", "%M", *opbox.command, *arguments]
    return int(opbox.execute(*command, stdout=subprocess.DEVNULL).stderr.split()[-1])


@pytest.mark.slow
@pytest.mark.needs("FEATURE_REPORT_MERGE")
def test_1000_profiles_merge_in_the_memory_of_a_few(opbox):
    rng, profiles = random.Random(1), {}
    for device in range(1000):
        profile = profiles[opbox.dir / f"{device}.opbox"] = Profile()
        for path in rng.sample(range(300), 60):
            profile.add(f"main a{path % 7} b{path % 31} c{path}", 2, pid=100 + device)
    paths = write_all(profiles)
    assert opbox.report(*paths)["samples"] == 120_000
    for form in ("text", "flamegraph", "pprof"):
        few, many = (peak_kib(opbox, "report", "--format", form, *p) for p in (paths[:50], paths))
        print(f"{form}: {few} KiB for 50 files, {many} KiB for 1000")
        assert many < few * 1.5 + 1024


def test_a_rare_event_is_not_vouched_for_by_a_frequent_one(opbox):
    profile = Profile(events=[Event(), Event("page-faults", flags=0, period=1000)])
    path = profile.add("hot", 1000).add("touch", 99, event=1).write(opbox.dir / "p")
    assert opbox.report("-i", path, "-e", "cpu-clock")["verdict"] == "good"
    rare = opbox.report("-i", path, "-e", "page-faults")
    assert (rare["verdict"], finding_codes(rare)) == ("degraded", {"few-samples"})


def test_zero_samples_are_explained_in_every_format(opbox, config):
    path = Profile().write(opbox.dir / "p")
    assert finding_codes(opbox.report("-i", path)) == {"few-samples"}
    for form in formats(config):
        for key in ("symbol", "thread"):
            result = opbox.run("report", "-i", path, "--format", form, "--by", key)
            assert "Record for longer" in result.stdout + result.stderr
