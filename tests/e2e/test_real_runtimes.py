"""Generated code of real runtimes, in the ways that docs/names.md gives."""

import json
from pathlib import Path

import pytest
from support.builds import ROOT, check_run
from support.conda import conda_programs
from support.configs import needing
from support.opbox import shares

pytestmark = [pytest.mark.long, pytest.mark.needs("FEATURE_JIT")]
RECORD = ("record", "-e", "cpu-clock:u", "-F", "1000", "-g")
WORKLOADS = ROOT / "tests/workloads"


def remove_maps(pid):
    Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    Path(f"/tmp/jit-{pid}.dump").unlink(missing_ok=True)


@pytest.mark.parametrize("flag", ["perf", needing("FEATURE_JITDUMP", "perf_jit")])
def test_python_functions_have_their_share(opbox, flag):
    python = conda_programs("python=3.13") / "python"
    script = WORKLOADS / "split.py"
    truth = json.loads(opbox.run(*RECORD, "--", python, "-X", flag, script).stdout)
    remove_maps(truth["pid"])
    totals = {row["symbol"]: row["total_percent"] for row in opbox.report("--children")["rows"]}
    assert totals[f"py::main:{script}"] > 95
    assert totals[f"py::large:{script}"] == pytest.approx(truth["large"], abs=5)


def test_java_is_named_by_a_map_written_after_the_recording(opbox):
    programs = conda_programs("openjdk=17")
    java = opbox.spawn(programs / "java", WORKLOADS / "Spin.java")
    try:
        assert java.stdout.readline() == "warm\n"
        opbox.run(*RECORD, "-p", java.pid, "--duration", 1)
        assert "jcmd" in opbox.run("report").stdout
        check_run([programs / "jcmd", java.pid, "Compiler.perfmap"])
        found = shares(opbox.report())
    finally:
        remove_maps(java.pid)
    assert sum(share for name, share in found.items() if "Spin." in (name or "")) > 80, found
