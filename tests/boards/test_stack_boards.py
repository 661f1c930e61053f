"""Call stacks on other CPUs, with each way that compilers for them lay out frames."""

import functools

from dataclasses import dataclass

import pytest
from support import lab
from support.builds import binutil, build_opbox, build_workload
from support.stacks import CUT, Score, build_goroutine, folded, share

BARE = "-O2 -fno-unwind-tables -fno-asynchronous-unwind-tables"
TABLES = "-O2 -fomit-frame-pointer -fasynchronous-unwind-tables"
FRAME_POINTERS = f"{BARE} -fno-omit-frame-pointer"
DEBUG_FRAME = f"{BARE} -g"


@dataclass(frozen=True)
class Case:
    board: str
    name: str
    arch: str
    flags: str
    right_percent: int
    glibc: bool = False
    mode: str = "sort"
    config: str = "full"

    def program(self):
        cc = binutil("gcc -static", self.arch) if self.glibc else None
        return build_workload("deep", self.arch, self.flags, cc)

    def __str__(self):
        return f"{self.board}-{self.name}"


def for_each_mode(board, name, *arguments, **options):
    modes = ("sort", "thread", "signal")
    return [Case(board, f"{name}-{mode}", *arguments, mode=mode, **options) for mode in modes]


CASES = [
    *for_each_mode("a53", "glibc", "aarch64", TABLES, 97, glibc=True),
    *for_each_mode("a53", "musl-bare", "aarch64", f"{BARE} -fomit-frame-pointer", 97),
    Case("pauth", "signed", "aarch64", f"{TABLES} -mbranch-protection=standard", 97),
    Case("a53", "32-bit-tables", "armv7", TABLES, 97, glibc=True),
    Case("a53", "32-bit-signal", "armv7", BARE, 90, mode="signal"),
    *for_each_mode("a15", "thumb-glibc", "armv7", TABLES, 97, glibc=True),
    *for_each_mode("a15", "thumb-bare", "armv7", BARE, 90),
    *for_each_mode("a15", "arm-glibc", "armv5", TABLES, 97, glibc=True),
    *for_each_mode("a15", "arm-bare", "armv5", BARE, 90),
    Case("a15", "thumb-glibc-bare", "armv7", BARE, 90, glibc=True),
    Case("a15", "arm-on-thumb", "armv7", f"{BARE} -marm", 90),
    Case("a15", "thumb-1", "armv5", f"{BARE} -mthumb", 90),
    Case("a15", "thumb-O0", "armv7", f"{BARE} -O0", 90),
    Case("a15", "debug-frame", "armv7", DEBUG_FRAME, 97),
    Case("a15", "arm-fp", "armv5", FRAME_POINTERS, 97),
    Case("a15", "thumb-fp", "armv7", FRAME_POINTERS, 97),
    Case("a15", "apcs", "armv5", f"{FRAME_POINTERS} -mapcs-frame", 97),
    *for_each_mode("mipsel", "bare", "mipsel", BARE, 90),
    Case("mipsel", "tables", "mipsel", TABLES, 97),
    *for_each_mode("riscv64", "bare", "riscv64", BARE, 90),
    Case("riscv64", "tables", "riscv64", TABLES, 97),
    Case("riscv64", "fp", "riscv64", FRAME_POINTERS, 97),
]
# Stacks that stay clear of the C library, for the tiny config, which needs frame pointers on ARM.
TINY_FLAGS = {
    "arm": f"{FRAME_POINTERS} -marm",
    "apcs": f"{FRAME_POINTERS} -marm -mapcs-frame",
    "thumb": FRAME_POINTERS,
    "none": f"{BARE} -marm",
}


def recording(name, program, mode, opbox="opbox", event="cpu-clock:u"):
    return (
        f"step {name}.record {opbox} record -g -e {event} -o /tmp/p -- {program} 0.5 {mode}\n"
        f"step {name} opbox report -i /tmp/p --format folded\n"
    )


@functools.cache
def boot(board):
    cases = [case for case in CASES if case.board == board]
    arch = lab.arch(board)
    files = {"opbox": build_opbox("full", arch)}
    script = "step cpu cat /proc/cpuinfo\n"
    for case in cases:
        program = f"deep-{case.program().parent.name[:8]}"
        files[program] = case.program()
        script += recording(case.name, program, case.mode)
    for mode in ("kernel", "clock", "forever"):
        script += recording(mode, program, mode, event="cpu-clock")
    if board in ("a53", "a15"):
        files["deep-glibc"] = next(case for case in cases if case.glibc).program()
        files["goroutine"] = build_goroutine(arch)
        script += recording("context", "deep-glibc", "context")
        script += recording("goroutine", "goroutine", "")
        files["awkward"] = build_workload("awkward", arch, "-O2 -fno-omit-frame-pointer")
        script += recording("deep", "awkward", "deep 100") + recording("huge", "awkward", "huge")
    if board == "a15":
        files["deep-r7"] = build_workload("deep", arch, "-O2 -g -fno-omit-frame-pointer")
        script += recording("r7", "deep-r7", "kernel", event="cpu-clock")
        files["tiny"] = build_opbox("tiny", arch)
        for name, flags in TINY_FLAGS.items():
            files[f"deep-{name}"] = build_workload("deep", arch, flags)
            script += recording(f"tiny-{name}", f"deep-{name}", "shallow", "tiny")
    # A busy host would make the collector fall behind, and so shorten the stacks.
    return lab.boot(board, script, files=files, cpus=1, icount=True)


def on_board(board, value):
    mark = pytest.mark.slow if board in ("a53", "a15") else pytest.mark.long
    return pytest.param(value, id=str(value), marks=[mark])


BOARDS = [on_board(board, board) for board in ("a53", "a15", "mipsel", "riscv64")]


@pytest.mark.parametrize("case", [on_board(case.board, case) for case in CASES])
def test_stacks_through_qsort_are_right_or_marked_as_cut(case):
    board = boot(case.board)
    board[f"{case.name}.record"].ok()
    score = Score(board[case.name].ok().stdout, case.mode)
    print(case, score)
    score.check(case.right_percent)
    assert case.board != "pauth" or "paca" in board["cpu"].stdout


@pytest.mark.parametrize("board", BOARDS)
def test_kernel_frames_join_user_frames(board):
    stacks = folded(boot(board)["kernel"].ok().stdout)
    assert (
        share(stacks, r"^[^[].*;main;read_zeros;read;.*(el0|svc|sys_read|syscall).*") > 0.5
    ), stacks


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize(
    "mode, ending", [("clock", "main;read_clock"), ("forever", "main;never_return;spin_forever")]
)
def test_stacks_get_through_the_vdso_and_endless_loops(board, mode, ending):
    stacks = folded(boot(board)[mode].ok().stdout)
    # The rest is the program's start, which is slow under emulation.
    assert share(stacks, rf"^[^[].*;{ending}") > 0.5, stacks
    assert share(stacks, r"^\[cut.*(clock_gettime|spin_forever)") < 0.03, stacks


@pytest.mark.parametrize("board", BOARDS[:2])
@pytest.mark.parametrize("name, spin", [("context", "spin_aside;spin"), ("goroutine", "main.spin")])
def test_coroutines_are_whole_at_their_start(board, name, spin):
    stacks = folded(boot(board)[name].ok().stdout)
    assert share(stacks, rf"^(?!\[cut).*;{spin}") > 0.5, stacks
    assert share(stacks, rf"^\[cut.*;{spin}") < 0.03, stacks


@pytest.mark.parametrize("name", [on_board("a15", name) for name in TINY_FLAGS])
def test_tiny_follows_arm_frame_pointers_or_says_that_it_cannot(name):
    board = boot("a15")
    stacks = folded(board[f"tiny-{name}"].ok().stdout)
    calls = ";main;recurse;recurse;recurse;spin;scramble;"
    for frames in stacks:
        if {"spin", "scramble"} & set(frames):
            own = frames[frames.index("main") :] if "main" in frames else frames[1:]
            assert f";{';'.join(own)};" in calls and ("main" in frames or frames[0] == CUT)
    if name in ("arm", "apcs"):
        assert share(stacks, r"^[^[].*;?main;recurse") > 0.8, stacks
    else:
        assert "stacks-cut" in board[f"tiny-{name}.record"].stderr


@pytest.mark.slow
def test_a_thumb_frame_pointer_is_found_while_a_system_call_has_its_register():
    stacks = folded(boot("a15")["r7"].ok().stdout)
    whole = sum(count for frames, count in stacks.items() if "main" in frames)
    assert whole > 0.97 * sum(stacks.values()) > 100


@pytest.mark.slow
def test_arm_system_calls_are_called_by_the_routine_that_they_return_to():
    """They return to its first instruction, which a linker's marker precedes."""
    stacks = folded(boot("a15")["kernel"].ok().stdout)
    callers = {
        caller
        for frames in stacks
        for caller, callee in zip(frames, frames[1:])
        if callee.endswith("sys_read") and not caller.endswith("sys_read") and "vfs_read" in frames
    }
    assert callers and all(name.endswith("ret_fast_syscall") for name in callers), callers


@pytest.mark.parametrize("board", BOARDS[:2])
def test_the_copy_grows_for_a_deep_stack(board):
    stacks = folded(boot(board)["deep"].ok().stdout)
    assert share(stacks, r"^[^[].*;main;(deep;){100}spin") > 0.8, stacks


@pytest.mark.slow
def test_aarch64_goes_on_by_frame_pointers_from_a_frame_that_no_copy_holds():
    stacks = folded(boot("a53")["huge"].ok().stdout)
    assert share(stacks, r"^([^[].*;)?main;above_huge;huge;spin") > 0.9, stacks
