"""Measures what opbox costs, beside perf, and fails if a target is missed on this machine."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import aliasing
import page
import report_memory
import samply
import slow_core
import stacks
import tables
import timeline
import waits
from lablib import boards
from lablib.guest import Guest

ROOT = Path(__file__).resolve().parents[1]
BENCH = ROOT / "bench"
HOST_PARTS = ("versus", "slowdown", "steady", "timeline", "waits", "scale", "stacks", "lockstep")
PARTS = (*HOST_PARTS, "report-memory", "page", "slow-core", "samply", "sleeper", "guest")
PROGRAMS = {
    "measure": ("measure.c",),
    "crowd": ("crowd.c",),
    "lockstep": ("../tests/workloads/lockstep.c", "-pthread"),
    "paths-fp": ("paths.c", "-pthread", "-fno-omit-frame-pointer"),
    "paths-table": ("paths.c", "-pthread", "-fomit-frame-pointer", "-Wl,--eh-frame-hdr"),
    "wander": ("wander.c", "-fno-omit-frame-pointer"),
    "waiter": ("../tests/workloads/waiter.c", "-pthread", "-D_GNU_SOURCE", "-Wl,--eh-frame-hdr"),
}
SLOW_BOARD = "a15"
VERSUS_HEADER = ("", "perf", "opbox", "times lower (range)", "target")
ALSO_HEADER = ("", "measured", "limit")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def build_programs(arch: str) -> Path:
    """Returns a directory that holds opbox, in its default config, and the workloads."""
    directory = ROOT / "build/bench" / arch
    make = ("make", "-s", f"-j{os.cpu_count()}", f"O={directory}", f"ARCH={arch}", "LTO=1")
    output(*make, "default_defconfig", "all")
    compiler = output(*make, "print-cc")
    for name, (source, *flags) in PROGRAMS.items():
        output(compiler, "-O2", *flags, "-o", directory / name, BENCH / source)
    return directory


def run_here(programs: Path, script: str, *arguments: str) -> tables.Figures:
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory(prefix="opbox-bench-") as work:
        command = ["sh", str(BENCH / script), *arguments]
        done = subprocess.run(command, cwd=work, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stderr[-2000:]}\nbench: {script} failed")
        shutil.copy(f"{work}/figures", programs / f"{script}.figures")
        return tables.Figures(Path(work, "figures").read_text())


def run_in_guest(
    commands: str, icount: bool = False, on: str = "a53", extra: dict[str, Path] | None = None
) -> tables.Figures:
    board = boards.load(on)
    programs = build_programs(board.arch)
    files = {name: programs / name for name in ("opbox", *PROGRAMS)} | (extra or {})
    files |= {f"/bench/{path.name}": path for path in BENCH.glob("*.sh")}
    # The slow board runs as it is; the others need room for perf.
    has_perf = on != SLOW_BOARD
    guest = Guest(board, files, memory=1024 if has_perf else 0, icount=icount, perf=has_perf)
    outcome = guest.run(f"cd /tmp && {commands} && cp figures /out", 3600)
    if outcome.status:
        sys.exit(f"{outcome.console.decode(errors='replace')[-2000:]}\nbench: the guest failed")
    return tables.Figures(outcome.files["figures"].decode())


def describe_machine() -> str:
    lines = output("env", "LC_ALL=C", "lscpu").splitlines()
    model = next(line.partition(":")[2].strip() for line in lines if line.startswith("Model name"))
    return (
        f"{os.cpu_count()} CPUs ({model}), Linux {os.uname().release}, "
        f"{output('perf', '--version')}; load average {os.getloadavg()[0]:.1f} at the start"
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part")
    parser.add_argument("--rounds", type=int, default=3, help="turns beside perf (default 3)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    parts = options.only or PARTS

    programs = build_programs(output(ROOT / "scripts/lib/host-arch"))
    print(f"### On the host\n\n{describe_machine()}.\n", flush=True)
    holds, also = True, []
    if "versus" in parts:
        figures = run_here(programs, "versus.sh", str(options.rounds), "5")
        holds &= tables.print_table(VERSUS_HEADER, tables.versus_rows(figures))
        also += tables.fairness_rows(figures)
    if "slowdown" in parts:
        also += tables.slowdown_rows(run_here(programs, "slowdown.sh", str(2 * options.rounds)))
    if "steady" in parts:
        also += tables.steady_rows(run_here(programs, "steady.sh"))
    if "timeline" in parts:
        also += timeline.rows(run_here(programs, "timeline.sh", str(2 * options.rounds)))
    if "waits" in parts:
        also += waits.rows(run_here(programs, "waits.sh", str(options.rounds)))
    if "scale" in parts:
        also += tables.scale_rows(run_here(programs, "scale.sh"))
    if "page" in parts:
        also += page.rows(programs, options.rounds)
    if "report-memory" in parts:
        also += report_memory.rows(programs)
    if also:
        holds &= tables.print_table(ALSO_HEADER, also)
    if "stacks" in parts:
        print("### Whole stacks\n", flush=True)
        holds &= tables.print_table(stacks.HEADER, stacks.rows(programs / "opbox"))
    timers = [str(options.rounds), *map(str, aliasing.PERIODS_US)]
    if "lockstep" in parts:
        print("### A function in step with a timer\n", flush=True)
        figures = run_here(programs, "lockstep.sh", *timers)
        holds &= aliasing.print_errors(figures, ("opbox", "perf"), limit=3)
    if "slow-core" in parts:
        print("### On a slow core, an emulated Cortex-A15\n", flush=True)
        figures = run_in_guest(f"sh /bench/slow_core.sh {options.rounds}", True, SLOW_BOARD)
        holds &= tables.print_table(slow_core.HEADER, slow_core.rows(figures))
    if "samply" in parts:
        print("### Beside samply, in an emulated x86-64 PC\n", flush=True)
        files = samply.guest_files(ROOT / "build/bench/samply")
        samply.print_table(run_in_guest("sh /bench/samply.sh", True, "x86_64", files))
    if "sleeper" in parts:
        print("### A thread that sleeps on a timer, in an emulated Cortex-A53\n", flush=True)
        figures = run_in_guest(f"sh /bench/sleeper.sh {' '.join(timers)}", icount=True)
        holds &= aliasing.print_errors(figures, ("opbox", "perf", "stat"), limit=4)
    if "guest" in parts:
        print("### In an emulated Cortex-A53\n", flush=True)
        figures = run_in_guest(
            f"sh /bench/idle.sh && sh /bench/versus.sh {min(options.rounds, 2)} 3"
        )
        tables.print_table(VERSUS_HEADER, tables.versus_rows(figures), binding=False)
        holds &= tables.print_table(ALSO_HEADER, tables.idle_rows(figures))
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main())
