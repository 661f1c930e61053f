"""How a recording ends at its limits and on a full disk, and what status then says."""

import contextlib
import os
import re
import resource
import signal
import time
from pathlib import Path

import pytest
from support.configs import holds
from support.opbox import finding_codes, wait_until


def status(box):
    return box.json("status", status=None)


def await_end(box):
    return wait_until(lambda: not (state := status(box))["running"] and state)


def busy(box):
    return box.spawn(box.workload("deep"), 3600, "paths")


def brood(box):
    """A command whose profile grows for ever, in any config."""
    return str(box.workload("family")), "brood", "500", "100000000"


def summary(text):
    return tuple(map(int, re.search(r"opbox: (\d+) samples.*, (\d+) lost", text).groups()))


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))


@pytest.mark.parametrize("limit", ["--max-size", "ulimit -f"])
def test_a_size_limit_ends_only_the_recording(opbox, limit):
    flags, options = [limit, "16K"], {}
    if limit == "ulimit -f":
        flags, options = [], {"preexec_fn": limit_file_size}
    job = f"{' '.join(brood(opbox))} >&- 2>&- & read line; kill $!; wait; exit 5"
    words = "record", "-F", 5000, "--flush", 0.1, *flags, "--", "sh", "-c", job
    recorder = opbox.popen(*words, stdin=-1, **options)
    assert any("runs on" in line for line in recorder.stderr)
    assert await_end(opbox)["ended_by"] == "size-limit"
    said = recorder.communicate("\n", 30)[1]
    report = opbox.report()
    assert recorder.returncode == 5 and "sent" not in said
    assert report["samples"] and summary(said) == (report["samples"], report["lost"])
    assert "disk-full" in finding_codes(report) and "verdict good" not in said


@pytest.mark.parametrize("how", ["target", "duration", "stop", "killed"])
def test_status_says_why_and_when_it_ended(opbox, config, how):
    target, began = busy(opbox), time.time()
    opbox.run("start", "-p", target.pid, *(["--duration", 0.2] if how == "duration" else []))
    if how == "target":
        assert status(opbox)["ended_by"] is None
        target.kill()
    elif how == "stop":
        opbox.run("stop")
    elif how == "killed":
        opbox.run("dump")
        os.kill(status(opbox)["pid"], signal.SIGKILL)
    state = await_end(opbox)
    assert state["ended_by"] == how and began <= state["ended_at"] + 0.001 <= time.time() + 0.002
    when = r"\d+ s ago"
    if holds(config, "FEATURE_STATUS_DATE"):
        when = time.strftime("%Y-%m-%d %H:%M:..", time.gmtime(state["ended_at"]))
    text = opbox.run("status", status=3, env={"TZ": "UTC"}).stdout
    assert re.search(rf"^Ended +{when}: .*{how}", text, re.M)


@pytest.mark.parametrize("ending, words", [("exit 3", "(status 3)"), ("kill $$", "(signal 15)")])
def test_status_says_how_the_command_ended(opbox, ending, words):
    opbox.run("record", "--", "sh", "-c", ending, status=None)
    assert words in opbox.run("status", status=3).stdout


def test_the_summary_names_the_place_where_the_profile_went(opbox):
    (opbox.dir / "build").mkdir()
    words = (
        "record",
        "-o",
        "build/p",
        "--",
        "sh",
        "-c",
        f"{opbox.workload('split')} 0.1; rm -r build",
    )
    said = opbox.run(*words, env={"TMPDIR": opbox.dir}).stderr
    assert opbox.report("-i", said.split("report -i ")[1].strip())["samples"] == summary(said)[0]


def test_dump_writes_a_copy_and_the_collector_goes_on(opbox):
    opbox.run("start", "--flush", "1h", "-p", busy(opbox).pid)
    wait_until(lambda: status(opbox)["samples"] > 20)
    samples, _ = summary(opbox.run("dump", "-o", "a copy").stderr)
    copy = opbox.report("-i", "a copy")
    assert copy["samples"] == samples > 20 and "unclean-stop" not in finding_codes(copy)
    (opbox.dir / "notes").write_text("kept")
    for name in "notes", "-", "absent/p", "/dev/stdout", ".", "x" * 600:
        assert opbox.run("dump", "-o", name, status=None).returncode in (1, 2), name
    opbox.run("dump", "-o", opbox.session / "current.opbox")
    opbox.run("stop")
    assert opbox.report()["samples"] >= samples and (opbox.dir / "notes").read_text() == "kept"


class SmallDisk:
    """A tmpfs in a mount namespace of its own, which holds the session."""

    def __init__(self, box):
        (box.dir / "small").mkdir()
        script = "mount -t tmpfs -o size=512k none small && echo && cat"
        holder = box.spawn("unshare", "-rm", "sh", "-c", script, stdin=-1)
        if not holder.stdout.readline():
            pytest.skip("this user may not make a mount namespace")
        self.path = Path(f"/proc/{holder.pid}/root{box.dir}/small")
        box.env["OPBOX_SESSION_DIR"] = self.path / "session"

    def fill(self):
        with open(self.path / "filler", "wb", 0) as filler, contextlib.suppress(OSError):
            while True:
                filler.write(bytes(4096))

    def free(self):
        (self.path / "filler").unlink()


def outgrow_reserve(box):
    """The room that is set aside for the end of the file would take a few more samples."""
    wait_until(lambda: box.run("dump", status=None).returncode and status(box)["unwritten"] > 3000)


@pytest.fixture
def holding(opbox):
    """A collector whose stop has failed on a full disk; gives the disk and its status."""
    disk = SmallDisk(opbox)
    opbox.run("start", "-F", 5000, "-p", opbox.spawn(*brood(opbox)).pid)
    wait_until(lambda: status(opbox)["samples"])
    opbox.run("dump")
    disk.fill()
    outgrow_reserve(opbox)
    said = opbox.run("stop", status=1).stderr
    assert "No space left" in said and "dump -o" in said and "--discard" in said
    state = status(opbox)
    assert state["holding"] and 0 < state["unwritten"] < state["samples"]
    return disk, state


def test_stop_on_a_full_disk_keeps_the_samples_until_there_is_room(opbox, holding):
    disk, state = holding
    assert "Unwritten" in opbox.run("status").stdout
    opbox.run("stop", status=1)
    disk.free()
    assert await_end(opbox)["samples"] == state["samples"]
    report = opbox.report()
    assert report["samples"] == state["samples"] and "unclean-stop" not in finding_codes(report)


def test_a_collector_that_holds_samples_leaves_the_cpu_alone(holding):
    def used_ticks():
        fields = Path(f"/proc/{holding[1]['pid']}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    before = used_ticks()
    time.sleep(1)
    assert used_ticks() - before < 10


def test_held_samples_can_be_saved_elsewhere(opbox, holding):
    _, state = holding
    opbox.run("dump", "-o", "elsewhere")
    opbox.run("stop")
    assert opbox.report("-i", "elsewhere")["samples"] == state["samples"]


def test_samples_that_are_given_up_count_as_lost(opbox, holding):
    _, state = holding
    kept, lost = state["samples"] - state["unwritten"], state["lost"] + state["unwritten"]
    assert summary(opbox.run("stop", "--discard").stderr) == (kept, lost)
    for told in status(opbox), opbox.report():
        assert (told["samples"], told["lost"]) == (kept, lost)
        assert "disk-full" in finding_codes(told) and "unclean-stop" not in finding_codes(told)


def test_record_on_a_full_disk_saves_elsewhere(opbox):
    disk = SmallDisk(opbox)
    job = f"{' '.join(brood(opbox))} >&- 2>&- & read line; kill $!; wait"
    words = "record", "-F", 5000, "--", "sh", "-c", job
    recorder = opbox.popen(*words, stdin=-1, env={"TMPDIR": opbox.dir})
    wait_until(lambda: status(opbox)["samples"])
    disk.fill()
    outgrow_reserve(opbox)
    seen = status(opbox)["samples"]
    said = recorder.communicate("\n", 30)[1]
    assert recorder.returncode == 1 and "No space left" in said
    assert opbox.report("-i", said.split("saved as ")[1].strip())["samples"] >= seen
