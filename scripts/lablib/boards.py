"""Boards are the files of scripts/boards; docs/boards.md describes their keys."""

import tomllib
from dataclasses import dataclass, field
from typing import Any

from .host import ROOT, LabError

DIRECTORY = ROOT / "scripts" / "boards"


@dataclass(frozen=True)
class Board:
    """A QEMU machine, a kernel, and the changes to its device tree."""

    name: str
    about: str
    arch: str
    debian_arch: str
    qemu: str
    machine: str
    console: str
    cpu: str = ""
    cpus: int = 2
    memory: int = 256
    suite: str = "bookworm"
    kernel: str = ""
    kernel_builder: str = ""
    load_address: int = 0
    dtb: str = ""
    fdtput: list[str] = field(default_factory=list)
    append: list[str] = field(default_factory=list)
    needs_icount: bool = False
    icount_append: list[str] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)


def names() -> list[str]:
    """Every board."""
    return sorted(path.stem for path in DIRECTORY.glob("*.toml"))


def _keys(name: str) -> dict[str, Any]:
    if name not in names():
        raise LabError(f"no board is named {name}; choose from {', '.join(names())}")
    own = tomllib.loads((DIRECTORY / f"{name}.toml").read_text())
    keys = _keys(own.pop("base")) if "base" in own else {}
    for key, value in own.items():
        keys[key] = keys.get(key, []) + value if isinstance(value, list) else value
    return keys


def load(name: str) -> Board:
    """Read a board. Its lists extend those of its base; its other keys replace them."""
    return Board(name=name, **_keys(name))
