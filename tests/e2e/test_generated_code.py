"""Names of code that a program generates as it runs, from perf maps and jitdump files."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.configs import needing
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.needs("FEATURE_JIT")
RECORD = ("record", "-e", "cpu-clock:u")


def map_of(pid):
    return Path(f"/tmp/perf-{int(pid)}.map")


def record(opbox, steps, *options):
    """The report of tests/workloads/compiler.c, once its maps are gone."""
    command = [opbox.workload("compiler", cc="gcc"), *steps.split()]
    done = opbox.run(*RECORD, *options, "--", *command, status=None)
    for pid in done.stdout.split():
        map_of(pid).unlink(missing_ok=True)
    return opbox.report()


@contextlib.contextmanager
def waiting(opbox, steps):
    """Yields the workload's process and the address of its code, at its step "wait"."""
    command = [opbox.workload("compiler", cc="gcc"), *steps.split()]
    child = opbox.spawn(*command, stdin=subprocess.PIPE)
    try:
        child.stdout.readline()
        yield child, int(child.stdout.readline(), 16)
    finally:
        map_of(child.pid).unlink(missing_ok=True)


def check_turns(report, **truth):
    """No name has more than its own time, and only the change-over is left in doubt."""
    found = shares(report)
    for name, percent in truth.items():
        assert found[name] == pytest.approx(percent, abs=8), found


@pytest.mark.parametrize(
    "steps",
    [
        "anon list old run 900 list new run 300",
        "anon list old run 900 unlink list new run 300",
        "anon list old run 900 truncate list new run 300",
        "anon list old pad 40000 run 900 list new run 300",
        needing("FEATURE_JITDUMP", "anon dump list old run 900 list new run 300"),
        # Its doubt is a share of the elapsed time, which other work would stretch.
        pytest.param(
            "anon buffer dump list old run 900 list new run 300 run 1",
            marks=[pytest.mark.needs("FEATURE_JITDUMP"), pytest.mark.alone],
        ),
    ],
)
def test_each_function_at_one_address_keeps_its_own_samples(opbox, steps):
    check_turns(record(opbox, steps, "-g"), old=75, new=25)


def test_a_map_that_cannot_tell_which_ran_gives_both(opbox):
    report = record(opbox, "anon buffer list old run 200 list new run 200")
    assert shares(report)["old or new"] > 90
    assert [row["symbol"] for row in report["rows"]].count("old or new") == 1


@pytest.mark.parametrize(
    "steps",
    [
        "anon run 300 list hot",
        "anon run 300 pad 40000 list hot",
        "anon pad 1 hole list hot run 300",
        "anon list hot fork run 300",
        "anon list parent fork list hot run 300",
        "file code list hot run 300",
        f"file /dev/shm/opbox-test-{os.getpid()} list hot run 300",
    ],
    ids=["late", "late-and-long", "hole", "inherited", "child", "file", "shared-memory"],
)
def test_no_map_is_dropped(user_opbox, steps):
    report = record(user_opbox, steps)
    assert shares(report)["hot"] > 70 and "unnamed-code" not in finding_codes(report)


def test_a_map_is_read_once(opbox):
    steps = "anon pad 200000 list hot run 300 wait".split()
    command = ["--flush", "20ms", "--", opbox.workload("compiler", cc="gcc"), *steps]
    recorder = opbox.popen(*RECORD, *command, stdin=subprocess.PIPE)
    path = map_of(recorder.stdout.readline())
    recorder.stdout.readline()
    read, size = int(Path(f"/proc/{recorder.pid}/io").read_text().split()[1]), path.stat().st_size
    recorder.communicate("\n")
    path.unlink()
    # One reading, and one scan for the addresses that were hit; the window overlaps by a quarter.
    assert read < 4 * size
    assert shares(opbox.report())["hot"] > 70


def test_a_map_written_after_the_recording(any_opbox):
    with waiting(any_opbox, "anon wait run 60000") as (child, address):
        child.stdin.close()
        any_opbox.run(*RECORD, "-p", child.pid, "--duration", "0.4")
        assert "unnamed-code" in finding_codes(any_opbox.report())
        map_of(child.pid).write_text(f"{address:x} 100 afterwards\n")
        assert shares(any_opbox.report())["afterwards"] > 90
        shutil.move(map_of(child.pid), any_opbox.dir)
        assert shares(any_opbox.report("--symfs", "."))["afterwards"] > 90


def test_a_map_older_than_its_process_is_not_believed(opbox):
    with waiting(opbox, "anon list stale age wait run 60000") as (child, _):
        child.stdin.close()
        opbox.run(*RECORD, "-p", child.pid, "--duration", "0.3")
        assert "stale" not in shares(opbox.report())


def test_an_old_map_that_its_process_holds_open_is_believed(opbox):
    """So it looks after the clock has stepped."""
    with waiting(opbox, "anon list hot wait run 60000") as (child, _):
        os.utime(map_of(child.pid), (1000, 1000))
        child.stdin.close()
        opbox.run(*RECORD, "-p", child.pid, "--duration", "0.3")
        assert shares(opbox.report())["hot"] > 90


@pytest.mark.needs("FEATURE_ANON_NAMES")
def test_memory_keeps_the_name_that_the_kernel_shows(opbox):
    command = [opbox.workload("compiler", cc="gcc"), "label"]
    if opbox.execute(*command, status=None).returncode == 77:
        pytest.skip("this kernel lacks CONFIG_ANON_VMA_NAME; the next test has other names")
    assert shares(record(opbox, "label run 600"), "image")["[anon:my code]"] > 90


def test_shared_memory_keeps_its_name(opbox):
    path = f"/dev/shm/opbox-test-{os.getpid()}"
    assert shares(record(opbox, f"file {path} run 200"), "image")[path] > 90


@pytest.mark.parametrize("flag", ["--perf-basic-prof", needing("FEATURE_JITDUMP", "--perf-prof")])
@pytest.mark.slow
def test_node(opbox, flag):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    script = """function hot() { let x = 1; for (let i = 0; i < 3e6; i++) x = x * 3 + i | 0;
                                 return x }
                while (process.cpuUsage().user < 9e5) hot();
                console.log(process.pid)"""
    done = opbox.run(*RECORD, "--", shutil.which("node"), flag, "-e", script)
    map_of(done.stdout).unlink(missing_ok=True)
    found = shares(opbox.report())
    assert sum(share for name, share in found.items() if "hot" in (name or "")) > 50
