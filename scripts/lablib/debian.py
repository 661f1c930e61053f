"""Packages of any Debian suite and architecture, fetched without touching the host's dpkg."""

import os
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .host import LabError, cached, run


def _mirror() -> str:
    mirror = os.environ.get("OPBOX_LAB_MIRROR")
    if mirror:
        return mirror
    known = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not known:
        raise LabError("apt knows no Debian mirror: run apt-get update, or set OPBOX_LAB_MIRROR")
    return known[0]


@dataclass(frozen=True)
class Archive:
    """One architecture of one suite."""

    suite: str
    arch: str

    def _apt(self, state: Path, program: str, *args: str) -> str:
        options = {
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "APT::Architecture": self.arch,
            "APT::Architectures": self.arch,
            "APT::Update::Error-Mode": "any",
            "Acquire::Languages": "none",
            "Acquire::Retries": 3,
        }
        flags = [f"-o{key}={value}" for key, value in options.items()]
        return run(program, *flags, *args, cwd=state)

    def _update(self, state: Path) -> None:
        # Lists are not kept: a mirror drops the versions that an old list names.
        for directory in ("lists", "archives"):
            (state / directory / "partial").mkdir(parents=True)
        (state / "status").touch()
        (state / "sources.list").write_text(f"deb {_mirror()} {self.suite} main\n")
        self._apt(state, "apt-get", "update")

    def _download(self, package: str, into: Path, with_dependencies: bool) -> None:
        print(f"lab: fetching {package} ({self.suite}, {self.arch})", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=into) as scratch:
            state = Path(scratch)
            self._update(state)
            names = [package]
            if with_dependencies:
                plan = self._apt(
                    state, "apt-get", "-s", "--no-install-recommends", "install", package
                )
                names = re.findall(r"^Inst (\S+)", plan, re.MULTILINE)
            elif package.startswith("linux-image-"):
                # Boards name the meta package, whose name outlives each kernel version.
                needs = self._apt(state, "apt-cache", "depends", package)
                names = re.findall(r"Depends: (linux-image-\S+)", needs)[:1] or names
            self._apt(state, "apt-get", "download", *names)
            for deb in state.glob("*.deb"):
                deb.rename(into / deb.name)

    def name(self, package: str) -> str:
        """The stem of the package's cache directories."""
        return f"{self.suite}-{self.arch}-{package}"

    def debs(self, package: str, with_dependencies: bool = False) -> list[Path]:
        """The package's .deb, and on request those that it needs."""
        directory = cached(
            f"{self.name(package)}.debs",
            lambda into: self._download(package, into, with_dependencies),
        )
        return sorted(directory.glob("*.deb"))

    def tree(self, package: str, with_dependencies: bool = False) -> Path:
        """The package, unpacked."""

        def unpack(into: Path) -> None:
            for deb in self.debs(package, with_dependencies):
                run("dpkg-deb", "-x", deb, into)

        return cached(f"{self.name(package)}.tree", unpack)
