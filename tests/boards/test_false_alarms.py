"""A healthy device is never said to have a broken PMU or clock, whatever its load."""

import pytest
from support import lab
from support.health import NEVER_THROTTLE, PROFILE, alarms

LOADS = {
    "idle": "sleep 2.2",
    "bursty": "lockstep 50000 2.2 sleep",
    "overloaded": "for i in 1 2 3 4 5 6 7 8; do split 0.3 & done; wait",
    "forking": "for i in $(seq 40); do split 0.05; done",
    "in-kernel": "timeout 2 dd if=/dev/zero of=/dev/null bs=1M; true",
}
BOARD_WAYS = ["", "-a", "-e cycles:u", "-a -e cpu-clock", "-F 250"]
HOST_WAYS = ["", "-e cpu-clock", "-F 250", "-g", "-F 4000"]


def check_board(name, ways, cpus):
    # Busy CPUs take turns under -icount, so interrupts do come late: perf too lacks 6 to 11%.
    loads = [load for load in LOADS if cpus == 1 or load != "overloaded"]
    runs = [(load, way) for load in loads for way in ways]
    script = PROFILE + (NEVER_THROTTLE + "\n" if cpus > 1 else "")
    script += "".join(
        f"profile {i} {way} -- sh /bin/{load}\n" for i, (load, way) in enumerate(runs)
    )
    files = lab.programs(lab.arch(name), "split", "lockstep") | LOADS
    board = lab.boot(name, script, files, icount=True, cpus=cpus, timeout=1800)
    for i in range(len(runs)):
        board[str(i)].ok()
    raised = {run: alarms(board[f"{i}.report"].json()) for i, run in enumerate(runs)}
    assert not {run: found for run, found in raised.items() if found}


@pytest.mark.slow
def test_ten_runs():
    check_board("a53", BOARD_WAYS[:2], cpus=1)


@pytest.mark.long
@pytest.mark.parametrize("name, cpus", [("a53", 1), ("a15", 1), ("a53-mixed", 2)])
def test_twenty_five_runs_on_each_board(name, cpus):
    check_board(name, BOARD_WAYS, cpus)


@pytest.mark.long
@pytest.mark.parametrize("way", HOST_WAYS)
@pytest.mark.parametrize("load", LOADS)
def test_twenty_five_runs_here(opbox, load, way):
    opbox.workload("split")
    opbox.workload("lockstep")
    opbox.run("record", *way.split(), "--", "sh", "-c", f"PATH=.:$PATH; {LOADS[load]}")
    assert not alarms(opbox.report())
