"""The share of whole stacks in real programs, by opbox's defaults and by each of perf's modes."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import tables

PROGRAMS = Path(__file__).resolve().parent / "programs"
HEADER = ("program", "samples", "lost", "opbox", "perf, fp", "perf, dwarf", "target")
TARGET_PERCENT = 97
BUILDS = (f"go build -o rows-go {PROGRAMS}/rows.go", f"javac -d . {PROGRAMS}/Rows.java")
COMMANDS = {
    "clang++": f"clang++ -O2 -c {PROGRAMS}/compile.cc",
    "sqlite3": f"sqlite3 -init {PROGRAMS}/queries.sql :memory: .quit",
    "python3": f"/usr/bin/python3 {PROGRAMS}/rows.py",
    "node": f"node {PROGRAMS}/rows.js",
    "Go": "./rows-go",
    "make -j2": f"make -j2 -f {PROGRAMS}/objects.mk",
    "Java": "java -XX:+PreserveFramePointer -cp . Rows",
    "OpenSSL AES-GCM": "openssl speed -seconds 2 -bytes 16384 -evp aes-256-gcm",
}
WITHOUT_TARGET = ("OpenSSL AES-GCM",)
# perf's largest copy, at a rate and with rings that let it keep up.
PERF_MODES = ("-F 1000 --call-graph fp", "-F 250 -m 2048 --call-graph dwarf,65528")
# Both tools are judged by this, and not by what they say of their own stacks.
START = re.compile(
    r"\b(_start|_dl_start_user|__libc_start_\w+|start_thread|_*clone3?"
    r"|runtime\.(goexit|mstart|mcall|morestack|systemstack))\b"
)


def run(work: str, command: str) -> str:
    done = subprocess.run(command.split(), cwd=work, capture_output=True, text=True, check=True)
    return done.stdout


def whole_percent(stacks: Iterable[tuple[str, int]]) -> float:
    judged = [(bool(START.search(stack)), count) for stack, count in stacks]
    return 100 * sum(count for whole, count in judged if whole) / sum(n for _, n in judged)


def by_opbox(work: str, opbox: Path, command: str) -> tuple[float, list[str]]:
    run(work, f"{opbox} record -g -o profile -- {command}")
    report = json.loads(run(work, f"{opbox} report -i profile --by image --format json"))
    lines = run(work, f"{opbox} report -i profile --format folded").splitlines()
    stacks = (line.rsplit(" ", 1) for line in lines)
    percent = whole_percent((stack, int(count)) for stack, count in stacks)
    return percent, [f"{report[key]:,}" for key in ("samples", "lost")]


def by_perf(work: str, mode: str, command: str) -> float:
    run(work, f"perf record -N -e cpu-clock {mode} -o perf.data -- {command}")
    script = run(work, "perf script -i perf.data --no-inline --max-stack 1024 -F tid,ip,sym")
    return whole_percent((stack, 1) for stack in script.strip().split("\n\n"))


def rows(opbox: Path) -> list[tables.Row]:
    found: list[tables.Row] = []
    with tempfile.TemporaryDirectory(prefix="opbox-bench-") as work:
        for command in BUILDS:
            run(work, command)
        for name, command in COMMANDS.items():
            ours, counts = by_opbox(work, opbox, command)
            percents = [ours, *(by_perf(work, mode, command) for mode in PERF_MODES)]
            target = 0 if name in WITHOUT_TARGET else TARGET_PERCENT
            cells = (*(f"{each:.1f}%" for each in percents), f"{target}%" if target else "-")
            found.append(((name, *counts, *cells), ours >= target))
    return found
