"""One boot of one board."""

import io
import os
import re
import select
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import kernel
from .boards import Board
from .host import LabError, run
from .rootfs import Rootfs

BEGIN = b"\x01lab begin\n"
END = re.compile(rb"\x01lab end (\d+) (\d+)\n")

# Work that takes an emulated boot seconds and has no bearing on perf_event.
QUICK_BOOT = "quiet panic=-1 cryptomgr.notests mitigations=off init_on_alloc=0 audit=0 lsm="
TRACING_INITCALLS = ["tracer_init_tracefs", "init_kprobe_trace"]
SKIPPED_INITCALLS = [
    "trace_eval_init",
    "ftrace_check_for_weak_functions",
    "load_system_certificate_list",
    "crypto_kdf108_init",
    "jent_mod_init",
    "blake2s_mod_init",
    "init_ima",
    "init_evm",
    "slab_sysfs_init",
]


@dataclass(frozen=True)
class Outcome:
    """What a command did on a board."""

    status: int
    console: bytes
    files: dict[str, bytes]


@dataclass(frozen=True)
class Guest:
    """A board and what differs in this boot. A name in `files` without a path goes to /bin."""

    board: Board
    files: Mapping[str, Path | bytes | str] = field(default_factory=dict)
    cpus: int = 0
    memory: int = 0
    icount: bool = False
    append: str = ""
    modules: Sequence[str] = ()
    perf: bool = False
    tracing: bool = False
    debian_programs: Sequence[str] = ()

    def _machine(self) -> list[str]:
        board = self.board
        argv = [f"qemu-system-{board.qemu}", "-M", board.machine, "-smp", str(self._cpus())]
        argv += ["-m", str(self.memory or board.memory)]
        if board.cpu:
            argv += ["-cpu", board.cpu]
        if self._counts_instructions():
            # Malta's kernel measures its timer against the real-time clock.
            argv += ["-icount", "shift=2,sleep=off", "-rtc", "clock=vm"]
        return [*argv, "-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"]

    def _counts_instructions(self) -> bool:
        return self.icount or self.board.needs_icount

    def _cpus(self) -> int:
        return self.cpus or (1 if self._counts_instructions() else self.board.cpus)

    def _device_tree(self, dtb: Path) -> None:
        if self.board.dtb:
            shutil.copyfile(kernel.find(self.board, self.board.dtb), dtb)
        else:
            run(*self._machine(), "-M", f"dumpdtb={dtb}")

        def look_up(match: re.Match[str]) -> str:
            return run("fdtget", "-tx", dtb, match[1], "phandle").strip()

        for edit in self.board.fdtput:
            run("fdtput", dtb, *shlex.split(re.sub(r"&(/\S+)", look_up, edit)))

    def _initramfs(self, work: Path, command: str | None) -> Path:
        root = Rootfs(work / "root", self.board)
        modules = kernel.modules(self.board, list(self.modules))
        for order, (name, data) in enumerate(modules.items()):
            root.add(f"/lab/modules/{order:02}-{name}.ko", data)
        for name, data in kernel.modules(self.board, self.board.modules).items():
            root.add(f"/lib/modules/{name}.ko", data)
        if self.perf:
            root.add_program("perf", "linux-perf")
        for program in self.debian_programs:
            root.add_program(program, package=program)
        for name, content in self.files.items():
            root.add(name, content)
        if command is not None:
            root.add("/lab/command", command)
        root.pack(work / "initramfs")
        return work / "initramfs"

    def _qemu(self, work: Path, command: str | None) -> list[str | Path]:
        board = self.board
        append = [f"console={board.console}", f"maxcpus={self._cpus()}", QUICK_BOOT]
        if self._counts_instructions():
            append += board.icount_append
        skipped = SKIPPED_INITCALLS + ([] if self.tracing else TRACING_INITCALLS)
        # The list comes last: Malta's firmware cuts the line at 255 bytes.
        append += [*board.append, self.append, "initcall_blacklist=" + ",".join(skipped)]
        argv: list[str | Path] = [*self._machine(), "-kernel", kernel.image(board)]
        argv += ["-initrd", self._initramfs(work, command)]
        argv += ["-append", " ".join(append)]
        if board.dtb or board.fdtput:
            self._device_tree(work / "board.dtb")
            argv += ["-dtb", work / "board.dtb"]
        return argv

    def shell(self) -> int:
        """Give this terminal a shell on the board."""
        with tempfile.TemporaryDirectory(prefix="opbox-lab-") as work:
            argv = [*self._qemu(Path(work), None), "-serial", "mon:stdio"]
            return subprocess.run(argv, check=False).returncode

    def run(
        self, command: str, timeout: float = 600, echo: Callable[[bytes], object] | None = None
    ) -> Outcome:
        """Run a shell script. `echo` gets its output as it comes; /out comes back as `files`."""
        with tempfile.TemporaryDirectory(prefix="opbox-lab-") as work:
            argv = [*self._qemu(Path(work), command), "-serial", "stdio"]
            # The serial line must never reach end of file, nor QEMU outlive a killed caller.
            with subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", *argv],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            ) as qemu:
                assert qemu.stdout
                try:
                    return _listen(qemu.stdout.fileno(), timeout, echo)
                except LabError as error:
                    raise LabError(f"{self.board.name}: {error}") from None
                finally:
                    qemu.kill()


def _listen(line: int, timeout: float, echo: Callable[[bytes], object] | None) -> Outcome:
    deadline = time.monotonic() + timeout
    heard = bytearray()

    def hear() -> None:
        # QEMU writes a byte at a time, and waking for each would slow it down.
        time.sleep(0.02)
        ready = select.select([line], [], [], max(0, deadline - time.monotonic()))[0]
        data = os.read(line, 1 << 16) if ready and time.monotonic() < deadline else None
        if not data:
            cause = f"no end after {timeout:g} s" if data is None else "the guest died"
            raise LabError(f"{cause}; its last words:\n{heard[-3000:].decode(errors='replace')}")
        heard.extend(data)

    while BEGIN not in heard:
        hear()
    del heard[: heard.index(BEGIN) + len(BEGIN)]
    echoed = 0
    while True:
        end = END.search(heard, echoed)
        # Whatever may be the start of the end marker is held back.
        held = heard.find(b"\x01", max(echoed, len(heard) - 32))
        upto = end.start() if end else held if held >= 0 else len(heard)
        if echo:
            echo(bytes(heard[echoed:upto]))
        echoed = upto
        if end:
            break
        hear()
    status, size, start = int(end[1]), int(end[2]), end.end()
    while len(heard) < start + size:
        hear()
    return Outcome(status, bytes(heard[:echoed]), _unpack(heard[start : start + size]))


def _unpack(archive: bytearray) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        files = {member.name: tar.extractfile(member) for member in tar if member.isfile()}
        return {name.removeprefix("./"): file.read() for name, file in files.items() if file}
