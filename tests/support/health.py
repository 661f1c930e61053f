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


def finding(document, code):
    found = [each for each in document["findings"] if each["code"] == code]
    assert found, f"no {code} among {document['findings']}"
    return found[0]


def alarms(document):
    return [f for f in document["findings"] if f["code"] in ALARMS and f["severity"] != "note"]


def check_split(report, truth, points=5):
    """Holds a report against what tests/workloads/split.c measured of itself."""
    percent = shares(report)
    for name in ("large", "medium", "small"):
        assert abs(percent.get(name, 0) - truth[name]) <= points, (name, truth, report)


def check_profile(board, name):
    """Checks `profile NAME ... -- split` on a board, and returns its report."""
    report = board[f"{name}.report"].ok().json()
    check_split(report, board[name].ok().json())
    return report
