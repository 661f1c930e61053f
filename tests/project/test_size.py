"""Every config builds for every ISA, runs, and is within its size budget."""

import re

import pytest
from support.builds import ARCHES, CONFIGS, ROOT, binutil, build_opbox, check_run, emulator

pytestmark = pytest.mark.slow
SIZE = ROOT / "scripts/size"


def build_case(arch, config):
    """CI leaves out those that follow from another: mipsel from mips, android from armv7's."""
    follows = arch == "mipsel" and config != "full" or config == "android" and arch != "armv7"
    return pytest.param(arch, config, marks=[pytest.mark.long] if follows else [])


@pytest.mark.parametrize("arch, config", [build_case(a, c) for a in ARCHES for c in CONFIGS])
def test_within_budget_static_and_runs(arch, config):
    check_run([SIZE, "--arch", arch, "--config", config])
    binary = build_opbox(config, arch)
    headers = check_run(["readelf", "--wide", "--program-headers", "--sections", binary])
    assert not re.search("INTERP|DYNAMIC|SYMTAB", headers)
    assert "record" in check_run([*emulator(arch), binary, "--list"]).split()


@pytest.mark.parametrize("arch", ["mips", "mipsel"])
def test_mips_build_needs_no_fpu(arch):
    # Only the symbols tell MIPS16 code from the rest.
    binary = build_opbox("full", arch).with_suffix(".debug")
    assert "Soft float" in check_run(["readelf", "--arch-specific", binary])
    listing = check_run([binutil("objdump", arch), "--disassemble", binary])
    assert "jr\tra" in listing
    assert not re.findall(r".*\$f\d.*", listing)


def test_size_by_feature_adds_up():
    title, *rows = check_run([SIZE, "-a", "armv7", "-c", "tiny", "--features"]).splitlines()
    sizes = {name: int(size) for size, name in (row.split(None, 1) for row in rows)}
    assert {"libc.a", "libelf.a", "APPLET_COUNT", "core/base/"} <= sizes.keys()
    assert "libdw.a" not in sizes
    whole = build_opbox("tiny", "armv7").stat().st_size
    assert 0.9 * whole < sum(sizes.values()) < 1.3 * whole


def test_size_names_the_symbol_that_grew(tmp_path):
    command, baseline = [SIZE, "-a", "armv7", "-c", "tiny"], tmp_path / "baseline"
    check_run([*command, "--save", baseline])
    shrunk = re.sub(r'"main": (\d+)', lambda m: f'"main": {int(m[1]) - 12}', baseline.read_text())
    baseline.write_text(shrunk)
    title, row = check_run([*command, "--baseline", baseline]).splitlines()
    assert (title, row.split()) == ("tiny on armv7: +12 bytes", ["+12", "main"])
