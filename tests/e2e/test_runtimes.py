"""Names from GDB's JIT interface, against LLVM's lli, and from dex files, against dexdump."""

import pytest
from support.builds import HOST
from support.dex import build_dex
from support.opbox import shares

pytestmark = [pytest.mark.slow, pytest.mark.needs("FEATURE_GDB_JIT")]

SOURCE = """
static volatile unsigned sink;
#define SPIN(name, by) __attribute__((noinline)) void name(unsigned n) { while (n--) sink += by; }
SPIN(first, 1)
SPIN(second, 3)
int main(void) { for (int i = 0; i < 400; i++) first(1000000), second(1000000); }
"""


@pytest.mark.parametrize("engine", ["mcjit", "orc"])
def test_llvm_s_code_has_names_and_callers(user_opbox, engine):
    compile = "clang -O1 -g -S -emit-llvm -x c - -o code.ll".split()
    user_opbox.execute(*compile, input=SOURCE)
    user_opbox.env["JITDUMPDIR"] = "/dev/null"  # which would name it too
    user_opbox.run("record", "-g", "--", "lli", f"--jit-kind={engine}", "code.ll")
    rows = user_opbox.report("--children", "--image", "[jit]")["rows"]
    found = {row["symbol"]: row["total_percent"] for row in rows if row["image"] == "[jit]"}
    assert found["first"] > 20 and found["second"] > 20 and found["main"] > 99


@pytest.mark.skipif(HOST != "x86_64", reason="the code is for x86_64")
def test_jit_code_is_unwound_by_its_own_tables(user_opbox):
    flags = "-nostdlib -static -Wl,-Ttext=0x20000000,-e0,--build-id=none,-n"
    code = user_opbox.workload("compiled.S", flags=flags, cc="gcc")
    program = user_opbox.workload("interpreter", cc="gcc")
    user_opbox.run("record", "-g", "--", program, "jit", code, status=None)
    lines = user_opbox.run("report", "--format", "folded").stdout.splitlines()
    hottest = max(lines, key=lambda line: int(line.split()[-1]))
    assert ";main;run_compiled;com.example.Main.loop " in hottest


@pytest.mark.needs("FEATURE_DEX")
def test_interpreted_methods_have_the_names_that_dexdump_gives(user_opbox):
    dex, offsets = build_dex()
    program = user_opbox.workload("interpreter", cc="gcc")
    inner = {name: at for name, at in offsets.items() if name != "com.example.Main.main"}
    places = [offsets["com.example.Main.main"], *inner.values()]
    user_opbox.run("record", "-g", "--", program, user_opbox.copy(dex), *places)
    rows = user_opbox.report("--children")["rows"]
    found = {row["symbol"]: row["total_percent"] for row in rows if row["image"] == "[dex]"}
    assert found.pop("com.example.Main.main") > 95
    assert found == pytest.approx(dict.fromkeys(inner, 100 / len(inner)), abs=5)
    assert shares(user_opbox.report())["spin"] > 90
