"""Debug files from Debian's debuginfod, which the test starts and reaches on loopback."""

import itertools
import shutil

import pytest
from support import binaries
from support.opbox import shares, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.needs("FEATURE_DEBUGINFOD")]
URL = "http://127.0.0.1:8002"


def serve(opbox, directory, binary):
    """Gives the words that run a program in the server's network, which has only loopback."""
    start = 'ip link set lo up && echo && exec debuginfod -d :memory: -F "$0" >/dev/null 2>&1'
    server = opbox.spawn("unshare", "--map-root-user", "--net", "sh", "-c", start, directory)
    assert server.stdout.readline(), server.stderr.read()
    beside = ["nsenter", "-t", server.pid, "--user", "--net", "--preserve-credentials"]
    caches = (opbox.dir / f"cache{i}" for i in itertools.count())  # they keep failures too

    def is_served():
        env = {"DEBUGINFOD_URLS": URL, "DEBUGINFOD_CACHE_PATH": next(caches)}
        find = [*beside, "debuginfod-find", "debuginfo", binary]
        return opbox.execute(*find, env=env, status=None).returncode == 0

    wait_until(is_served)
    return beside


def test_names_and_lines_come_from_the_server_only_when_it_is_named(opbox):
    full, served = binaries.program("-Wl,--build-id"), opbox.dir / "served"
    stripped = binaries.split_debug(full, opbox.dir / "app", served / "app.debug")
    opbox.run("record", "--", stripped)
    opbox.command = [*serve(opbox, served, stripped), *opbox.command]
    env = {"DEBUGINFOD_URLS": URL}
    assert "hot" not in shares(opbox.report())
    assert "hot" in shares(opbox.report(env=env))
    assert "mix" in shares(opbox.report("--inline", env=env))
    stripped.unlink()
    assert "mix" in shares(opbox.report("--inline", env=env))


def test_what_is_not_needed_is_not_asked_for_and_another_build_is_refused(opbox):
    other = shutil.copy(binaries.program("-Wl,--build-id -DHOT=wrong"), opbox.dir / "other")
    finder, asked = opbox.dir / "tools/debuginfod-find", opbox.dir / "asked"
    finder.parent.mkdir()
    finder.write_text(f'#!/bin/sh\necho "$2" >>{asked}\necho {other}\n')
    finder.chmod(0o755)
    env = {"DEBUGINFOD_URLS": "file:///nowhere", "PATH": finder.parent}
    build_id, app = "0123456789abcdef", opbox.dir / "app"
    binaries.objcopy("--strip-debug", binaries.program(f"-Wl,--build-id=0x{build_id}"), app)
    opbox.run("record", "--", app)
    asked.write_text("")
    assert "hot" in shares(opbox.report(env=env))
    assert build_id not in asked.read_text()
    assert not {"wrong", "mix"} & set(shares(opbox.report("--inline", env=env)))
    assert build_id in asked.read_text()
    finder.unlink()
    assert "hot" in shares(opbox.report("--inline", env=env))
