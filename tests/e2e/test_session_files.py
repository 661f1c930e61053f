"""A session harms no file that is not its own, and drops history only as it was asked to."""

import fcntl
import os
import shutil
import sys

import pytest
from support.opbox import wait_until

FOREIGN = [
    ("control", "Source: kettle\n"),
    ("control", "Repository: kettle\n"),
    ("control", ""),
    ("lock", "held by the nightly build\n"),
    ("lock", "412\n"),
    ("lock", ""),
    ("current.opbox", "notes\n"),
    ("previous.opbox", "notes\n"),
]


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def plant(box, name, text):
    path = box.dir / "debian" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o644)
    return path


@pytest.mark.parametrize("name, text", FOREIGN)
def test_a_collector_takes_over_no_file(opbox, name, text):
    directory = plant(opbox, name, text).parent
    before = contents(directory)
    for applet, *words in ["record", "--", "true"], ["start", "-p", os.getpid()], ["setup"]:
        message = opbox.run(applet, "--session-dir", "debian", *words, status=1).stderr
        assert f"debian/{name} is not opbox's" in message
    assert contents(directory) == before


def test_the_holder_of_another_programs_lock_is_not_signalled(opbox):
    lock = plant(opbox, "lock", "")
    hold = f"import fcntl; fcntl.lockf(f := open('{lock}', 'w'), {fcntl.LOCK_EX}); print(); input()"
    holder = opbox.spawn(sys.executable, "-uc", hold, stdin=-1)
    holder.stdout.readline()
    for applet in "status", "dump", "stop":
        assert "not opbox's" in opbox.run(applet, "--session-dir", "debian", status=1).stderr
    assert holder.poll() is None and list(contents(lock.parent)) == ["lock"]


@pytest.mark.parametrize("text", ["colour=red\n", "# theirs\n", "version=1.2\n", "\0\1"])
@pytest.mark.parametrize("flags", [[], ["--reset"]])
def test_setup_takes_over_no_file(opbox, flags, text):
    path = plant(opbox, "settings", text)
    words = "setup", *flags, "--session-dir", "debian", "-p", os.getpid()
    assert "debian/settings" in opbox.run(*words, status=1).stderr
    assert contents(path.parent) == {"settings": text.encode()}


def test_reset_sets_aside_what_it_cannot_read_in_the_standing_session(opbox):
    opbox.session.mkdir()
    (opbox.session / "settings").write_text("colour=red\n")
    opbox.run("setup", "--reset", "-p", os.getpid())
    assert (opbox.session / "settings.before-opbox").read_text() == "colour=red\n"


def test_a_session_may_share_its_directory(opbox):
    rules = plant(opbox, "rules", "all:\n")
    for _ in range(2):
        opbox.run("setup", "--session-dir", "debian", "-F", 500, "-p", os.getpid())
        opbox.run("record", "--session-dir", "debian", "--", "true")
    assert rules.read_text() == "all:\n"


def test_a_copied_session_of_the_first_release_is_taken_up(opbox):
    """Its collector was killed, and the copy has lost the files' modes."""
    opbox.run("record", "-o", "p", "--", "true")
    plant(opbox, "lock", "412\n")
    plant(opbox, "settings", "version=1\nfreq=500\n")
    plant(opbox, "control", "").write_bytes((0x6F700788).to_bytes(4, sys.byteorder) + bytes(7000))
    shutil.copyfile(opbox.dir / "p", opbox.dir / "debian/current.opbox")
    opbox.run("setup", "--session-dir", "debian", "-p", os.getpid())
    opbox.run("start", "--session-dir", "debian")
    assert "-F 500" in opbox.json("status", "--session-dir", "debian")["settings"]


@pytest.mark.needs("APPLET_OPCONTROL")
def test_opcontrol_keeps_the_log_that_it_finds(opbox):
    log = plant(opbox, "samples/oprofiled.log", "oprofiled started Tue Mar  1\n")
    opbox.run("opcontrol", "--session-dir=debian", "--start-daemon")
    opbox.run("opcontrol", "--shutdown")
    assert log.read_text() == "oprofiled started Tue Mar  1\n"


def series(box):
    return sorted(int(path.stem[7:]) for path in box.session.glob("series-*.opbox"))


def add_history(box, count):
    first = max(series(box), default=0) + 1
    for number in range(first, first + count):
        shutil.copy(box.session / "current.opbox", box.session / f"series-{number:06}.opbox")


def run_series(box, *flags):
    box.run("start", "--rotate", "1h", *flags, "-p", os.getpid())
    box.run("stop")


@pytest.mark.needs("FEATURE_ROTATE")
def test_a_later_start_keeps_as_much_as_was_asked_for_before(opbox):
    run_series(opbox, "--keep", 50)
    add_history(opbox, 48)
    for expected in range(1, 50), range(1, 51), range(2, 52):
        run_series(opbox)
        assert series(opbox) == list(expected)
    run_series(opbox, "--keep", 3)
    assert series(opbox) == [50, 51, 52]


@pytest.mark.needs("FEATURE_ROTATE")
def test_a_series_of_unknown_origin_is_not_cut_down(opbox):
    opbox.run("record", "--", "true")
    add_history(opbox, 48)
    run_series(opbox)
    assert series(opbox) == list(range(1, 50))
    opbox.run("start", "--rotate", 1, "-p", os.getpid())
    wait_until(lambda: series(opbox)[-1] > 50)
    opbox.run("stop")
    assert len(series(opbox)) == 49


@pytest.mark.needs("FEATURE_ROTATE")
def test_without_keep_a_series_stays_bounded_over_restarts(opbox):
    run_series(opbox)
    add_history(opbox, 24)
    run_series(opbox)
    assert series(opbox) == list(range(2, 26))
