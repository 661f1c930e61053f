"""The guest's root file system, as an initramfs."""

import re
import shutil
import subprocess
from pathlib import Path

from .boards import Board
from .debian import Archive
from .host import LabError, run

SKELETON = Path(__file__).with_name("skeleton")


class Rootfs:
    """BusyBox and the skeleton, in a directory that files are added to."""

    def __init__(self, directory: Path, board: Board) -> None:
        self.directory = directory
        self.archive = Archive(board.suite, board.debian_arch)
        shutil.copytree(SKELETON, directory)
        self.add("/bin/busybox", next(self.archive.tree("busybox-static").glob("**/bin/busybox")))

    def add(self, name: str, content: Path | bytes | str) -> None:
        """Add a host file or directory, or an executable file of the given bytes or text."""
        path = self.directory / (name[1:] if name.startswith("/") else f"bin/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, Path):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            path.chmod(0o755)
        elif content.is_dir():
            shutil.copytree(content, path, symlinks=True, dirs_exist_ok=True)
        else:
            shutil.copy2(content, path)

    def add_program(self, program: str, package: str) -> None:
        """Add a program of Debian's and the libraries that it loads."""
        tree = self.archive.tree(package, with_dependencies=True)
        pending = [tree / "usr/bin" / program]
        self.add(program, pending[0])
        while pending:
            headers = run("readelf", "-dlW", pending.pop())
            for name in re.findall(r"(?:Shared library: \[|interpreter: )([^]]+)", headers):
                guest = name if name.startswith("/") else f"/lib/{name}"
                if (self.directory / guest[1:]).exists():
                    continue
                paths = tree.glob(f"**/lib/*-linux-*/{Path(name).name}")
                library = next((path for path in paths if path.exists()), None)
                if not library:
                    raise LabError(f"{program} needs {name}, which its packages lack")
                self.add(guest, library)
                pending.append(library)

    def pack(self, archive: Path) -> None:
        """Write the initramfs. It is not compressed: the guest would pay for that."""
        paths = sorted(self.directory.rglob("*"))
        for path in paths:
            if not path.is_symlink():
                path.chmod(path.stat().st_mode | (0o555 if path.is_dir() else 0o444))
        names = b"".join(bytes(path.relative_to(self.directory)) + b"\0" for path in paths)
        with archive.open("wb") as out:
            subprocess.run(
                ["cpio", "--quiet", "-o0", "-H", "newc", "-R", "0:0"],
                input=names,
                stdout=out,
                cwd=self.directory,
                check=True,
            )
