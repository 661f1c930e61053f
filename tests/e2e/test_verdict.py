"""Whatever can move a share is a warning of the file that it is true of, and nothing else is."""

import json
from subprocess import PIPE

import pytest
from support.health import finding
from support.opbox import finding_codes, shares, wait_until

# Maps code 30,000 times while the collector is stopped, and prints its own CPU time.
MAPPING_STORM = """
import mmap, os, signal, time
os.kill(os.getppid(), signal.SIGSTOP)
for _ in range(30000):
    mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC, flags=mmap.MAP_PRIVATE).close()
os.kill(os.getppid(), signal.SIGCONT)
sum(range(10_000_000))
print(time.process_time())
"""


@pytest.fixture
def hiding(user_opbox):
    """An ordinary user's opbox, beside split and a copy of it that the kernel hides."""
    user_opbox.copy(user_opbox.workload("split"), "unreadable").chmod(0o111)
    return user_opbox


def record_brief(opbox, *arguments, source="perf"):
    """The children's share by the workload's accounts, and by the profile."""
    options = "-e", "cpu-clock", "--source", source
    done = opbox.run("record", *options, "--", opbox.workload("brief"), *arguments)
    parent = opbox.report("--by", "thread")["rows"][0]["percent"]
    return json.loads(done.stdout), 100 - parent


@pytest.mark.parametrize("kind", ["process", "thread"])
def test_brief_children_of_a_busy_parent_get_their_share(any_opbox, kind):
    truth, seen = record_brief(any_opbox, kind, 500, 2000, 150)
    # Each child reads its clock before it exits, and an ordinary user sees less of the parent.
    assert truth["children"] - 3 < seen < truth["children"] + 6


@pytest.mark.alone
@pytest.mark.needs("SOURCE_POLL")
@pytest.mark.parametrize("kind", ["process", "thread"])
def test_polling_gives_brief_children_their_share(opbox, kind):
    truth, seen = record_brief(opbox, kind, 1500, 700, 250, source="poll")
    assert seen == pytest.approx(truth["with_exits"], abs=5)


@pytest.mark.needs("SOURCE_POLL")
def test_polling_notices_a_library_that_takes_the_place_of_another(opbox):
    def plugin(name):
        flags = f"-O2 -g -shared -fPIC -DPLUGIN={name}"
        return opbox.workload("family", cc="gcc", flags=flags, output=f"lib{name}.so")

    family = opbox.workload("family", cc="gcc")
    opbox.run(
        "record", "--source", "poll", family, "plugins", 200, plugin("early"), plugin("later")
    )
    found = shares(opbox.report())
    assert found["later"] == pytest.approx(found["early"], rel=0.2)


def test_a_profile_that_lacks_most_of_the_time_for_want_of_the_kernel_warns(user_opbox):
    copy = "dd if=/dev/urandom of=/dev/null bs=1M count=150"
    user_opbox.run("record", "-e", "cpu-clock", *copy.split())
    assert finding(user_opbox.report(), "kernel-hidden")["severity"] == "warning"
    user_opbox.run("record", "-e", "cpu-clock", user_opbox.workload("split"), 0.2)
    assert finding(user_opbox.report(), "kernel-hidden")["severity"] == "note"


def test_time_that_has_no_place_in_the_code_is_a_warning(opbox):
    record_brief(opbox, "thread", 4000, 300, 20)
    (found,) = [each for each in opbox.report()["findings"] if each["code"] == "rate-mismatch"]
    assert found["severity"] == "warning" and "Short-lived" in found["message"]


def test_strict_fails_on_a_hidden_program_however_brief(hiding):
    script = "./split 0.2; ./unreadable 0.001; ./split 0.1"
    done = hiding.run("record", "--strict", "-e", "cpu-clock", "sh", "-c", script, status=1)
    assert "--strict fails on program-hidden" in done.stderr
    assert "unreadable" in finding(hiding.report(), "program-hidden")["message"]


def test_count_warns_of_a_hidden_program_that_is_the_smaller_part(hiding):
    script = "./split 0.5; ./unreadable 0.3"
    done = hiding.run("count", "-e", "task-clock", "--format", "json", "sh", "-c", script)
    document = json.loads(done.stderr)
    assert finding(document, "program-hidden")["severity"] == "warning"
    assert document["events"][0]["value"] > 0.4e9


def test_strict_accepts_few_samples_and_what_was_asked_for(opbox):
    opbox.run("record", "--strict", "-e", "cpu-clock", "--fixed-period", "true")
    report = opbox.report()
    for code in ("few-samples", "fixed-period"):
        assert finding(report, code)["severity"] == "warning"


@pytest.mark.alone
@pytest.mark.parametrize("options, status", [([], 0), (["--strict"], 1)])
def test_a_pmu_that_dies_after_the_last_check(seam_opbox, options, status):
    opbox = seam_opbox("faulty_pmu")
    opbox.env["PMU_FAULT"] = "dies-with-file"
    split = opbox.workload("split")
    opbox.run("record", *options, "sh", "-c", f"{split} 0.1; : >dead; {split} 0.25", status=status)
    report = opbox.report("-e", "cycles")
    assert report["verdict"] != "good"
    assert {"counter-stalled", "pmu-busy"} & finding_codes(report)


@pytest.mark.parametrize("version", [40800, 60100])
def test_lost_mappings_are_not_lost_samples(seam_opbox, version):
    opbox = seam_opbox("old_perf")
    if not opbox.is_root:
        pytest.skip("needs root, as most of the time is the kernel's")
    opbox.env["OLD_PERF"] = str(version)
    seconds = float(opbox.run("record", "-e", "cpu-clock", "python3", "-c", MAPPING_STORM).stdout)
    report = opbox.report()
    assert report["lost"] > 0
    assert report["samples"] + report["lost"] == pytest.approx(1000 * seconds, rel=0.2, abs=30)
    assert "rate-mismatch" not in finding_codes(report)


def next_whole_file(opbox):
    """The report of the first file of the series that begins after this call."""

    def series():
        return sorted(opbox.session.glob("series-*.opbox"), key=lambda path: path.stat().st_mtime)

    wanted = len(series()) + 2
    wait_until(lambda: len(series()) >= wanted)
    return opbox.report("-i", series()[wanted - 1])


@pytest.mark.slow
@pytest.mark.needs("FEATURE_ROTATE")
def test_findings_leave_a_series_when_their_cause_does(hiding):
    brief = hiding.workload("brief")
    script = f"read go; {brief} thread 3000 50 50; ./unreadable 600 & echo $!; read go"
    shell = hiding.spawn("sh", "-c", script + "; kill $!; wait; echo ended; read go", stdin=PIPE)

    def step():
        print(file=shell.stdin, flush=True)
        return shell.stdout.readline()

    hiding.run("start", "-e", "cpu-clock", "-p", shell.pid, "--rotate", "1s", "--keep", 1000)
    assert "children" in step() and shell.stdout.readline()
    assert {"program-hidden", "kernel-hidden"} <= finding_codes(next_whole_file(hiding))
    earlier = hiding.report(*hiding.session.glob("series-*.opbox"))
    assert "Short-lived" in finding(earlier, "rate-mismatch")["message"]
    assert step() == "ended\n"
    codes = finding_codes(next_whole_file(hiding))
    assert "kernel-hidden" in codes and not codes & {"program-hidden", "rate-mismatch"}
