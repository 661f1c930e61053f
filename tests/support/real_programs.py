"""Jobs for programs that opbox's authors did not write, each of about a third of a second."""

from dataclasses import dataclass


def query(rows):
    counter = f"select 1 union all select i + 1 from n where i < {rows}"
    return f"with recursive n(i) as ({counter}) select count(*) from n;"


@dataclass(frozen=True)
class Job:
    """`command` reads `work` from its input, as often as it is sent, and prints `answer`."""

    command: str
    work: str
    answer: str
    process: str  # the one that does the work
    image: str  # the start of the name of the file where most of that is
    symbol: str | None  # the hottest function there that has a name, where one stands out


JOBS = [
    Job("sqlite3 -batch", query(10**6), "1000000", "sqlite3", "libsqlite3", "sqlite3VdbeExec"),
    Job(
        "/usr/bin/python3 -uiq",
        "print(sum(1 for i in range(3000000) if i % 3 and i % 5 or i is None))",
        "1600000",
        "python3",
        "python3",
        "_PyEval_EvalFrameDefault",
    ),
    Job("sh", "gcc -O2 -S sums.c && grep -c '^sum.*:' sums.s", "120", "cc1", "cc1", None),
]
SUMS_C = "".join(
    f"int sum{k}(int *p, int n) {{ int s = 0; while (n--) s += p[n] * {k} / (n | 1); return s; }}\n"
    for k in range(120)
)
