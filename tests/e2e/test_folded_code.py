"""Several names for one piece of code: functions that were folded, and true aliases."""

import pytest
from support.binaries import assemble, functions, name_of, name_offsets, offset_of, offsets
from support.builds import check_run

TWINS = """
#include <time.h>
static inline __attribute__((always_inline)) void IDLE_STEP(volatile int *i) { *i += 1; }
static inline __attribute__((always_inline)) void BUSY_STEP(volatile int *i) { *i += 1; }
#define SPIN(step) while (clock() < 200000) for (volatile int i = 0; i < 200000;) step(&i)
__attribute__((noinline)) void a(void) { SPIN(IDLE_STEP); }
__attribute__((noinline)) void a_busy(void) { SPIN(BUSY_STEP); }
int main(int argc, char **argv) { if (argc > 1) a(); a_busy(); return 0; }
"""


def link_twins(directory, linker):
    flags = ["-O1", "-g", "-ffunction-sections", f"-fuse-ld={linker}", "-Wl,--icf=all"]
    check_run(["gcc", *flags, "-xc", "-", "-o", directory / "twins"], input=TWINS)
    return directory / "twins"


def name_shared_by(directory, *names):
    """A name may start with its binding, as in "weak:f"."""
    source = ".text\n"
    for binding, _, name in (each.rpartition(":") for each in names):
        source += (
            f".{binding or 'globl'} {name}\n.type {name},@function\n.size {name},16\n{name}:\n"
        )
    path = assemble(directory, source + ".skip 16\n")
    (got,) = name_offsets(path, [offset_of(path, name)])
    return got


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
def test_folded_functions_are_all_named(linker, tmp_path):
    path = link_twins(tmp_path, linker)
    assert name_of(path, offset_of(path, "a")) == "a | a_busy"


def test_a_profile_shows_the_one_that_ran(opbox, tmp_path):
    opbox.run("record", "--", opbox.copy(link_twins(tmp_path, "lld")))
    assert "a | a_busy" in opbox.run("report").stdout
    assert "STEP" not in opbox.full.run("report", "--inline").stdout
    (function,) = opbox.full.json("annotate", "a_busy")["functions"]
    assert function["symbol"] == "a | a_busy"


@pytest.mark.parametrize(
    "names, shown",
    [
        (["malloc", "__libc_malloc", "local:__GI___libc_malloc"], "malloc"),
        (["free", "cfree", "__libc_free"], "free"),
        (["fopen", "weak:fopen64", "_IO_fopen", "local:_IO_new_fopen"], "fopen"),
        (["strchr", "weak:index"], "strchr"),
        (["frexp", "local:__frexp", "local:frexpf32x", "local:frexpf64"], "frexp"),
        (["glob", "glob64"], "glob"),
        (["work", "local:work.localalias"], "work"),
        (["__adddf3", "__aeabi_dadd"], "__adddf3"),
        (["weak:_ZN3BoxC1Ev", "weak:_ZN3BoxC2Ev"], "Box::Box()"),
        (["_ZN3BoxD1Ev", "_ZN3BoxD2Ev"], "Box::~Box()"),
        (["step1", "step2"], "step1 | step2"),
        (["stepC1", "stepC2"], "stepC1 | stepC2"),
        (["local:_hidden", "shown"], "_hidden | shown"),
        (["weak:_Z3maxIiEvv", "weak:_Z3maxIjEvv"], "void max<int>() | void max<unsigned int>()"),
        (["local:__dl__Z3onev", "local:__dl_two"], "one() | two"),
        (["_ZN1m4drop17h0123456789abcdefE", "_ZN1m4drop17hfedcba9876543210E"], "m::drop"),
        (list("fedcba"), "a | b | c | d | ..."),
    ],
)
def test_aliases_get_one_name_and_other_functions_each_theirs(names, shown, tmp_path):
    assert name_shared_by(tmp_path, *names)["demangled"] == shown


def test_the_c_library_keeps_its_plain_names():
    path = check_run(["gcc", "-print-file-name=libc.so.6"]).strip()
    names = ["malloc", "free", "fopen", "printf", "puts", "read", "strtol", "pthread_mutex_lock"]
    known = {name.partition("@")[0]: place for name, place in functions(path, "-D").items()}
    got = name_offsets(path, offsets(path, [known[name][0] for name in names]))
    assert [each["name"] for each in got] == names
