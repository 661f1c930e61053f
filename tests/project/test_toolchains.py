"""The whole product builds with toolchains that scripts/deps did not describe to make."""

import pytest
from support.builds import ROOT, binutil, build_target, check_run, emulator, musl_cc

pytestmark = pytest.mark.slow


def test_cross_compile_prefix(tmp_path):
    (tmp_path / "vendor-gcc").symlink_to(musl_cc("armv7"))
    (tmp_path / "vendor-strip").symlink_to(f"/usr/bin/{binutil('strip', 'armv7')}")
    # OpenWrt and the kernel export an ARCH of their own.
    variables = [f"CROSS_COMPILE={tmp_path}/vendor-", "ARCH=arm", f"OPBOX_CACHE={tmp_path}/none"]
    check_run(["make", "-C", ROOT, f"O={tmp_path}/o", "LTO=0", *variables, "tiny_defconfig", "all"])
    assert "CONFIG_TARGET_ARMV7=y" in (tmp_path / "o/.config").read_text()
    assert "record" in check_run([*emulator("armv7"), tmp_path / "o/opbox", "--list"]).split()


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_glibc_and_the_machines_own_libraries(tmp_path, make_opbox, compiler):
    variables = [f"CC={compiler}", "LTO=0", "WERROR=1", f"OPBOX_CACHE={tmp_path}/none"]
    check_run(["make", "-C", ROOT, f"O={tmp_path}", *variables, "tiny_defconfig", "all"])
    opbox = make_opbox(tmp_path / "opbox")
    opbox.run("record", "--", opbox.workload("split"))
    assert opbox.report()["rows"][0]["symbol"]


def test_the_armv5_ring_does_without_the_kernels_page_of_helpers():
    # The compiler's barriers call that page through libgcc. musl's do so only on a real ARMv5.
    ring = build_target("obj/core/source/perf/ring.o", "tiny", "armv5")
    called = check_run([binutil("nm", "armv5"), "--undefined-only", ring])
    assert "pthread_spin_lock" in called and "__sync" not in called and "__atomic" not in called
