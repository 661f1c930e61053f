"""`report` on real recordings: beside perf's, by source line, and with odd names or no samples."""

import json
import re
from collections import Counter

import pytest
from support.builds import ROOT
from support.configs import formats
from support.opbox import finding_codes, shares
from support.stalls import Stalls

PYTHON_WORK = "d = {}\nfor i in range(4000000): d[i % 5000] = str(i * i).count('1')"
PROGRAMS = {
    "xz": "xz -6 -T1 -c /usr/bin/python3 | head -c 600000 >/dev/null",
    "python3": f'/usr/bin/python3 -c "{PYTHON_WORK}"',
    "gcc": "gcc -O2 -S -o /dev/null big.c",
}


def perf_shares(opbox, key):
    """Percent by name, for the samples outside opbox itself."""
    command = f"perf report -i perf.data --stdio -q -n -t ! --sort comm,{key} --no-demangle"
    samples = Counter()
    for line in filter(None, opbox.execute(*command.split()).stdout.splitlines()):
        _, count, process, name, *_ = (field.strip() for field in line.split("!"))
        if process not in ("opbox", "perf-exec"):
            samples[re.sub(r"^\[.\] ", "", name).replace(".kallsyms", "")] += int(count)
    return {name: 100 * count / samples.total() for name, count in samples.items()}


@pytest.mark.slow
@pytest.mark.parametrize("program", PROGRAMS)
def test_top_images_and_symbols_agree_with_perf(opbox, program):
    """Both watch the same run, so they differ by noise, and by small rows that have aliases."""
    function = (
        "int f{0}(int *p, int n) {{ int s = 0; while (n--) s += p[n] * {0} / (n | 1); return s; }}"
    )
    (opbox.dir / "big.c").write_text("\n".join(map(function.format, range(300))))
    peer = "perf record -q -N -e cpu-clock -F 3989 -o perf.data --".split()
    ours = [*opbox.command, "record", "-e", "cpu-clock", "-F", "4000", "--"]
    opbox.execute(*peer, *ours, "sh", "-c", PROGRAMS[program])
    for key, peer_key in (("image", "dso"), ("symbol", "symbol")):
        report = opbox.report("--by", key, "--no-demangle")
        mine = Counter()
        for name, percent in shares(report, key).items():
            mine[(name or "").rsplit("/", 1)[-1]] += percent
        # perf lists code that has no name by address.
        theirs = Counter({n: p for n, p in perf_shares(opbox, peer_key).items() if n[:2] != "0x"})
        del mine[""]
        noise = 500 / report["samples"] ** 0.5
        for name in {name for side in (mine, theirs) for name, _ in side.most_common(5)}:
            print(f"{program} {key} {name}: {mine[name]:.1f} and perf {theirs[name]:.1f}")
            share = max(mine[name], theirs[name]) / 100
            allowed = 2 + noise * (2 * share * (1 - share)) ** 0.5
            assert mine[name] == pytest.approx(theirs[name], abs=allowed), name


@pytest.mark.needs("FEATURE_LINES")
def test_lines_and_inlined_functions(opbox):
    opbox.run("record", "-g", "--", opbox.workload("inlined_call"))
    source = (ROOT / "tests/workloads/inlined_call.c").read_text().splitlines()
    hottest = opbox.report("--by", "line")["rows"][0]
    assert hottest["symbol"] == "scramble" and hottest["file"].endswith("inlined_call.c")
    assert "the hot line" in source[hottest["line"] - 1]
    assert f"inlined_call.c:{hottest['line']} " in opbox.run("report", "--by", "line").stdout
    assert opbox.report()["rows"][0]["symbol"] == "churn"
    assert opbox.report("--inline")["rows"][0]["symbol"] == "scramble"
    assert ";main;churn;scramble " in opbox.run("report", "--inline", "--format", "folded").stdout


def test_a_program_too_short_to_sample(opbox, config):
    opbox.run("record", "-F", "1", "--", "true")
    assert "few-samples" in finding_codes(opbox.report())
    for form in formats(config):
        result = opbox.run("report", "--format", form)
        assert "longer" in result.stdout + result.stderr


def test_odd_thread_names_stay_one_field(opbox):
    program = opbox.workload("split")
    names = ["[io 0]", "a;b", "pool 12", "caf\udce9"]
    for name in names:
        (opbox.dir / name).symlink_to(program)
    opbox.run("record", "--", "sh", "-c", 'for name; do "./$name" 0.1; done', "sh", *names)
    report = opbox.report("--by", "thread")
    assert {"[io 0]", "a;b", "pool 12", "caf\ufffd"} <= set(shares(report, "thread"))
    folded = opbox.run("report", "--by", "thread", "--format", "folded").stdout.splitlines()
    assert {line.count(";") for line in folded} == {2}
    assert sum(int(line.rsplit(" ", 1)[1]) for line in folded) == report["samples"]


@pytest.mark.parametrize("runs", [1, pytest.param(40, marks=pytest.mark.long)])
def test_cpu_use_is_what_the_program_measured(opbox, runs):
    program, held, stalls = opbox.workload("split"), 0, Stalls(opbox)
    for _ in range(runs):
        before = stalls.seconds()
        used = json.loads(opbox.run("record", "--", program, 0.5).stdout)["seconds"]
        sampleable = 1 - (stalls.seconds() - before) / used
        report = opbox.report("--by", "thread")
        row, truth = report["rows"][0], 100 * used / report["seconds"]
        assert 0.92 * sampleable <= row["cpu_percent"] / truth <= 1.08
        held += abs(row["cpu_percent"] - truth) <= row["cpu_margin"]
    print(f"the margin held in {held} of {runs} runs")
    assert runs == 1 or held >= 0.9 * runs
