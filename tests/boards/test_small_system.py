"""64 MiB of memory, a read-only root that holds only programs, and a vfat card."""

import json

import pytest
from support import lab
from support.health import check_profile, check_split

pytestmark = pytest.mark.slow

SCRIPT = """
mkdir -p /small/bin /small/proc /small/card
cp /bin/opbox /bin/split /small/bin
mount --bind /small /small
mount -o remount,bind,ro /small
dd if=/dev/zero of=/card.img bs=1M count=2
mkdosfs /card.img
mount -t vfat -o loop /card.img /small/card
opbox="env -i chroot /small /bin/opbox"
session="--session-dir /card/opbox"

step no-proc $opbox record -o /card/p -- /bin/split 0.1
step no-proc.doctor $opbox doctor
mount -t proc proc /small/proc
step nowhere $opbox record -- /bin/split 0.1
step nowhere.doctor $opbox doctor --format json

step stream $opbox record -o - -- /bin/split 1.2
step card $opbox record $session -g -- /bin/split 1.2
step card.report $opbox report $session --format json

step setup $opbox setup $session -a
step start $opbox start $session
step background chroot /small /bin/split 1.2
step dump $opbox dump $session
step status $opbox status $session --format json
step stop $opbox stop $session
step background.report $opbox report $session --format json
"""


@pytest.fixture(scope="module", params=["tiny", "full"])
def config(request):
    return request.param


@pytest.fixture(scope="module")
def board(config):
    files = lab.programs("armv7", "split", config=config)
    modules = ["loop", "vfat", "nls_cp437", "nls_ascii"]
    return lab.boot("a15", SCRIPT, files, memory=64, icount=True, modules=modules)


def test_without_proc_it_says_so(board, config):
    assert board["no-proc"].returncode == 1
    assert "mount -t proc" in board["no-proc"].stderr
    assert config == "tiny" or "mount -t proc" in board["no-proc.doctor"].stdout


def test_with_nowhere_to_write_it_says_what_to_give(board, config):
    assert board["nowhere"].returncode == 1
    assert "--session-dir" in board["nowhere"].stderr
    if config != "tiny":
        checkup = board["nowhere.doctor"].ok().json()
        assert (checkup["event"], checkup["session"]) == ("cycles", None)
        assert checkup["pmus"][0]["interrupts"]


def test_a_stream_needs_nowhere_to_write(board, opbox):
    board["stream"].ok()
    opbox.copy(lab.programs("armv7", "split")["split"], "sysroot/bin/split")
    report = opbox.report("-i", board.save("stream.stdout", opbox.dir), "--symfs", "sysroot")
    (truth,) = [line for line in board["stream"].stderr.splitlines() if line.startswith("{")]
    check_split(report, json.loads(truth))


def test_record_with_a_session_on_vfat_and_no_sys(board):
    assert check_profile(board, "card")["event"] == "cycles"


def test_the_background_collector_there(board):
    for step in "setup", "start", "dump", "stop":
        board[step].ok()
    assert board["status"].json()["running"]
    check_profile(board, "background", among_others=True)
