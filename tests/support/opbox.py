"""Runs one opbox binary as one user, in a directory and a session of its own."""

import contextlib
import copy
import functools
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from support.builds import build_opbox, build_workload

NOBODY = 65534
TIMEOUT_SECONDS = 120


class Opbox:
    """`user` is "self", or "ordinary" to run without root even when the tests have it."""

    def __init__(self, binary, user="self", emulator=()):
        self.is_root = os.geteuid() == 0 and user != "ordinary"
        drops_root = os.geteuid() == 0 and not self.is_root
        self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if drops_root else {}
        # Another user may be unable to enter the checkout, so all that it runs is copied here.
        self.dir = Path(tempfile.mkdtemp(prefix="opbox-test-")).resolve()
        self.give(self.dir)
        self.session = self.dir / "session"
        self.binary = self.copy(binary, "bin/opbox")
        self.command = [*emulator, self.binary]
        self.children = []
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": str(self.dir),
            "OPBOX_SESSION_DIR": str(self.session),
            # Apart from the statuses that opbox itself gives.
            "ASAN_OPTIONS": "exitcode=99",
            "UBSAN_OPTIONS": "exitcode=99:print_stacktrace=1",
        }

    @functools.cached_property
    def full(self):
        """The full config in the same directory and session, to read what this one recorded."""
        reader = copy.copy(self)
        reader.binary = self.copy(build_opbox(), "bin/full/opbox")
        reader.command = [reader.binary]
        return reader

    def give(self, path):
        """Makes `path` the user's own."""
        if self.identity:
            os.chown(path, NOBODY, NOBODY)
        return path

    def copy(self, source, name=None):
        target = self.dir / (name or Path(source).name)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.give(target.parent)
        shutil.copy(source, target)
        return self.give(target)

    def workload(self, name, **options):
        """A copy, in self.dir, of what build_workload makes."""
        return self.copy(build_workload(name, **options))

    def link(self, applet):
        """A symlink to the binary, named for an applet."""
        path = self.binary.with_name(applet)
        if not path.is_symlink():
            path.symlink_to("opbox")
        return path

    def spawn(self, *command, env=None, **options):
        """Starts any program as the user, with its output piped. It ends with the test."""
        defaults = {
            "cwd": self.dir,
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "start_new_session": True,
            "text": True,
        }
        options = defaults | self.identity | options
        if options["text"]:
            options.setdefault("errors", "surrogateescape")
        # A value of None removes a variable.
        env = {name: str(v) for name, v in (self.env | (env or {})).items() if v is not None}
        child = subprocess.Popen([str(word) for word in command], env=env, **options)
        self.children.append(child)
        return child

    def execute(self, *command, status=0, input=None, timeout=TIMEOUT_SECONDS, **options):
        """Runs any program as the user, and checks its exit status unless `status` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        child = self.spawn(*command, **options)
        stdout, stderr = child.communicate(input, timeout)
        assert status in (None, child.returncode), (
            f"{shlex.join(child.args)} gave status {child.returncode}, not {status}\n"
            f"{str(stdout)[-2000:]}\n{stderr}"
        )
        return subprocess.CompletedProcess(child.args, child.returncode, stdout, stderr)

    def run(self, *arguments, **options):
        return self.execute(*self.command, *arguments, **options)

    def popen(self, *arguments, **options):
        return self.spawn(*self.command, *arguments, **options)

    def json(self, applet, *arguments, **options):
        return json.loads(self.run(applet, "--format", "json", *arguments, **options).stdout)

    def report(self, *arguments, **options):
        return self.json("report", *arguments, **options)

    def close(self):
        for child in self.children:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)
                child.wait()
        self.kill_collectors()
        shutil.rmtree(self.dir, ignore_errors=True)

    def kill_collectors(self):
        """Ends what still runs one of our private copies of opbox."""
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "exe").readlink().is_relative_to(self.dir / "bin"):
                    os.kill(int(process.name), signal.SIGKILL)


def shares(report, key="symbol"):
    """Percent by name, from a JSON report."""
    total = {}
    for row in report["rows"]:
        total[row[key]] = total.get(row[key], 0) + row["percent"]
    return total


def finding_codes(document):
    return {finding["code"] for finding in document["findings"]}


def wait_until(condition, seconds=30):
    """Polls `condition` and returns its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value
