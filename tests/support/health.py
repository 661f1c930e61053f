"""What the tests of opbox's health checks share."""

from support.opbox import shares

# The codes that blame the PMU or the clock.
ALARMS = {
    "no-interrupt",
    "counter-stalled",
    "event-unsupported",
    "pmu-busy",
    "rate-mismatch",
    "low-res-timer",
    "throttled",
}

# For a board's script: `profile NAME ARGUMENTS...` records, and reports as step NAME.report.
PROFILE = """
profile() {
    name=$1
    shift
    step $name $AS opbox record -o /out/$name.opbox "$@"
    step $name.report $AS opbox report -i /out/$name.opbox --format json
}
"""


# Under -icount, CPUs take turns, and an interrupt that is cut off looks slow enough to throttle.
NEVER_THROTTLE = "sysctl -qw kernel.perf_cpu_time_max_percent=0"
# ...and a call to another CPU seems to cost so much that opbox would lower its rate.
KEEP_RATE = "-F 1000"


def finding(document, code):
    found = [each for each in document["findings"] if each["code"] == code]
    assert found, f"no {code} among {document['findings']}"
    return found[0]


def alarms(document):
    return [f for f in document["findings"] if f["code"] in ALARMS and f["severity"] != "note"]


def check_split(report, truth, among_others=False):
    """Holds a report within 5 points of what tests/workloads/split.c measured of itself."""
    percent = {name: shares(report).get(name, 0) for name in ("large", "medium", "small")}
    whole = sum(percent.values()) if among_others else 100
    # Under -icount, a call to another CPU spins until that one has its turn.
    assert whole > 0.6 * (100 - shares(report).get("smp_call_function_single", 0)), report
    for name, share in percent.items():
        assert abs(100 * share / whole - truth[name]) <= 5, (name, truth, report)


def check_profile(board, name, among_others=False):
    """Checks `profile NAME ... -- split` on a board, and returns its report."""
    report = board[f"{name}.report"].ok().json()
    check_split(report, board[name].ok().json(), among_others)
    return report
