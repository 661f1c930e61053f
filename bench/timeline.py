"""The rows about what the timeline costs."""

from statistics import median

from tables import MODES, Figures, Row, amount, spread

MOST_BYTES_A_SAMPLE = 4
MOST_CPU_RATIO = 1.1
MOST_MEMORY = 256 * 1024
# One write more or less, at the peak, is an eighth of the timeline; steady growth would give 1.5.
MOST_LATE_GROWTH = 1.15


def memory_row(figures: Figures, title: str, name: str) -> Row:
    timed, untimed = (figures.typical(f"{name}.{k}", "memory") for k in ("timed", "untimed"))
    change = f"{amount(untimed, 'memory')} to {amount(timed, 'memory')}"
    return (f"{title}: peak memory", change, "256 KiB more"), timed - untimed <= MOST_MEMORY


def mode_rows(figures: Figures, mode: str) -> list[Row]:
    timed, untimed, title = f"{mode}.timed", f"{mode}.untimed", f"with times, {MODES[mode]}"
    added = figures.typical(timed, "size") - figures.typical(untimed, "size")
    each = added / figures.typical(timed, "samples")
    ratios = figures.ratios(timed, untimed, "cpu")
    size = (f"{title}: file", f"{each:.2f} bytes a sample", f"{MOST_BYTES_A_SAMPLE} bytes")
    cpu = (f"{title}: CPU time", f"{spread(ratios)} times", f"{MOST_CPU_RATIO} times")
    return [
        (size, each <= MOST_BYTES_A_SAMPLE),
        (cpu, median(ratios) <= MOST_CPU_RATIO),
        memory_row(figures, title, mode),
    ]


def rows(figures: Figures) -> list[Row]:
    before, after = (max(figures.values[f"full.{third}", "size"]) for third in ("second", "last"))
    growth = (
        "a full timeline: largest file by 40 s, and by 60 s",
        f"{amount(before, 'size')} and {amount(after, 'size')}",
        f"{MOST_LATE_GROWTH} times",
    )
    return [
        *mode_rows(figures, "plain"),
        *mode_rows(figures, "table"),
        (growth, after <= MOST_LATE_GROWTH * before),
        memory_row(figures, "a full timeline", "full"),
    ]
