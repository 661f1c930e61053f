"""samply, from conda-forge, as a second peer."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from tables import Figures, amount, print_markdown

PACKAGE = "samply=0.13.1"
COLUMNS = {"footprint": "peak memory with rings", "cpu": "CPU time", "size": "profile size"}


def guest_files(home: Path) -> dict[str, Path]:
    """Installs samply, and returns it with the libraries that it loads, by their guest paths."""
    program = home / "bin/samply"
    if not program.exists():
        if not shutil.which("micromamba"):
            sys.exit("bench: the samply part needs micromamba; install it, or choose with --only")
        create = ("micromamba", "create", "-qy", "-p", str(home), "-c", "conda-forge", PACKAGE)
        subprocess.run(create, check=True, stdout=sys.stderr)
    needs = subprocess.check_output(["ldd", program], text=True)
    libraries = {f"/lib/{name}": Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", needs)}
    return {"samply": program} | libraries


def print_table(figures: Figures) -> None:
    rows = [
        (tool, *(amount(figures.typical(tool, key), key) for key in COLUMNS))
        for tool in ("opbox", "samply", "perf")
    ]
    print_markdown([("", *COLUMNS.values()), *rows])
