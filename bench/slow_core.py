"""The rows about the collector's share of a slow core."""

from tables import Figures, Row, amount

HEADER = ("rate", "samples", "lost", "CPU", "`overhead_percent`", "whole command", "limit")
CASES = (("`-F 1000`", "fixed", 12), ("default", "default", 5))


def rows(figures: Figures) -> list[Row]:
    found: list[Row] = []
    for title, name, limit in CASES:
        percent = figures.typical(name, "percent")
        lost = sum(figures.values[name, "lost"])
        cells = (
            title,
            f"{figures.typical(name, 'samples'):,.0f}",
            f"{lost:.0f}",
            f"{percent:.1f}%",
            f"{figures.typical(name, 'overhead'):.1f}%",
            amount(figures.typical(name, "cpu"), "cpu"),
            f"{limit}%, none lost",
        )
        found.append((cells, percent <= limit and lost == 0))
    return found
