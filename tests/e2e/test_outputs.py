"""What -o must never cost: programs, profiles, earlier archives and other users' secrets."""

import os
import shutil
import stat
from pathlib import Path

import pytest
from support.configs import needing
from support.opbox import NOBODY

PRECIOUS = {
    "script": (b"#!/bin/sh\ntrue\n", 0o755),
    "script run by sh": (b"#!/bin/sh\ntrue\n", 0o644),
    "script without #!": (b"true\n", 0o744),
    "library": (b"\x7fELF\2\1\1", 0o644),
    "perf.data": (b"PERFILE2h\0\0\0", 0o600),
}
WRITERS = [
    ("tiny", "count -o {} -- true"),
    ("tiny", "report -i p -o {}"),
    ("full", "report -i p --format json -o {}"),
    ("full", "ocount -f {} -e CPU_CLOCK true"),
]


def record(opbox, name="p", place="spin"):
    program = opbox.copy(shutil.which("sh"), place)
    loop = "i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done"
    opbox.run("record", "-o", name, "--", program, "-c", loop)
    return program


def contents(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def plant_link(opbox, name, target):
    if not opbox.is_root:
        pytest.skip("only root can make another user's link")
    (opbox.dir / name).symlink_to(target)
    os.lchown(opbox.dir / name, NOBODY, NOBODY)


@pytest.mark.parametrize("config, command", WRITERS)
def test_no_output_replaces_a_program_or_a_profile(make_opbox, config, command):
    opbox = make_opbox(config=config)
    record(opbox)
    file = opbox.dir / "file"
    (opbox.dir / "link").symlink_to("file")
    for content, mode in [*PRECIOUS.values(), ((opbox.dir / "p").read_bytes(), 0o600)]:
        file.write_bytes(content)
        file.chmod(mode)
        for name in ("file", "link"):
            done = opbox.run(*command.format(name).split(), status=None)
            assert done.returncode and "would replace it" in done.stderr
            assert file.read_bytes() == content
    file.write_text("an older and much longer result\n" * 1000)
    opbox.run(*command.format("file").split())
    assert file.read_text() and "older and" not in file.read_text()


def test_counts_outlive_a_command_that_removes_their_file(opbox):
    (opbox.dir / "out").mkdir()
    done = opbox.run("count", "-e", "page-faults", "-o", "out/c", "rm", "-r", "out", status=1)
    assert "page-faults" in done.stderr and "out/c was removed" in done.stderr


@pytest.mark.needs("APPLET_ARCHIVE")
def test_a_second_archive_changes_nothing_of_the_first(opbox):
    record(opbox, "first")
    record(opbox, "second", "other")
    opbox.run("archive", "-i", "first", "-o", "kept")
    before = contents(opbox.dir / "kept")
    done = opbox.run("archive", "-i", "second", "-o", "kept", status=1)
    assert "kept already holds profile" in done.stderr
    assert contents(opbox.dir / "kept") == before


@pytest.mark.needs("APPLET_OPARCHIVE")
def test_a_second_oparchive_changes_nothing_of_the_first(opbox):
    program = opbox.workload("split")
    opbox.run("operf", program, 0.1)
    opbox.run("oparchive", "-o", "kept")
    before = contents(opbox.dir / "kept")
    opbox.run("operf", program, 0.1)
    assert "already holds" in opbox.run("oparchive", "-o", "kept", status=1).stderr
    assert contents(opbox.dir / "kept") == before


@pytest.mark.needs("APPLET_ARCHIVE")
def test_an_archive_replaces_no_program_in_a_tree(opbox):
    theirs = opbox.copy(shutil.which("true"), f"sysroot{record(opbox)}")
    opbox.run("archive", "-i", "p", "-o", "sysroot", status=1)
    assert contents(opbox.dir / "sysroot") == {theirs: Path(shutil.which("true")).read_bytes()}


@pytest.mark.parametrize("applet", [needing("APPLET_ARCHIVE", "archive"), "report"])
@pytest.mark.parametrize("path", ["theirs", "theirs/", "theirs/new", "ours/new", "./ours/../ours"])
def test_root_follows_no_link_of_another_user(opbox, applet, path):
    record(opbox)
    (opbox.dir / "victim").mkdir()
    plant_link(opbox, "theirs", "victim")
    (opbox.dir / "ours").symlink_to(opbox.dir / "theirs")
    assert "another user's link" in opbox.run(applet, "-i", "p", "-o", path, status=1).stderr
    assert not list((opbox.dir / "victim").iterdir())


@pytest.mark.needs("APPLET_ARCHIVE")
def test_own_links_are_followed_but_not_for_ever(opbox):
    record(opbox)
    (opbox.dir / "disk").mkdir()
    (opbox.dir / "near").symlink_to("disk")
    (opbox.dir / "far").symlink_to(opbox.dir / "near")
    (opbox.dir / "loop").symlink_to("loop")
    for applet in ("archive", "report"):
        opbox.run(applet, "-i", "p", "-o", f"far/{applet}")
        opbox.run(applet, "-i", "p", "-o", "loop/x", status=1)
    assert (opbox.dir / "disk/archive/profile").exists() and (opbox.dir / "disk/report").exists()


@pytest.mark.parametrize("closed, mode", [(0o700, 0o700), (0o750, 0o700), (0o711, 0o755)])
@pytest.mark.needs("APPLET_ARCHIVE")
def test_a_copy_is_public_only_if_its_original_is_in_reach(opbox, closed, mode):
    opbox.dir.chmod(0o755)
    if not all(parent.stat().st_mode & stat.S_IXOTH for parent in opbox.dir.parents):
        pytest.skip("the temporary directory is private")
    program = record(opbox, place="home/bin/spin")
    program.parent.chmod(0o755)
    (opbox.dir / "home").chmod(closed)
    opbox.run("archive", "-i", "p", "-o", "kept", umask=0o022)
    assert stat.S_IMODE((opbox.dir / f"kept{program}").stat().st_mode) == mode
