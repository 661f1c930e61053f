"""Every board, healthy or broken, gives a right profile and says what is wrong with it."""

import pytest
from support import lab
from support.builds import build_workload
from support.health import (
    KEEP_RATE,
    NEVER_THROTTLE,
    PROFILE,
    alarms,
    check_profile,
    check_split,
    finding,
)
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.slow

# What a plain recording finds; None where the PMU is healthy.
FAULTS = {
    "a53": None,
    "a53-mixed": None,
    "a15": None,
    "a7": None,
    "a15-as-a9": None,
    "a53-badirq": "no-interrupt",
    "a53-noirq": "no-interrupt",
    "a53-nopmu": "no-pmu",
    "a53-cpu0only": "no-pmu",
    "a9": "counter-stalled",
    "a8": "counter-stalled",
    "arm1176": "no-interrupt",
    "x86_64": "no-pmu",
    "mipsel": "no-pmu",
    "riscv64": "no-interrupt",
}
COUNTS_CYCLES = {"a53-badirq", "a53-noirq", "riscv64"} | {b for b in FAULTS if not FAULTS[b]}

# The workload runs on the last CPU, which is the one that a half-covered board misses.
SCRIPT = f"""{PROFILE}
{NEVER_THROTTLE}
pin="taskset -c $(($(nproc) - 1))"
step doctor opbox doctor --format json
[ "$(nproc)" = 1 ] || rate="{KEEP_RATE}"
profile plain $rate -- $pin split 1.5
step strict opbox record --strict -o /tmp/strict -- true
step misses opbox record -e cache-misses -o /tmp/misses -- true
step count $pin opbox count -e cycles --format json -o /out/count.json -- split 0.1
profile system -a {KEEP_RATE} -- $pin dd if=/proc/kallsyms of=/dev/null bs=4k count=500
"""


@pytest.fixture(scope="module", params=FAULTS)
def board(request):
    # With -icount, a busy host cannot steal time from the guest's workload.
    arch = lab.arch(request.param)
    cpus = 2 if arch == "aarch64" else 1  # the 32-bit kernel hangs under it with two
    return lab.boot(request.param, SCRIPT, lab.programs(arch, "split"), icount=True, cpus=cpus)


def test_a_plain_recording_is_right_and_names_the_fault(board):
    fault = FAULTS[board.board]
    report = check_profile(board, "plain")
    assert report["event"] == ("cpu-clock" if fault else "cycles")
    if fault:
        assert finding(report, fault)["advice"]
        assert fault in board["plain"].stderr
    else:
        assert not alarms(report)
        assert "no-pmu" not in finding_codes(report)


def test_the_host_reads_the_same_profile(board, opbox):
    opbox.copy(build_workload("split", lab.arch(board.board)), "sysroot/bin/split")
    report = opbox.report("-i", board.save("plain.opbox", opbox.dir), "--symfs", "sysroot")
    check_split(report, board["plain"].json())
    assert report["samples"] == board["plain.report"].json()["samples"]


def test_strict_fails_with_the_code(board):
    fault = FAULTS[board.board]
    assert board["strict"].returncode == (1 if fault else 0)
    assert not fault or f"{fault}: " in board["strict"].stderr


def test_time_never_stands_in_for_cache_misses(board):
    fault = FAULTS[board.board]
    assert "cpu-clock" not in board["misses"].stderr
    if fault:
        assert board["misses"].returncode == 1
        assert f"{fault}: " in board["misses"].stderr


def test_count_gives_null_for_a_counter_that_cannot_be_trusted(board):
    (cycles,) = board.json("count.json")["events"]
    if board.board in COUNTS_CYCLES:
        assert cycles["value"] > 10**7
    else:
        assert cycles["value"] is None


def test_doctor_agrees(board):
    fault = FAULTS[board.board]
    checkup = board["doctor"].ok().json()
    assert checkup["event"] == board["plain.report"].json()["event"]
    assert checkup["kernel_symbols"]
    assert not fault or fault in finding_codes(checkup)
    last = checkup["pmus"][-1]
    assert bool(last["counts"]) == (board.board in COUNTS_CYCLES)
    assert bool(last["interrupts"]) == (fault is None)
    assert bool(last["usable_counters"]) == (board.board in COUNTS_CYCLES)


def test_the_whole_system_has_kernel_names_here_and_on_the_host(board, opbox):
    here = board["system.report"].ok().json()
    there = opbox.report("-i", board.save("system.opbox", opbox.dir))
    # Listing symbols is mostly printf, whose parser every kernel keeps as a function.
    assert shares(here)["format_decode"] > 1
    assert shares(there)["format_decode"] == shares(here)["format_decode"]
    assert shares(here, "image")["[kernel]"] > 50
