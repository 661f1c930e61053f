"""Turns measured figures into Markdown tables, and judges them against the targets."""

from collections import defaultdict
from statistics import median

# Title, measurement, key, and how many times lower than perf's figure ours must be.
VERSUS = (
    ("peak memory with rings, no stacks", "plain", "footprint", 10),
    ("peak memory with rings, frame pointers", "fp", "footprint", 10),
    ("peak memory with rings, table unwinding", "table", "footprint", 25),
    ("CPU time, no stacks", "plain", "cpu", 5),
    ("CPU time, frame pointers", "fp", "cpu", 5),
    ("CPU time, table unwinding", "table", "cpu", 6),
    ("profile size, frame pointers", "fp", "size", 30),
    ("profile size, table unwinding", "table", "size", 1000),
    ("report with stacks, frame pointers", "report-fp", "wall", 10),
    ("report with stacks, table unwinding", "report-table", "wall", 10),
    ("`record -- true`", "record-true", "wall", 10),
    ("`count -- true`", "count-true", "wall", 2),
)
MODES = {"plain": "no stacks", "fp": "frame pointers", "table": "table unwinding"}
# Caches make ten times the work cost a little more than ten times as much.
LINEAR = 12
NEARLY_FLAT = 1.5

Row = tuple[tuple[str, ...], bool]


class Figures:
    def __init__(self, text: str) -> None:
        self.values: dict[tuple[str, str], list[float]] = defaultdict(list)
        for line in text.splitlines():
            name, key, value = line.split()
            self.values[name, key].append(float(value))

    def typical(self, name: str, key: str) -> float:
        return median(self.values[name, key])

    def ratios(self, above: str, below: str, key: str) -> list[float]:
        return [a / b for a, b in zip(self.values[above, key], self.values[below, key])]

    def per_sample(self, short: str, long: str, key: str) -> float:
        cost, samples = (self.typical(long, k) - self.typical(short, k) for k in (key, "samples"))
        return cost / samples


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def amount(value: float, key: str) -> str:
    if key in ("memory", "footprint", "size"):
        return f"{number(value / 1e6)} MB" if value >= 1e6 else f"{number(value / 1e3)} kB"
    return f"{number(value)} s" if value >= 1 else f"{number(value * 1e3)} ms"


def spread(values: list[float]) -> str:
    return f"{number(median(values))} ({number(min(values))} to {number(max(values))})"


def versus_rows(figures: Figures) -> list[Row]:
    rows: list[Row] = []
    for title, name, key, target in VERSUS:
        ratios = figures.ratios(f"perf.{name}", f"opbox.{name}", key)
        theirs, ours = (amount(figures.typical(f"{t}.{name}", key), key) for t in ("perf", "opbox"))
        rows.append(((title, theirs, ours, spread(ratios), str(target)), median(ratios) >= target))
    return rows


def slowdown_rows(figures: Figures) -> list[Row]:
    rows: list[Row] = []
    for mode, title in MODES.items():
        ratios = figures.ratios(f"under_opbox.{mode}", f"under_perf.{mode}", "pace")
        opbox, perf = (
            1 - median(figures.ratios(f"under_{tool}.{mode}", f"alone.{mode}", "pace"))
            for tool in ("opbox", "perf")
        )
        cells = (
            f"workload's speed against that under perf, {title}",
            f"{spread(ratios)}; slowed by {opbox:.1%} and {perf:.1%}",
            "1, within 1%",
        )
        rows.append((cells, median(ratios) >= 0.99))
    return rows


def fairness_rows(figures: Figures) -> list[Row]:
    rows: list[Row] = []
    # A collector that dropped samples or cut stacks would win the other rows unfairly.
    lost = sum(sum(figures.values[f"opbox.{mode}", "lost"]) for mode in MODES)
    rows.append((("samples lost in those recordings", f"{lost:.0f}", "0"), lost == 0))
    for mode in ("fp", "table"):
        whole = min(figures.values[f"opbox.{mode}", "whole-stacks"])
        cells = (f"samples with the whole stack to the leaf, {MODES[mode]}", f"{whole:.1%}", "80%")
        rows.append((cells, whole >= 0.8))
    return rows


def steady_rows(figures: Figures) -> list[Row]:
    rows: list[Row] = []
    for mode, limit, most_instructions in (("plain", 1, 700), ("table", 5, 3000)):
        short, long, title = f"{mode}.short", f"{mode}.long", MODES[mode]
        micros = figures.per_sample(short, long, "cpu") * 1e6
        count = figures.per_sample(f"{mode}.counted-short", f"{mode}.counted-long", "instructions")
        timed = f"one more sample, {title}: CPU time", f"{micros:.2f} µs", f"{limit} µs"
        counted = f"one more sample, {title}: user instructions", f"{count:,.0f}"
        rows.append((timed, 0 < micros < limit))
        rows.append(((*counted, f"{most_instructions:,}"), 0 < count <= most_instructions))
        for key in ("memory", "size"):
            rows.append(
                growth_row(
                    figures, f"ten times the duration, {title}", short, long, key, NEARLY_FLAT
                )
            )
    lost, samples = (figures.typical("fast", key) for key in ("lost", "samples"))
    title = "lost at 20 kHz on every CPU, frame pointers"
    return [*rows, ((title, f"{lost:.0f} of {samples:,.0f}", "0"), lost == 0)]


def growth_row(figures: Figures, title: str, few: str, many: str, key: str, limit: float) -> Row:
    before, after = figures.typical(few, key), figures.typical(many, key)
    what = {"cpu": "CPU time", "memory": "peak memory", "size": "profile size"}[key]
    change = f"{amount(before, key)} to {amount(after, key)}: {after / before:.2f} times"
    return (f"{title}: {what}", change, f"{limit} times"), after / before <= limit


def scale_rows(figures: Figures) -> list[Row]:
    titles = {
        "threads": "200 to 2,000 threads",
        "processes": "5,000 to 50,000 processes",
        "mappings": "5,000 to 50,000 mappings",
        "symbols": "report on 50,000 to 500,000 symbols",
    }
    return [
        growth_row(figures, title, f"{name}.few", f"{name}.many", key, LINEAR)
        for name, title in titles.items()
        for key in ("cpu", "memory")
    ]


def idle_rows(figures: Figures) -> list[Row]:
    wakes, written = (figures.typical("idle", key) for key in ("wakes", "written"))
    return [
        (("idle system-wide collector: wakes a second", f"{wakes:.1f}", "2"), wakes <= 2),
        (("idle system-wide collector: bytes written a second", f"{written:.0f}", "-"), True),
    ]


def print_table(header: tuple[str, ...], rows: list[Row], binding: bool = True) -> bool:
    """Returns whether every target holds. A table that does not bind shows no targets."""
    if binding:
        lines = [(*header, "holds"), *((*cells, "yes" if ok else "NO") for cells, ok in rows)]
    else:
        lines = [header[:-1], *(cells[:-1] for cells, _ in rows)]
    print_markdown(lines)
    return not binding or all(ok for _, ok in rows)


def print_markdown(lines: list[tuple[str, ...]]) -> None:
    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, tuple("-" * width for width in widths))
    for line in lines:
        print("|", " | ".join(map(str.ljust, line, widths)), "|")
    print(flush=True)
