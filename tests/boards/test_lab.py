"""scripts/lab itself."""

import random
import subprocess

import pytest
from support.builds import ROOT

pytestmark = pytest.mark.slow


def lab(*arguments):
    command = [ROOT / "scripts/lab", "--binary", "none", *arguments]
    return subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=900)


def test_files_output_and_status_cross_unchanged(tmp_path):
    data = b"\x01lab end 0 0\n\r\n" + random.Random(1).randbytes(20000)
    (tmp_path / "in").write_bytes(data)
    script = r"cp /data '/out/a b'; printf 'x\001\r\n'; as-user id -u; nproc; exit 7"
    done = lab("-f", f"{tmp_path}/in:/data", "-o", tmp_path, "--cpus", "3", "a15", script)
    assert (done.returncode, done.stdout) == (7, b"x\x01\r\n1000\n3\n")
    assert (tmp_path / "a b").read_bytes() == data


def test_a_command_that_never_ends_times_out():
    done = lab("--timeout", "1", "a15", "sleep", "1000")
    assert done.returncode == 125
    assert b"no end after 1 s" in done.stderr


def test_an_unknown_board_lists_the_boards():
    done = lab("a54", "true")
    assert done.returncode == 125
    assert b"a53-badirq" in done.stderr
