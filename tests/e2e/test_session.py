"""setup, start, dump, status and stop."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support.builds import ROOT
from support.configs import needing
from support.opbox import finding_codes, shares, wait_until


def spin(box):
    return box.spawn(box.workload("split"), 600).pid


def status(box, *arguments, **options):
    return box.json("status", *arguments, status=None, **options)


def await_samples(box, count):
    return wait_until(lambda: (state := status(box))["samples"] >= count and state)


def has_ended(pid):
    try:
        return ") Z" in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


def saved(box):
    return status(box)["saved_settings"]


def test_ten_rounds_are_alike(any_opbox):
    box, pid = any_opbox, spin(any_opbox)
    for _ in range(10):
        box.run("setup", "-F", 4000, "-p", pid)
        # Without its target, start would sample the whole machine.
        assert f"pid={pid}\n" in (box.session / "settings").read_text()
        began = time.monotonic()
        box.run("start")
        seen = await_samples(box, 400)
        box.run("dump")
        live = box.report()
        box.run("stop")
        report = box.report()
        assert seen["running"] and seen["samples"] <= live["samples"] <= report["samples"]
        assert report["seconds"] < time.monotonic() - began
        assert report["rows"][0]["symbol"] == "large"
        assert not {"unclean-stop", "file-damaged"} & (finding_codes(live) | finding_codes(report))
        assert box.json("status", status=3)["samples"] == report["samples"]


def test_without_a_collector(opbox):
    for applet in "dump", "stop":
        assert "no collector is running" in opbox.run(applet, status=1).stderr
    assert "not running" in opbox.run("status", status=3).stdout
    assert "opbox record" in opbox.run("report", status=1).stderr
    assert not opbox.session.exists()


def test_a_second_collector_is_refused_and_harms_nothing(opbox):
    pid = spin(opbox)
    opbox.run("start", "-p", pid)
    before = await_samples(opbox, 20)
    for command in ["start", "-p", pid], ["record", "--", "true"]:
        assert f"pid {before['pid']}" in opbox.run(*command, status=1).stderr
    assert await_samples(opbox, before["samples"] + 20)["pid"] == before["pid"]
    opbox.run("stop")


def test_the_collector_holds_nothing_of_its_shell(opbox):
    script = f"exec 7>held; {opbox.binary} start -p {spin(opbox)}; kill -HUP 0"
    opbox.execute("sh", "-c", script, status=-signal.SIGHUP)
    process = Path(f"/proc/{await_samples(opbox, 1)['pid']}")
    held = {os.readlink(fd) for fd in (process / "fd").iterdir() if int(fd.name) in (0, 1, 2, 7)}
    assert str(opbox.dir / "held") not in held and "/dev/null" in held
    assert os.readlink(process / "cwd") == "/"


@pytest.mark.parametrize(
    "arguments, code, cause",
    [
        ("--bogus", 2, "unknown option"),
        ("-e cyclez", 2, "cycles"),
        ("-p 4194999", 1, "no process"),
        ("--max-size huge", 2, "size such as"),
        needing("FEATURE_ROTATE", "--keep 3", 2, "--rotate"),
        needing("!FEATURE_ROTATE", "--keep 3", 1, "--rotate"),
    ],
)
def test_bad_input_changes_nothing(opbox, arguments, code, cause):
    opbox.run("setup", "-F", 700, "-p", os.getpid())
    opbox.run("record", "--", "true")
    files = [opbox.session / "current.opbox", opbox.session / "settings"]
    before = [path.read_bytes() for path in files]
    for applet in "setup", "start":
        message = opbox.run(applet, *arguments.split(), status=code).stderr
        assert cause in message and message.count("\n") == 1
    assert [path.read_bytes() for path in files] == before
    assert not status(opbox)["running"]


def test_kill_9_loses_only_the_last_moments(opbox):
    pid = spin(opbox)
    opbox.run("start", "-p", pid)
    seen = await_samples(opbox, 100)
    wait_until(lambda: status(opbox)["seconds"] > seen["seconds"] + 2.2)
    os.kill(seen["pid"], signal.SIGKILL)
    wait_until(lambda: not status(opbox)["running"])
    report = opbox.report()
    assert report["samples"] >= seen["samples"] and report["verdict"] != "good"
    assert "unclean-stop" in finding_codes(report) & finding_codes(status(opbox))
    opbox.run("start", "-p", pid)
    assert opbox.report("-i", opbox.session / "previous.opbox")["samples"] == report["samples"]


def test_append_adds_to_the_last_profile(opbox):
    opbox.run("record", "--", opbox.workload("split"), 0.2)
    first = opbox.report()["samples"]
    opbox.run("start", "--append", "-p", spin(opbox))
    await_samples(opbox, 50)
    second = int(opbox.run("stop").stderr.splitlines()[-1].split()[1])
    report = opbox.report()
    assert report["samples"] == first + second
    assert "unclean-stop" not in finding_codes(report)


def test_a_foreground_recording_is_seen_dumped_and_stopped(opbox):
    record = opbox.popen("record", "--flush", "1h", "-p", spin(opbox))
    seen = await_samples(opbox, 50)
    assert seen["pid"] == record.pid
    opbox.run("dump")
    assert opbox.report()["samples"] >= seen["samples"]
    opbox.run("stop")
    assert record.wait(30) == 0


def test_status_is_live_and_an_unasked_collector_writes_nothing(opbox):
    opbox.run("start", "--flush", "1h", "-p", spin(opbox))
    times = {path: path.stat().st_mtime_ns for path in opbox.session.iterdir()}
    time.sleep(1.3)
    assert times == {path: path.stat().st_mtime_ns for path in opbox.session.iterdir()}
    await_samples(opbox, 100)
    profile = opbox.session / "current.opbox"
    assert profile.stat().st_mtime_ns == times[profile]


@pytest.mark.slow
def test_a_frozen_collector_is_reported_and_can_be_stopped(opbox):
    opbox.run("start", "-p", spin(opbox))
    os.kill(status(opbox)["pid"], signal.SIGSTOP)
    assert "not answering" in opbox.run("status").stdout
    opbox.run("stop")


@pytest.mark.parametrize("gone", [".", "lock"])
def test_a_removed_session_ends_its_collector(opbox, gone):
    pid = spin(opbox)
    opbox.run("start", "-p", pid)
    collector = status(opbox)["pid"]
    opbox.execute("rm", "-r", opbox.session / gone)
    wait_until(lambda: has_ended(collector))
    opbox.run("start", "-p", pid)


@pytest.mark.needs("FEATURE_ROTATE")
def test_a_removed_profile_starts_afresh(opbox):
    opbox.run("start", "-p", spin(opbox))
    await_samples(opbox, 50)
    removed = time.monotonic()
    (opbox.session / "current.opbox").unlink()
    opbox.run("dump")
    assert opbox.report()["seconds"] < time.monotonic() - removed


def test_the_collector_ends_with_its_target(opbox):
    child = opbox.spawn(opbox.workload("split"), 600)
    opbox.run("start", "-p", child.pid)
    await_samples(opbox, 300)
    child.kill()
    wait_until(lambda: not status(opbox)["running"])
    report = opbox.report()
    assert "unclean-stop" not in finding_codes(report) and shares(report)["large"] > 30


def test_a_report_before_the_first_write_points_to_dump(opbox):
    opbox.run("start", "--flush", "1h", "-p", spin(opbox))
    wait_until(lambda: status(opbox)["samples"])
    assert "opbox dump" in opbox.report()["findings"][-1]["advice"]
    opbox.run("dump")
    assert opbox.report()["samples"]


@pytest.mark.needs("FEATURE_SESSION_HINTS")
def test_settings_merge_and_reset(user_opbox):
    box, pid = user_opbox, spin(user_opbox)
    box.run("setup", "-g", "-F", "2k")
    box.run("setup", "-t", pid, "--max-memory", "1.5M")
    assert saved(box) == f"--tid {pid} --freq 2000 --stacks --max-memory 1536K"
    box.run("start", "-p", pid, "-c", 500000)
    assert status(box)["settings"] == f"-p {pid} -c 500000 -g"
    box.run("setup", "--reset", "--wait", "-p", "not yet's here")
    assert saved(box) == '--pid "not yet\'s here" --wait'
    box.run("setup", "--reset", "--wait", "-p", "#1", "-p", " #2 of #3")
    assert saved(box) == "--pid #1 --pid ' #2 of #3' --wait"
    box.run("setup", "--reset")
    assert saved(box) == ""


VERSION_1 = (ROOT / "tests/fuzz/settings/version-1").read_text()
BY_HAND = '\ufeff# mine\r\n\r\n PID = "my server"\r\n--event cpu-clock\r\nFreq\t0.5k\r\nstacks\r\n'
BY_HAND += "Max_Size=2 MiB\r\nstrict\r\nstrict=no\r\nflush=1.5\r\nrotate=1h\r\nkeep=8"


@pytest.mark.parametrize(
    "text",
    [VERSION_1, BY_HAND, VERSION_1.replace("\n", "\t# it's 'so'\n")],
    ids=["version-1", "by-hand", "comments"],
)
@pytest.mark.needs("FEATURE_ROTATE")
def test_settings_files_are_read(opbox, text):
    opbox.session.mkdir()
    (opbox.session / "settings").write_bytes(text.encode())
    assert saved(opbox) == (
        "--pid 'my server' --event cpu-clock --freq 500 --stacks --max-size 2M --flush 1500ms "
        "--rotate 3600s --keep 8"
    )


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"version=2\n", "newer opbox"),
        (b"\nfreq=fast\n", "line 2"),
        (b"event=\n", "line 1: event needs a value"),
        (b"colour=red\n", "'colour' is no setting"),
        ("freq=5".encode("utf-16"), "UTF-8"),
        (b"#" * 20000, "16 KiB"),
    ],
    ids=["newer", "value", "empty", "name", "utf-16", "long"],
)
def test_bad_settings_are_named(opbox, content, cause):
    opbox.session.mkdir()
    (opbox.session / "settings").write_bytes(content)
    assert cause in opbox.run("start", "-p", os.getpid(), status=1).stderr
    opbox.run("setup", "--reset", "-p", os.getpid())


def test_the_usual_place_of_an_ordinary_user(user_opbox):
    box, env = user_opbox, {"OPBOX_SESSION_DIR": None}
    if os.path.exists("/data/local/tmp"):
        pytest.skip("this machine has an earlier place")
    for more, place in ({}, ".local/state/opbox"), ({"HOME": None, "TMPDIR": box.dir}, "opbox-*"):
        box.run("record", "--", "true", env=env | more)
        (session,) = box.dir.glob(place)
        assert session.stat().st_mode & 0o777 == 0o700
        assert {path.stat().st_mode & 0o777 for path in session.iterdir()} == {0o600}
        assert status(box, env=env | more)["session"] == str(session)


@pytest.mark.needs("APPLET_OPERF")
def test_report_names_a_newer_profile_elsewhere(opbox):
    opbox.run("record", "--", "true")
    os.utime(opbox.session / "current.opbox", (1, 1))
    opbox.run("operf", "true")
    assert "oprofile_data/samples/current" in "".join(opbox.popen("report").communicate())
    shutil.rmtree(opbox.session)
    assert "oprofile_data/samples/current" in opbox.run("report", status=1).stderr


@pytest.mark.slow
@pytest.mark.needs("FEATURE_ROTATE")
def test_a_series_keeps_the_latest_profiles(opbox):
    opbox.run("record", "--", "true")
    opbox.run("start", "--rotate", 1, "--keep", 2, "-p", spin(opbox))
    wait_until((opbox.session / "series-000004.opbox").exists)
    opbox.run("stop")
    series = sorted(opbox.session.glob("series-*"))
    assert len(series) == 2 and series[0].name > "series-000002.opbox"
    reports = [opbox.report("-i", path) for path in (*series, opbox.session / "current.opbox")]
    assert all(report["seconds"] > 0.9 and report["samples"] for report in reports[:2])
    assert not any("unclean-stop" in finding_codes(report) for report in reports)
    assert opbox.report("--since", "1h")["samples"] == sum(r["samples"] for r in reports)


@pytest.mark.slow
@pytest.mark.needs("FEATURE_ROTATE")
def test_a_full_profile_rotates_early(opbox):
    busy = opbox.spawn(opbox.workload("deep"), 600, "paths", stdout=subprocess.DEVNULL)
    opbox.run(
        *"start -g -F 4000 --rotate 1h --keep 1 --max-size 16K --flush 0.1 -p".split(), busy.pid
    )
    wait_until(lambda: any(p.name > "series-000002" for p in opbox.session.glob("series-*.opbox")))
    opbox.run("stop")
    sizes = [path.stat().st_size for path in opbox.session.glob("*.opbox*")]
    assert len(sizes) == 2 and max(sizes) <= 16384
