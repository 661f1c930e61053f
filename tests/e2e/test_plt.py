"""PLT entries as each linker lays them out. Nothing here is sampled."""

import re

import pytest
from support.binaries import name_offsets, offsets
from support.builds import binutil, check_run

slow = pytest.mark.slow
CALLS = [f"far{i}" for i in range(40)]
# Some also have their address taken, which moves their entries to .plt.got.
TAKEN = "void *taken(int i) { return i ? far3 : far4; }"
SOURCE = "".join(f"void {f}(void); void to_{f}(void) {{ {f}(); }}\n" for f in CALLS) + TAKEN
TARGETS = {
    "x86_64": "x86_64-linux-gnu",
    "i386": "i386-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "armv7": "armv7a-linux-gnueabihf",
    "armv5": "armv5te-linux-gnueabi",
    "riscv64": "riscv64-linux-gnu",
}
# The ISA, the linker and its options, and how many bytes of an entry can run.
LAYOUTS = [
    *(("x86_64", linker, 6) for linker in ("bfd", "bfd -z now", "gold", "lld", "lld -z now")),
    ("x86_64", "bfd -z ibtplt", 10),
    ("x86_64", "bfd -z ibtplt -z now", 10),
    ("x86_64", "lld -z force-ibt", 10),
    ("x86_64", "lld -z retpolineplt", 12),
    ("x86_64", "lld -z retpolineplt -z now", 12),
    ("x86_64", "mold", 16),
    ("x86_64", "mold -z now", 16),
    *(("i386", linker, 6) for linker in ("bfd", "bfd -z now", "gold", "lld")),
    ("i386", "bfd -z ibtplt", 10),
    ("i386", "mold", 15),
    *(("aarch64", linker, 16) for linker in ("bfd", "gold", "lld", "mold")),
    ("aarch64", "bfd -z force-bti -z pac-plt", 20),
    ("aarch64", "bfd -z force-bti -z pac-plt -no-pie", 24),
    ("aarch64", "lld -z force-bti -z pac-plt", 20),
    *(("armv7", linker, 12) for linker in ("bfd", "gold", "lld", "mold")),
    ("armv7", "bfd --long-plt", 16),
    ("armv7", "lld --section-start=.got.plt=0x20000000", 12),
    ("armv5", "bfd", 12),
    *(("riscv64", linker, 12) for linker in ("bfd", "lld", "mold")),
]


def entries_called(path):
    """Where each to_NAME calls, by NAME: the one fact that holds for any layout."""
    listing = check_run(["llvm-objdump", "-d", "--no-show-raw-insn", "-j", ".text", path])
    entries = {}
    for name, code in re.findall(r"(?s)<to_(\w+)>:\n(.*?)(?:\n\n|$)", listing):
        far = re.search(r"(\w+):\s+auipc\s+ra, (\d+)\n.*jalr\s+(?:(-?\d+)\()?ra", code)
        if far:
            entries[name] = (int(far[1], 16) + (int(far[2]) << 12) + int(far[3] or 0)) % 2**32
        else:
            entries[name] = int(re.findall(r"(?:call.?|bl|jal)\s+0x(\w+)", code)[-1], 16)
    return entries


@slow
@pytest.mark.parametrize("isa, linker, length", LAYOUTS)
def test_every_byte_that_runs_has_the_name_of_what_is_called(isa, linker, length, tmp_path):
    kind, *options = linker.split()
    compiler = ["clang", f"--target={TARGETS[isa]}", "-fPIC", "-c", "-xc", "-", "-o", "calls.o"]
    check_run([*compiler, *["-mno-relax"] * (isa == "riscv64")], input=SOURCE, cwd=tmp_path)
    if kind in ("bfd", "gold"):
        command = [binutil(f"ld.{kind}", "x86_64" if isa == "i386" else isa)]
        command += ["-melf_i386"] * (isa == "i386")
    else:
        command = [f"ld.{kind}"]
    if "-no-pie" in options:  # only a program's entries start with a BTI instruction
        (tmp_path / "far.c").write_text("".join(f"void {f}(void) {{}}" for f in CALLS))
        check_run([binutil("gcc", isa), "-shared", "-nostdlib", "far.c", "-ofar.so"], cwd=tmp_path)
        options += ["-e", "to_far0", "far.so"]
    else:
        options += ["-shared"]
    check_run([*command, *options, "calls.o", "-o", "calls.so"], cwd=tmp_path)
    path = tmp_path / "calls.so"
    entries = entries_called(path)
    assert sorted(entries) == sorted(CALLS)
    check_run(["llvm-strip", path])
    wanted = {at + i: f"{name}@plt" for name, at in entries.items() for i in range(length)}
    got = name_offsets(path, offsets(path, wanted))
    assert {each["address"]: each["name"] for each in got} == wanted
