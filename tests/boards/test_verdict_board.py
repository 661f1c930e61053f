"""The smallest config's verdict, on a PMU that a real kernel drives."""

import pytest
from support import lab
from support.health import PROFILE, finding
from support.opbox import shares

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def board():
    script = f"""{PROFILE}
    # The PMU's interrupt, in the GIC's registers that clear and set its enable bit.
    mask="devmem 0x08000180 32 0x00800000"
    unmask="devmem 0x08000100 32 0x00800000"

    profile healthy --strict -- split 0.6
    profile dies -- sh -c "split 0.3; $mask; split 0.3"
    $unmask
    profile strict --strict -- sh -c "split 0.55; $mask; split 0.05"
    $unmask
    step brief opbox record -o /out/brief.opbox -- brief thread 1000 3000 100
    step brief.report opbox report -i /out/brief.opbox --by thread --format json
    """
    files = lab.programs("armv7", "split", "brief", config="tiny")
    return lab.boot("a15", script, files, icount=True, append="iomem=relaxed")


def test_a_healthy_run_passes_strict(board):
    board["healthy"].ok()
    assert board["healthy.report"].json()["verdict"] == "good"


def test_a_pmu_that_dies_after_the_last_check(board):
    board["dies"].ok()
    assert finding(board["dies.report"].json(), "no-interrupt")["severity"] == "warning"
    assert board["strict"].returncode == 1 and "no-interrupt" in board["strict"].stderr


def test_brief_threads_get_their_share_of_cycles(board):
    report, truth = board["brief.report"].json(), board["brief"].ok().json()["children"]
    assert report["event"] == "cycles"
    # Each thread reads its clock before it exits.
    assert truth - 2 < 100 - shares(report, "thread")["brief"] < truth + 5
    assert "Interrupts" not in board["brief"].stderr
