"""At each instruction of real code, the rule inferred from it must be the one its table states."""

import pytest
from support import rules
from support.builds import HOST, ROOT, binutil, check_run, musl_cc

pytestmark = pytest.mark.slow
SOURCES = ["core/base/out.c", "core/base/parse.c", "core/unwind/cfi.c", "core/unwind/analysis.c"]


def check(verdicts, arch, least):
    for callers in (False, True):
        counts = rules.tally(verdicts, callers)
        print("callers" if callers else "leaves", dict(counts))
        # Without a link register, what follows a call that never returns misleads or gives no rule.
        wrong, missing = (0.015, 0.12) if callers and arch == "x86_64" else (0.003, 0.04)
        assert counts.total() > (least / 30 if callers else least)
        # The tables are not exact either, as between two instructions of an epilogue.
        assert counts["wrong"] + counts["wrong-state"] <= max(1, wrong * counts.total()), counts
        assert counts["none"] <= missing * counts.total(), counts
        assert counts["same"] >= 0.85 * counts.total(), counts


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
    check(rules.compare(library, arch, every=7), arch, 5000)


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
    check(rules.compare(tmp_path / "code.so", arch), arch, 2000)
