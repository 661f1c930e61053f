"""The periods that sampling must not lock onto, and one measured run against them."""

import json

# 1000 us is the mean sampling period; 1000, 4000 and 10000 us are the usual ticks.
PERIODS_US = (250, 500, 1000, 1111, 2000, 3333, 4000, 5000, 10000, 20000)


def burst_error(opbox, period_us, seconds, *options, mode="main"):
    """How far the report is from the workload's own measure, in points, and the row of `burst`."""
    command = opbox.dir / "lockstep"
    if not command.exists():
        opbox.workload("lockstep")
    done = opbox.run("record", "-e", "cpu-clock", *options, "--", command, period_us, seconds, mode)
    rows = {row["symbol"]: row for row in opbox.report()["rows"]}
    burst = rows.get("burst", {"percent": 0, "margin": 0, "samples": 0})
    # The workload charges its looks at the clock to its two functions.
    both = burst["percent"] + rows.get("rest", {"percent": 0})["percent"]
    return abs(100 * burst["percent"] / both - json.loads(done.stdout)["burst"]), burst
