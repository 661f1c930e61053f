"""count on this machine: real software events, and a PMU made through the seam."""

import errno
import json
import signal
from pathlib import Path

import pytest
from pytest import approx
from support.configs import holds, needing
from support.machine import PARANOID, require_perf_event
from support.opbox import finding_codes, wait_until


def count(opbox, *arguments, **options):
    return json.loads(opbox.run("count", "--format", "json", *arguments, **options).stderr)


def field(document, name="value"):
    return {event["name"]: event.get(name) for event in document["events"]}


@pytest.fixture
def on_pmu(seam_opbox):
    """Counts a short spin on a made-up PMU with that fault."""
    opbox = seam_opbox("counting_pmu")
    require_perf_event(opbox)

    def run(fault, *arguments, status=0, seconds=0.05):
        spin = ("--", opbox.workload("busy_faults"), seconds)
        env = {"COUNTING_PMU": fault}
        if status:
            return opbox.run("count", *arguments, *spin, env=env, status=status).stderr
        return count(opbox, *arguments, *spin, env=env)

    return run


def test_agrees_with_perf_stat_on_the_same_run(any_opbox):
    require_perf_event(any_opbox)
    work = any_opbox.workload("busy_faults")
    any_opbox.execute(
        *("perf", "stat", "-x,", "-o", "perf.csv", "-e", "task-clock,page-faults", "--"),
        *(any_opbox.binary, "count", "--format=json", "-o", "ours.json", "--"),
        *("sh", "-c", f"{work} 2 10000; {work} 2 10000"),
    )
    rows = [line.split(",") for line in (any_opbox.dir / "perf.csv").read_text().splitlines()]
    theirs = {row[2].split(":")[0]: float(row[0]) for row in rows if len(row) > 2}
    ours = field(json.loads((any_opbox.dir / "ours.json").read_text()))
    assert ours["task-clock"] / 1e6 == approx(theirs["task-clock"], rel=0.05)
    assert ours["page-faults"] == approx(theirs["page-faults"], rel=0.05)


def test_switches_are_never_a_false_zero(any_opbox, config):
    work = any_opbox.workload("busy_faults")
    switches = field(count(any_opbox, "-e", "cs", "--", work, 0, 0, 100))["context-switches"]
    # perf_event counts them in the kernel, so one who may not watch that needs /proc's count.
    if any_opbox.is_root or PARANOID < 2 or holds(config, "FEATURE_COUNT_ACCOUNTING"):
        assert switches >= 90
    else:
        assert switches is None


def test_the_command_keeps_its_output_and_status(opbox, config):
    done = opbox.run("count", "--", "sh", "-c", "echo hello; exit 3", status=3)
    assert done.stdout == "hello\n"
    assert "task-clock" in done.stderr
    assert ("CPUs used" in done.stderr) == holds(config, "FEATURE_COUNT_DERIVED")
    assert max(map(len, done.stderr.splitlines())) <= 80
    opbox.run("count", "--", "sh", "-c", "kill -ABRT $$", status=134)
    opbox.run("count", "--", "/", status=126)


def test_a_command_that_cannot_run_leaves_the_old_result(opbox):
    old = opbox.dir / "result"
    old.write_text("old " * 1000)
    assert "cannot run" in opbox.run("count", "-o", old, "--", "no-such", status=127).stderr
    assert old.read_text() == "old " * 1000
    opbox.run("count", "-o", old, "--", "true")
    assert "old" not in old.read_text()


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        needing("FEATURE_SUGGESTIONS", ["-e", "cylces"], 2, "did you mean cycles"),
        needing("!FEATURE_SUGGESTIONS", ["-e", "cylces"], 2, "unknown event 'cylces'; try cycles"),
        (["-e", "cycles:1000"], 2, "takes no period"),
        (["-e", " , "], 2, "names no event"),
        (["-e", "cs," * 65], 2, "at most 64"),
        needing("FEATURE_COUNT_INTERVALS", ["-I", "0"], 2, "no interval"),
        (["--format", "xml"], 2, "unknown format"),
        (["-p", "2147483646"], 1, "no process"),
        (["-o", "missing/file"], 1, "cannot write"),
    ],
)
def test_bad_input_runs_nothing(opbox, arguments, status, message):
    done = opbox.run("count", *arguments, "--", "echo", "ran", status=status)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout


def test_names_ignore_case_and_spacing(opbox):
    document = count(opbox, "-e", " TASK_CLOCK , Faults,", "-e", "cs", "--", "true")
    assert list(field(document)) == ["task-clock", "page-faults", "context-switches"]


@pytest.mark.needs("FEATURE_COUNT_INTERVALS")
def test_intervals_add_up_to_the_total(any_opbox):
    work = any_opbox.workload("busy_faults")
    document = count(any_opbox, "-I", 50, "-e", "task-clock,cs", "--", work, 0.3, 0, 50)
    assert len(document["intervals"]) >= 3
    for name, total in field(document).items():
        assert sum(field(interval)[name] for interval in document["intervals"]) == total


def test_attaches_until_the_process_ends(any_opbox):
    target = any_opbox.spawn(any_opbox.workload("busy_faults"), 1.5)
    used = field(count(any_opbox, "-p", target.pid, "-e", "task-clock"))["task-clock"]
    assert 0.5e9 < used < 1.6e9


def test_a_duration_ends_the_command(opbox):
    assert 0.1 <= count(opbox, "--duration", "0.1", "--", "sleep", "100")["seconds"] < 50


@pytest.mark.needs("FEATURE_COUNT_INTERVALS")
def test_sigint_ends_the_count_and_spares_the_target(opbox):
    target = opbox.spawn("sleep", "100")
    counter = opbox.popen("count", "-t", target.pid, "-I", 20, "-o", "log", "-e", "task-clock")
    log = opbox.dir / "log"
    wait_until(lambda: log.exists() and log.read_text())
    counter.send_signal(signal.SIGINT)
    assert counter.wait(30) == 0 and "Counted for" in log.read_text()
    assert target.poll() is None


@pytest.mark.needs("FEATURE_COUNT_DERIVED")
def test_derived_figures(on_pmu):
    names = "task-clock,cycles,instructions,branches,branch-misses,LLC-loads,LLC-load-misses,r3c"
    document = on_pmu("", "-e", names)
    derived, units = field(document, "derived"), field(document, "derived_unit")
    assert (derived["cycles"], units["cycles"]) == (approx(2, rel=0.05), "GHz")
    assert (derived["instructions"], units["instructions"]) == (approx(1.5, rel=0.05), "per cycle")
    for name in ("branch-misses", "LLC-load-misses"):
        assert (derived[name], units[name]) == (approx(10, rel=0.05), "% missed")
    assert document["verdict"] == "good"


def test_a_shared_counter_is_scaled(on_pmu):
    document = on_pmu("shared=25", "-e", "task-clock,cycles")
    assert field(document)["cycles"] == approx(2 * field(document)["task-clock"], rel=0.05)
    assert field(document, "running_percent") == {"task-clock": 100, "cycles": approx(25, abs=0.1)}


@pytest.mark.parametrize(
    "fault, code",
    [
        ("absent", "no-pmu"),
        ("stalled", "counter-stalled"),
        ("shared=0", "pmu-busy"),
        ("held", "pmu-busy"),
    ],
)
def test_an_untrusted_count_is_null_and_the_others_go_on(on_pmu, fault, code):
    document = on_pmu(fault, "-e", "cache-misses,task-clock")
    assert field(document)["cache-misses"] is None and field(document)["task-clock"] > 4e7
    assert field(document, "reason")["cache-misses"] == code
    assert code in finding_codes(document) and document["verdict"] == "degraded"
    assert f"count: {code}:" in on_pmu(fault, "--strict", "-e", "cache-misses", status=1)


def test_a_counter_that_stops_in_mid_run_is_null(on_pmu):
    document = on_pmu("stops=50", "-e", "cycles", seconds=1.1)
    assert field(document) == {"cycles": None} and finding_codes(document) == {"counter-stalled"}


def test_default_events_without_a_pmu_are_only_a_note(on_pmu):
    document = on_pmu("absent")
    assert field(document)["cycles"] is None and document["verdict"] == "good"


def test_a_true_zero_stays_zero(on_pmu):
    document = on_pmu("rare", "--strict", "-e", "cache-misses")
    assert field(document) == {"cache-misses": 0} and not document["findings"]


@pytest.mark.parametrize("refusal", [errno.EPERM, errno.EOPNOTSUPP, errno.EINVAL])
def test_a_core_without_a_mode_filter_says_that_it_counts_both(on_pmu, refusal):
    document = on_pmu(f"unfiltered={refusal}", "-e", "cycles:u")
    assert field(document)["cycles:u"] > 0 and field(document, "mode")["cycles:u"] == "all"
    assert finding_codes(document) == {"no-mode-filter"}
    strictly = on_pmu(f"unfiltered={refusal}", "--strict", "-e", "cycles:u", status=1)
    assert "no-mode-filter" in strictly


@pytest.fixture
def without_perf(seam_opbox):
    opbox = seam_opbox("old_perf")
    opbox.env["OLD_PERF"] = "20622"
    return opbox


@pytest.mark.needs("FEATURE_COUNT_INTERVALS")
@pytest.mark.needs("FEATURE_COUNT_ACCOUNTING")
def test_without_perf_event_a_command_has_times_faults_and_switches(without_perf):
    work = without_perf.workload("busy_faults")
    script = f"{work} 0.2 2000 50; {work} 0.2 2000 50; true"
    document = count(without_perf, "-I", 100, "--", "sh", "-c", script)
    values = field(document)
    assert values["task-clock"] == approx(0.4e9, rel=0.15)
    assert values["page-faults"] == approx(4000, rel=0.15) and values["context-switches"] >= 90
    assert values["cycles"] is None and values["cpu-migrations"] is None
    assert finding_codes(document) == {"polled"}
    # The shell's children are seen while they run, not only once they have been waited for.
    assert field(document["intervals"][-1])["task-clock"] < 0.75 * values["task-clock"]


@pytest.mark.parametrize("option", ["-p", "-t"])
@pytest.mark.needs("FEATURE_COUNT_ACCOUNTING")
def test_without_perf_event_a_process_counts_from_the_attach(without_perf, option):
    target = without_perf.spawn(without_perf.workload("busy_faults"), 100, 5000)
    stat = Path(f"/proc/{target.pid}/stat")
    wait_until(lambda: int(stat.read_text().split()[9]) > 5000)
    document = count(without_perf, option, target.pid, "--duration", 0.5)
    assert 0 < field(document)["task-clock"] < document["seconds"] * 1e9 + 1e8
    assert field(document)["page-faults"] < 100


def test_without_perf_event_hardware_events_alone_are_refused(without_perf):
    done = without_perf.run("count", "-e", "cycles", "--", "true", status=1)
    assert "CONFIG_PERF_EVENTS" in done.stderr


@pytest.mark.skipif(PARANOID > 2, reason="perf_event is forbidden to an ordinary user")
def test_a_program_that_the_kernel_hides_has_no_count(user_opbox):
    user_opbox.copy(user_opbox.workload("split"), "unreadable").chmod(0o111)
    document = count(user_opbox, "-e", "task-clock", "--", "./unreadable", 0.3)
    assert field(document) == {"task-clock": None}
    assert field(document, "reason") == {"task-clock": "program-hidden"}


def test_earlier_children_of_the_shell_are_not_taken_for_hidden_time(opbox):
    script = f"{opbox.workload('split')} 0.3; exec {opbox.binary} count -e task-clock true"
    assert "Verdict: good" in opbox.execute("sh", "-c", script).stderr


@pytest.mark.parametrize(
    "words",
    [
        ("count", "-o", "p", "true"),
        needing("APPLET_OCOUNT", ("ocount", "-f", "p", "true")),
        needing("APPLET_OPREPORT", ("opreport", "-o", "p")),
    ],
    ids=lambda words: words[0],
)
def test_results_never_replace_a_profile(opbox, words):
    opbox.full.run("operf", opbox.workload("split"), 0.2)
    opbox.run("record", "-o", "p", "true")
    profile = (opbox.dir / "p").read_bytes()
    done = opbox.run(*words, status=2 if words[0] == "count" else 1)
    assert "p is a profile" in done.stderr
    assert (opbox.dir / "p").read_bytes() == profile
