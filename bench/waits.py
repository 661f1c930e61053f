"""The rows about what --off-cpu costs."""

from statistics import median

from tables import Figures, Row, amount

MOST_CALM_SLOWDOWN = 0.03
MOST_POINTS = 3
MAX_MEMORY = 16 << 20  # the default of --max-memory
FUNCTIONS = ("ask_little", "ask_much")


def slowdowns(figures: Figures, case: str, key: str) -> tuple[float, float]:
    """The share of its speed that the workload loses under opbox, and under perf."""
    ours, theirs = (
        1 - median(figures.ratios(f"{tool}.{case}", f"alone.{case}", key))
        for tool in ("opbox", "perf")
    )
    return ours, theirs


def worst_error_in_points(figures: Figures) -> float:
    own = [figures.values["opbox.pingpong", name] for name in FUNCTIONS]
    seen = [figures.values["opbox.pingpong", f"seen-{name}"] for name in FUNCTIONS]
    wholes: list[float] = [sum(run) for run in zip(*own)]
    return max(
        100 * abs(found - truth) / whole
        for founds, truths in zip(seen, own)
        for found, truth, whole in zip(founds, truths, wholes)
    )


def rows(figures: Figures) -> list[Row]:
    calm, perf_calm = slowdowns(figures, "calm", "pace")
    fast, perf_fast = slowdowns(figures, "pingpong", "turns")
    # Each turn is two switches, and a run lasts two seconds.
    rate = figures.typical("alone.pingpong", "turns")
    points = worst_error_in_points(figures)
    lost = sum(figures.values["opbox.pingpong", "lost"])
    memory = max(figures.values["opbox.pingpong", "footprint"])
    return [
        (
            ("2,000 switches a second: slowed by", f"{calm:.1%}; perf {perf_calm:.1%}", "3%"),
            calm < MOST_CALM_SLOWDOWN,
        ),
        (
            (
                f"ping-pong, {rate:,.0f} switches a second: slowed by",
                f"{fast:.1%}; perf {perf_fast:.1%}",
                "half of perf's",
            ),
            fast <= perf_fast / 2,
        ),
        (("ping-pong: worst error of a share", f"{points:.1f} points", "3"), points <= MOST_POINTS),
        (("ping-pong: lost", f"{lost:.0f}", "0"), lost == 0),
        (
            ("ping-pong: peak memory with rings", amount(memory, "memory"), "16 MiB"),
            memory <= MAX_MEMORY,
        ),
    ]
