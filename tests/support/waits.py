"""Checks of wall-time reports against what tests/workloads/waiter.c says of itself."""


def own_account(stdout):
    return {name: float(value) for name, value in map(str.split, stdout.splitlines())}


def totals(report):
    """Seconds by function, with its callees."""
    found = {}
    for row in report["rows"]:
        found[row["symbol"]] = found.get(row["symbol"], 0) + row["total_seconds"]
    return found


def states(report):
    return {row["state"]: row["seconds"] for row in report["rows"]}


def check_functions(report, account, points):
    found, whole = totals(report), sum(account.values())
    for name, seconds in account.items():
        assert abs(found.get(name, 0) - seconds) <= whole * points / 100, (name, found, account)
