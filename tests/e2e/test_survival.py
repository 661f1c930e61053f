"""Kills, races, planted files and limits."""

import os
import random
import re
import resource
import signal
import time
import zlib

import pytest
from support.builds import build_seam
from support.opbox import NOBODY, finding_codes, wait_until

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def busy(box):
    return box.spawn(box.workload("deep"), 3600, "paths").pid


def dumped(box):
    return int(box.run("dump").stderr.splitlines()[-1].split()[1])


def check_after_kill(box, at_least):
    wait_until(lambda: box.run("status", status=None).returncode == 3)
    report = box.report()
    assert report["samples"] >= at_least
    assert len(list(box.session.iterdir())) <= 5, "drafts pile up"
    return report


@pytest.mark.parametrize("kills", [pytest.param(8), pytest.param(200, marks=pytest.mark.long)])
def test_kills_at_random_moments(opbox, kills):
    chance, pid, covered = random.Random(1), busy(opbox), 0
    flags = "-g -F 10000 --flush 2ms --max-memory 256K --append -p".split()
    for _ in range(kills):
        opbox.run("start", *flags, pid)
        collector = opbox.json("status")["pid"]
        time.sleep(chance.uniform(0, 0.1))
        covered += dumped(opbox)
        if chance.random() < 0.5:  # so that the kill may land in the last compaction
            os.kill(collector, signal.SIGTERM)
        time.sleep(chance.expovariate(100))
        try:
            os.kill(collector, signal.SIGKILL)
        except ProcessLookupError:
            pass
        report = check_after_kill(opbox, covered)
        covered = report["samples"]
    assert "unclean-stop" in finding_codes(report) and report["verdict"] != "good"


@pytest.mark.slow
def test_a_kill_at_each_step_of_a_compaction(opbox, config):
    dying, pid = opbox.copy(build_seam("sudden_death", config), "bin/dying"), busy(opbox)
    for step in range(1, 100):
        flags = f"start -g -F 4000 --flush 1h -p {pid}".split()
        opbox.execute(dying, *flags, env={"DIE_AT_STEP": step})
        wait_until(lambda: opbox.json("status")["samples"] > 50)
        covered = dumped(opbox)
        stop = opbox.run("stop", status=None)
        check_after_kill(opbox, covered)
        if not stop.returncode:
            break
        assert "without answering" in stop.stderr
    assert 4 < step < 99


@pytest.mark.parametrize("rounds", [pytest.param(6), pytest.param(150, marks=pytest.mark.long)])
def test_commands_race_from_many_shells(opbox, rounds):
    chance, pid = random.Random(2), busy(opbox)
    opbox.run("record", "--", "true")
    commands = [f"start -g -p {pid}", "dump", "status", "stop", "report --format json"]
    shells = []
    for _ in range(6):
        lines = [f"{opbox.binary} {chance.choice(commands)}; echo status=$?" for _ in range(rounds)]
        shells.append(opbox.spawn("sh", "-c", f"exec >log{len(shells)} 2>&1\n" + "\n".join(lines)))
    for shell in shells:
        shell.wait(600)
    text = "".join(path.read_text() for path in opbox.dir.glob("log*"))
    errors = {line for line in text.splitlines() if line.startswith("opbox ")}
    assert all("collector is running" in line for line in errors), errors
    assert text.count("status=") == 6 * rounds
    assert set(re.findall(r"status=(\d+)", text)) <= {"0", "1", "3"}
    assert "unclean-stop" not in text and "file-damaged" not in text
    opbox.run("stop", status=None)
    opbox.run("status", status=3)


def test_a_stale_pid_is_never_signalled(opbox):
    bystander = opbox.spawn("sleep", 600)
    opbox.run("record", "--", "true")
    (opbox.session / "lock").write_text(f"{bystander.pid}\n")
    for applet in "dump", "stop":
        opbox.run(applet, status=1)
    opbox.run("status", status=3)
    assert bystander.poll() is None


def plant(path, how, victim):
    if how == "symlink":
        path.symlink_to(victim)
    elif how == "hard link":
        return os.link(victim, path)
    elif how == "fifo":
        os.mkfifo(path)
    else:
        path.write_text("version=1\n")
    os.lchown(path, NOBODY, NOBODY)


@needs_root
@pytest.mark.parametrize("how", ["symlink", "hard link", "fifo", "file"])
@pytest.mark.parametrize("name", ["lock", "control", "settings", "current.opbox"])
def test_planted_session_files_are_refused(opbox, name, how):
    victim = opbox.dir / "victim"
    victim.write_text("version=1\n")
    opbox.session.mkdir()
    plant(opbox.session / name, how, victim)
    assert name in opbox.run("start", "--append", "-p", os.getpid(), status=1).stderr
    if name == "current.opbox":
        assert name in opbox.run("report", status=1).stderr
    assert victim.read_text() == "version=1\n"


@needs_root
def test_planted_paths_are_not_followed(opbox):
    victim, target = opbox.dir / "victim", opbox.dir / "target"
    victim.write_text("kept")
    target.mkdir()
    plant(opbox.dir / "file", "symlink", victim)
    plant(opbox.dir / "dir", "symlink", target)
    plant(opbox.dir / "pipe", "fifo", None)
    for flags in "-o file", "-o dir/p", "-o pipe", "--session-dir dir/", "--session-dir dir/s":
        assert "another user" in opbox.run("record", *flags.split(), "true", status=1).stderr
    plant(opbox.dir / "p.draft~", "symlink", victim)
    opbox.run("record", "-o", "p", "true")
    for name in "file", "dir/out":
        assert "another user" in opbox.run("report", "p", "-o", name, status=1).stderr
    assert victim.read_text() == "kept" and not list(target.iterdir())

    os.chown(target, NOBODY, NOBODY)
    assert "belongs to" in opbox.run("record", "--session-dir", target, "true", status=1).stderr
    assert not list(target.iterdir())


def test_a_profile_is_for_its_owner_alone(opbox):
    (opbox.dir / "p").touch(0o666)
    opbox.run("record", "-o", "p", "true", umask=0)
    assert (opbox.dir / "p").stat().st_mode & 0o777 == 0o600


def under_caps():
    resource.setrlimit(resource.RLIMIT_AS, (32 << 20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))


def profile_of(*chunks):
    data, crc = b"\x89opbox\n\x01\xfe", 0
    for kind, payload in (1, b"\0"), (3, bytes(6)), *chunks:
        chunk = bytes([kind]) + len(payload).to_bytes(3, "little") + payload
        crc = zlib.crc32(chunk, crc)
        data += chunk + crc.to_bytes(4, "little")
    return data


def test_limits_are_refused_under_caps(opbox):
    def report(status=1):
        return opbox.run("report", "-i", path, status=status, preexec_fn=under_caps)

    path = opbox.dir / "p"
    path.write_bytes(profile_of((17, bytes(6)), (19, bytes(2)), (20, b"\0\0" + b"\3" * 1000000)))
    assert "1024 frames" in report().stderr
    path.write_bytes(profile_of((16, b"n" * 1000000 + b"\0"), (7, b"\0")))
    assert "file-damaged" not in report(0).stdout
    path.write_bytes(profile_of() + b"\x10\xff\xff\xff" + bytes(1 << 24))
    assert "file-damaged" in "".join(opbox.popen("report", "-i", path).communicate())
    os.truncate(path, (1 << 30) + 1)
    assert "1 GiB" in report().stderr
    assert "1G" in opbox.run("record", "--max-size", "2G", "true", status=2).stderr
