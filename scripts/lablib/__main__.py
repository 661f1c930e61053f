"""The command line of scripts/lab."""

import argparse
import os
import shlex
import sys
from pathlib import Path

from . import boards
from .guest import Guest
from .host import ROOT, LabError, run

LAB_FAILED = 125


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/lab",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description="Boot an emulated board that holds opbox, and run COMMAND or a shell.\n"
        f"The exit status is the command's, or {LAB_FAILED} when the lab itself fails.",
        epilog="boards:\n"
        + "".join(f"  {name:20} {boards.load(name).about}\n" for name in boards.names())
        + "\nexample:\n  scripts/lab a53-badirq opbox doctor",
    )
    add = parser.add_argument
    add("board", metavar="BOARD")
    add("command", metavar="COMMAND", nargs=argparse.REMAINDER, help="one word is a shell script")
    add("--config", default="full", help="build opbox from this defconfig (default: full)")
    add("--arch", help="build it for this ISA, such as armv7 on a53")
    add("--binary", metavar="FILE", help="use this opbox, or 'none', and build nothing")
    add(
        "-f",
        "--file",
        metavar="HOST[:GUEST]",
        action="append",
        default=[],
        help="add a file or directory (default: to /bin)",
    )
    add("-o", "--out", metavar="DIR", type=Path, help="copy the guest's /out here afterwards")
    add("--cpus", type=int, default=0)
    add("--memory", metavar="MIB", type=int, default=0)
    add("--icount", action="store_true", help="one CPU, with time taken from its instructions")
    add("--append", metavar="TEXT", default="", help="more kernel arguments")
    add("--module", metavar="NAME", action="append", default=[], help="load a kernel module")
    add("--tracing", action="store_true", help="boot with tracefs and kprobes")
    add("--perf", action="store_true", help="add Debian's perf")
    add("--timeout", metavar="SECONDS", type=float, default=600, help="default: 600")
    return parser


def _build(arch: str, config: str) -> Path:
    print(f"lab: building {config} for {arch}", file=sys.stderr)
    directory = Path("build") / f"{arch}-{config}"
    run(ROOT / "scripts" / "deps", arch)
    goals = [f"{config}_defconfig", "all"]
    run("make", f"-j{os.cpu_count()}", f"O={directory}", f"ARCH={arch}", *goals, cwd=ROOT)
    return ROOT / directory / "opbox"


def _echo(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _main(args: argparse.Namespace) -> int:
    board = boards.load(args.board)
    files = {}
    for pair in args.file:
        host, _, guest_name = pair.partition(":")
        files[guest_name or Path(host).name] = Path(host)
    if args.binary != "none":
        files["opbox"] = Path(args.binary or _build(args.arch or board.arch, args.config))
    guest = Guest(
        board,
        files,
        args.cpus,
        args.memory,
        args.icount,
        args.append,
        args.module,
        args.perf,
        args.tracing,
    )
    if not args.command:
        return guest.shell()
    script = args.command[0] if len(args.command) == 1 else shlex.join(args.command)
    outcome = guest.run(script, args.timeout, _echo)
    if args.out:
        for name, data in outcome.files.items():
            (args.out / name).parent.mkdir(parents=True, exist_ok=True)
            (args.out / name).write_bytes(data)
    return outcome.status


try:
    sys.exit(_main(_parser().parse_args()))
except (LabError, OSError) as error:
    print(f"lab: {error}", file=sys.stderr)
    sys.exit(LAB_FAILED)
except KeyboardInterrupt:
    sys.exit(130)
