"""Runs a shell script on an emulated board. A boot costs seconds, so many checks share one:

    @pytest.fixture(scope="module")
    def board():
        return lab.boot("a53", "step rec opbox record -- split", lab.programs("aarch64", "split"))

    def test_it_records(board):
        assert board["rec"].ok().stdout == ...

In the script, `step NAME COMMAND...` keeps a command's outputs and status, `as-user COMMAND...`
runs one as an ordinary user, and every file left in /out comes back.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from support.builds import ROOT, build_opbox, build_workload

sys.path.insert(0, str(ROOT / "scripts"))

from lablib import boards  # noqa: E402
from lablib.guest import Guest  # noqa: E402


@dataclass(frozen=True)
class Step:
    returncode: int
    stdout: str
    stderr: str

    def ok(self):
        assert self.returncode == 0, f"status {self.returncode}\n{self.stdout}{self.stderr}"
        return self

    def json(self):
        assert self.stdout, f"no output; status {self.returncode}\n{self.stderr}"
        return json.loads(self.stdout)


@dataclass(frozen=True, repr=False)
class Boot:
    board: str
    status: int
    console: str
    files: dict

    def __getitem__(self, name):
        assert f"{name}.status" in self.files, f"step {name} never ended:\n{self.console}"
        status, out, err = (self.text(f"{name}.{part}") for part in ("status", "stdout", "stderr"))
        return Step(int(status), out, err)

    def text(self, name):
        return self.files[name].decode(errors="replace")

    def json(self, name):
        return json.loads(self.files[name])

    def save(self, name, directory):
        """Writes a file that came back into a directory of the host, and returns its path."""
        path = Path(directory) / Path(name).name
        path.write_bytes(self.files[name])
        return path


def arch(board):
    """The ARCH that a board's programs are built for."""
    return boards.load(board).arch


def programs(arch, *workloads, config="full"):
    """opbox and some of tests/workloads, built for `arch`, as `files` for boot()."""
    return {"opbox": build_opbox(config, arch)} | {w: build_workload(w, arch) for w in workloads}


def boot(board, script, files=None, timeout=600, **options):
    """`files` maps guest paths (a bare name: in /bin) to Paths, bytes or text.

    The options are Guest's: cpus, memory, icount, append, modules, perf, tracing and
    debian_programs.
    """
    outcome = Guest(boards.load(board), files or {}, **options).run(script, timeout)
    return Boot(board, outcome.status, outcome.console.decode(errors="replace"), outcome.files)
