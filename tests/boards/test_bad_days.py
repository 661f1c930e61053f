"""What only a guest may suffer: a full disk, a stepped clock, reused pids and a power cut."""

import dataclasses
import re

import pytest
from support import lab
from support.builds import check_run
from support.opbox import finding_codes

pytestmark = pytest.mark.slow

BEFORE = """
mkdir /small /disk /fat
split 600 &
busy=$!

mount -t tmpfs -o size=256k none /small
export OPBOX_SESSION_DIR=/small/session
opbox start -g -F 4000 --flush 0.1
cat /dev/zero >/small/filler
for i in $(seq 100); do opbox dump 2>/dev/null || break; ls -R /sys/bus /sys/class >/dev/null; done
step full-dump opbox dump
step full-status opbox status --format json
step full-report opbox report --format json
sleep 0.5
step full-later opbox status --format json
rm /small/filler
step room-stop opbox stop
step room-report opbox report --format json
cat /dev/zero >/small/filler
step full-start opbox start
step kept-report opbox report --format json

export OPBOX_SESSION_DIR=/tmp/clock
mark() { cut -d ' ' -f 1 /proc/uptime >>/out/uptimes; }
mark; opbox start --rotate 1 --keep 100 -p $busy; mark
sleep 0.7; date -s '2037-01-01 00:00'; sleep 0.7; date -s '2001-01-01 00:00'; sleep 2.2
mark; opbox stop; mark
step stepped opbox report --format json $(for f in /tmp/clock/*.opbox; do echo -i $f; done)
ls /tmp/clock >/out/series

export OPBOX_SESSION_DIR=/tmp/pids
opbox start -p $busy
old=$(cat /tmp/pids/lock)
kill -9 $old
while [ -e /proc/$old ]; do sleep 0.05; done
echo $((old - 1)) >/proc/sys/kernel/ns_last_pid
sleep 600 &
step reused test $! = $old
step reused-stop opbox stop
step bystander kill -0 $old
kill -STOP $busy
cp /bin/split /tmp/one; cp /bin/split /tmp/two
opbox start -F 1000
for name in one two; do echo 4999 >/proc/sys/kernel/ns_last_pid; /tmp/$name 0.2 & wait $!; done
opbox stop
step one-pid opbox report --by process --format json
kill -CONT $busy

truncate -s 2M /tmp/fat; mkdosfs /tmp/fat
mount -t vfat -o loop,uid=1000,iocharset=ascii /tmp/fat /fat
export OPBOX_SESSION_DIR=/fat/session
step vfat sh -ec "opbox setup -p $busy; opbox start; sleep 0.3; opbox stop; opbox report"

mount -t ext4 /dev/vda /disk
export OPBOX_SESSION_DIR=/disk/session
opbox record -- split 0.1
step earlier opbox report --format json
opbox setup -g --flush 0.1
opbox start
sleep 0.5
step dump opbox dump
sleep 0.5
"""
AFTER = """
mkdir /disk; mount -t ext4 /dev/vda /disk
export OPBOX_SESSION_DIR=/disk/session
step report opbox report --format json
step previous opbox report --format json -i /disk/session/previous.opbox
step again sh -ec 'opbox start --append; opbox status; opbox stop'
"""
MODULES = "virtio_pci virtio_blk crc32c_generic ext4 loop vfat nls_cp437 nls_ascii".split()
UPTIME_STEP = 0.01


@dataclasses.dataclass(frozen=True)
class GuestWithDisk(lab.Guest):
    """The lab kills QEMU when the script ends, which cuts the power to a mounted disk."""

    disk: str = ""

    def _machine(self):
        return [*super()._machine(), "-drive", f"file={self.disk},if=virtio,format=raw"]


@pytest.fixture(scope="module")
def boots(tmp_path_factory):
    disk = tmp_path_factory.mktemp("disk") / "ext4"
    check_run(["/sbin/mke2fs", "-q", "-t", "ext4", disk, "16M"])
    files = lab.programs("aarch64", "split")
    guest = GuestWithDisk(lab.boards.load("a53"), files, icount=True, modules=MODULES, disk=disk)
    outcomes = [guest.run(script) for script in (BEFORE, AFTER)]
    return [lab.Boot("a53", each.status, each.console.decode(), each.files) for each in outcomes]


def test_a_full_disk_loses_nothing_once_there_is_room(boots):
    board = boots[0]
    assert board["full-dump"].returncode == 1 and "No space left" in board["full-dump"].stderr
    full, later = board["full-status"].json(), board["full-later"].json()
    assert full["answering"] and "disk-full" in finding_codes(full)
    assert "file-damaged" not in finding_codes(board["full-report"].ok().json())
    assert board["room-stop"].ok()
    report = board["room-report"].json()
    assert full["samples"] < later["samples"] <= report["samples"]
    assert not {"unclean-stop", "file-damaged"} & finding_codes(report)


def test_a_start_on_a_full_disk_keeps_the_profile(boots):
    board = boots[0]
    assert board["full-start"].returncode == 1 and "No space left" in board["full-start"].stderr
    assert board["kept-report"].json()["samples"] == board["room-report"].json()["samples"]


def test_steps_of_the_wall_clock_change_no_duration(boots):
    # Beside the busy process, start and stop can each wait a second for the guest's one CPU.
    starting, started, stopping, stopped = map(float, boots[0].text("uptimes").split())
    seconds = boots[0]["stepped"].json()["seconds"]
    assert stopping - started - UPTIME_STEP <= seconds <= stopped - starting + UPTIME_STEP
    assert 2 <= boots[0].text("series").count("series-") <= seconds + 1


def test_a_reused_pid_is_not_taken_for_its_last_owner(boots):
    board = boots[0]
    assert board["reused"].ok() and board["bystander"].ok()
    assert "no collector is running" in board["reused-stop"].stderr
    rows = {row["process"]: row for row in board["one-pid"].json()["rows"]}
    assert rows["one"]["pid"] == rows["two"]["pid"] == 5000
    assert rows["one"]["samples"] == pytest.approx(rows["two"]["samples"], rel=0.3)


def test_a_session_works_on_a_file_system_without_owners(boots):
    assert "large" in boots[0]["vfat"].ok().stdout


def test_a_power_cut_keeps_all_that_was_dumped(boots):
    before, after = boots
    report = after["report"].ok().json()
    assert report["samples"] >= int(re.search(r"(\d+) samples,", before["dump"].ok().stderr)[1]) > 0
    assert "unclean-stop" in finding_codes(report) and report["verdict"] != "good"
    assert after["previous"].json()["samples"] == before["earlier"].json()["samples"]
    assert "--stacks" in after["again"].ok().stdout
