"""Different functions of one name have rows of their own, which a reader can tell apart."""

import subprocess

import pytest
from support.configs import holds
from support.fabricate import Profile
from support.opbox import shares

TWIN = """
#include <time.h>
static __attribute__((noinline)) void helper(long until)
{
    while (clock() < until)
        for (volatile int i = 0; i < 200000; i++)
            continue;
}
void ENTRY(long ms) { helper(clock() + ms * 1000); }
"""
MAIN = """
void parse(long), draw(long);
__attribute__((used)) static char padding(void) { __asm__(".fill PADDING"); return 0; }
int main(void) { parse(PARSE); draw(DRAW); return 0; }
"""


def record_twins(opbox, output, parse, draw, padding=1):
    sources = {name: TWIN.replace("ENTRY", name) for name in ("parse", "draw")}
    sources["main"] = MAIN.replace("PADDING", str(padding))
    for name, text in sources.items():
        (opbox.dir / f"{name}.c").write_text(text)
    command = f"gcc -O1 -DPARSE={parse} -DDRAW={draw} main.c parse.c draw.c -o {output}.app"
    subprocess.run(command.split(), cwd=opbox.dir, check=True)
    opbox.run("record", "-g", "-o", output, "--", f"./{output}.app")


def test_static_functions_of_one_name(opbox, config):
    parse, draw = "helper", "helper #2"
    if holds(config, "FEATURE_NAMESAKES"):
        parse, draw = "helper [parse.c]", "helper [draw.c]"
    record_twins(opbox, "p", parse=100, draw=300)
    found = shares(opbox.report("p"))
    assert 15 < found[parse] < 35 and 65 < found[draw] < 85
    folded = opbox.run("report", "p", "--format", "folded").stdout
    assert f";{parse} " in folded and f";{draw} " in folded


@pytest.mark.needs("FEATURE_DIFF", "FEATURE_NAMESAKES")
def test_static_functions_are_matched_across_a_rebuild(opbox):
    record_twins(opbox, "old", parse=100, draw=300)
    record_twins(opbox, "new", parse=300, draw=300, padding=5000)
    rows = opbox.report("new", "--diff", "old", "--fail-over", "50", status=1)["rows"]
    regressed = {row["symbol"]: row["regressed"] for row in rows if row["samples"] > 100}
    assert regressed == {"helper [parse.c]": True, "helper [draw.c]": False}


@pytest.mark.needs("FEATURE_DEMANGLE", "FEATURE_NAMESAKES")
def test_only_overloads_show_their_parameters(opbox):
    rust = "_ZN4demo4drop17h{}E".format
    profile = Profile().add("main _Z4worki", 100).add("main _Z4workd", 200).add("main _Z4resti", 50)
    profile.add([rust("0123456789abcdef")], 20).add([rust("fedcba9876543210")], 10)
    profile.write(opbox.dir / "p")
    names = {"work(int)", "work(double)", "rest", "demo::drop #1", "demo::drop #2"}
    assert set(shares(opbox.report("p"))) == names
    assert "main;work(int) 100" in opbox.run("report", "p", "--format", "folded").stdout
    both = opbox.run("report", "p", "--callers", "work").stdout
    one = opbox.run("report", "p", "--callers", "work(int)").stdout
    assert both.count("called by") == 2 and one.count("called by") == 1


@pytest.mark.needs("FEATURE_DIFF", "FEATURE_DEMANGLE", "FEATURE_NAMESAKES")
def test_a_function_is_matched_though_its_parameters_changed(opbox):
    Profile().add("_Z4worki", 500).add("_Z4workd", 700).write(opbox.dir / "old")
    Profile().add("_Z4workl", 500).add("_Z4workd", 700).write(opbox.dir / "new")
    rows = opbox.report("new", "--diff", "old", "--fail-over", "0")["rows"]
    assert {row["symbol"]: row["old_samples"] for row in rows} == {"work": 500, "work(double)": 700}
