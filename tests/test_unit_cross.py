"""Runs each program of tests/unit on musl for each ISA, under qemu-user."""

import pytest
from support.builds import ARCHES, UNIT_TESTS, build_unit, check_run, emulator

# It has no board, and is least like the host: 32 bits, big-endian, strict alignment, soft float.
IN_CI = ("mips",)


@pytest.mark.parametrize("name", UNIT_TESTS)
@pytest.mark.parametrize(
    "arch",
    [pytest.param(a, marks=pytest.mark.slow if a in IN_CI else pytest.mark.long) for a in ARCHES],
)
def test_unit_on_isa(arch, name):
    check_run([*emulator(arch), build_unit(name, arch)], timeout=900)
