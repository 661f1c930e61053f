"""At each instruction of real code, the rule inferred from it must be the one its table states."""

import pytest
from support import rules
from support.builds import HOST, ROOT, binutil, check_run, musl_cc

pytestmark = pytest.mark.slow
SOURCES = ["core/base/out.c", "core/base/parse.c", "core/unwind/cfi.c", "core/unwind/analysis.c"]


def check(verdicts, least, found_percent):
    for callers in (False, True):
        counts = rules.tally(verdicts, callers)
        print("callers" if callers else "leaves", dict(counts))
        assert counts.total() > (least / 30 if callers else least)
        # The tables are not exact either, as between two instructions of an epilogue.
        assert counts["wrong"] + counts["wrong-state"] <= 0.02 * counts.total(), counts
        assert 100 * counts["none"] <= (100 - found_percent) * counts.total(), counts
        assert counts["same"] >= 0.7 * counts.total(), counts


@pytest.mark.parametrize(
    "arch, library",
    [
        ("aarch64", "/usr/aarch64-linux-gnu/lib/libc.so.6"),
        pytest.param("riscv64", "/usr/riscv64-linux-gnu/lib/libc.so.6", marks=pytest.mark.long),
        pytest.param("mips", "/usr/mips-linux-gnu/lib/libc.so.6", marks=pytest.mark.long),
        pytest.param("x86_64", "/lib/x86_64-linux-gnu/libc.so.6", marks=pytest.mark.long),
    ],
)
def test_the_c_library(arch, library):
    if arch == "x86_64" != HOST:
        pytest.skip("needs an x86 machine's C library")
    check(rules.compare(library, arch, every=7), 5000, 85)


@pytest.mark.parametrize(
    "arch, flags",
    [
        ("armv7", "-mthumb"),
        ("armv5", "-marm"),
        ("mips", "-O2"),
        ("riscv64", "-O2"),
        ("x86_64", "-O2"),
    ],
)
def test_our_own_code(arch, flags, tmp_path):
    options = ["-O2", "-g1", "-fPIC", "-fstack-protector-strong", "-D_GNU_SOURCE", "-I.", flags]
    objects = [tmp_path / f"{n}.o" for n in range(len(SOURCES))]
    for source, target in zip(SOURCES, objects):
        check_run([musl_cc(arch), *options, "-c", source, "-o", target], cwd=ROOT)
    check_run([binutil("ld", arch), "-shared", *objects, "-o", tmp_path / "code.so"])
    # Without a link register there is no rule after a call that never returns.
    check(rules.compare(tmp_path / "code.so", arch), 2000, 85 if arch == "x86_64" else 95)
