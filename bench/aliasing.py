"""Tables of how far each tool is from the truth about timer-driven work."""

from statistics import median

from tables import Figures, print_markdown

# 1000 us is the mean sampling period; 1000, 4000 and 10000 us are the usual ticks.
PERIODS_US = (250, 500, 1000, 1111, 2000, 3333, 4000, 5000, 10000, 20000)
TITLES = {"stat": "/proc/stat"}
LEAST_WITHIN = 0.98


def errors(figures: Figures, tool: str, period: int) -> list[float]:
    seen, truth = (figures.values[f"{tool}.{period}", key] for key in ("seen", "truth"))
    return [abs(a - b) for a, b in zip(seen, truth)]


def print_errors(figures: Figures, tools: tuple[str, ...], limit: float) -> bool:
    """Prints the errors in points. Returns whether the first tool is within the limit."""
    lines = [("period", "truth", *(f"{TITLES.get(t, t)}: median, worst error" for t in tools))]
    within = dict.fromkeys(tools, 0)
    runs = 0
    for period in PERIODS_US:
        cells = [f"{period:,} µs", f"{figures.typical(f'{tools[0]}.{period}', 'truth'):.1f}%"]
        for tool in tools:
            missed = errors(figures, tool, period)
            within[tool] += sum(error <= limit for error in missed)
            cells.append(f"{median(missed):.1f}, {max(missed):.1f}")
        runs += len(missed)
        lines.append(tuple(cells))
    lines.append((f"within {limit} points", "", *(f"{within[t]} of {runs}" for t in tools)))
    print_markdown(lines)
    return within[tools[0]] >= LEAST_WITHIN * runs
