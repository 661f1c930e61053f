"""The rows about report's peak memory, on a recording of bench/wander.c with 900,000 stacks."""

import subprocess
import tempfile
from pathlib import Path

from tables import Figures, Row, amount

SECONDS = 14
MOST_TIMES_THE_FILE = 6
LEAST_STACKS = 900_000


def count_stacks(folded: Path) -> int:
    """A stack is a path of calls, be it a sample's or a caller's: the profile holds each once."""
    stacks: dict[tuple[int, str], int] = {}
    with folded.open() as lines:
        for line in lines:
            stack = -1
            for frame in line.rpartition(" ")[0].split(";"):
                stack = stacks.setdefault((stack, frame), len(stacks))
    return len(stacks)


def rows(programs: Path) -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="opbox-bench-") as work:

        def run(*command: str | Path) -> None:
            subprocess.run(command, cwd=work, check=True, capture_output=True)

        opbox, options = programs / "opbox", "-e cpu-clock -F 10000 --unwind fp -o profile"
        run(opbox, "record", *options.split(), "--", programs / "wander", str(SECONDS))
        for name in "text", "folded":
            report = ("report", "-i", "profile", "--format", name, "-o", name)
            run(programs / "measure", name, opbox, *report)
        figures = Figures(Path(work, "figures").read_text())
        size, stacks = Path(work, "profile").stat().st_size, count_stacks(Path(work, "folded"))

    text, folded = (figures.typical(name, "memory") for name in ("text", "folded"))

    def cells(title: str, memory: float, limit: str) -> tuple[str, ...]:
        measured = f"{amount(memory, 'memory')}: {memory / size:.1f} times the file"
        return f"{title}: peak memory", measured, limit

    profile = f"{stacks:,} stacks in {amount(size, 'size')}"
    return [
        (("a large profile", profile, f"at least {LEAST_STACKS:,}"), stacks >= LEAST_STACKS),
        (
            cells("its report as text", text, f"{MOST_TIMES_THE_FILE} times"),
            text <= MOST_TIMES_THE_FILE * size,
        ),
        (cells("its report as folded stacks", folded, "-"), True),
    ]
