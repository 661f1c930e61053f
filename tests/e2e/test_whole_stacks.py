"""Stacks that are hard to walk, with default options, against the calls in their source."""

import os
import re
import resource
from collections import Counter

import pytest
from support.builds import BUILD, HOST, ROOT, check_run
from support.stacks import CUT, folded, share

TABLES = "-O2 -fomit-frame-pointer -pthread -Wl,-z,now"
FRAME_POINTERS = "-O2 -fno-omit-frame-pointer -pthread -Wl,-z,now"
MAIN = r"_start;[^;]*;[^;]*;main;"
THREAD = r"(?!\[cut)[^;]*;"
ON_X86 = pytest.mark.skipif(HOST != "x86_64", reason="the workload's assembly is for x86_64")
FITS = pytest.mark.needs("FEATURE_STACK_FIT", "UNWIND_TABLE")


def record(opbox, *arguments, flags=TABLES, options=(), **how):
    program = opbox.workload("awkward", cc="gcc", flags=flags)
    return opbox.run("record", "-g", *options, "--", program, *arguments, **how)


def stacks_in(opbox, function="spin"):
    """The stacks that pass through a function, up to it."""
    stacks = Counter()
    for frames, count in folded(opbox.run("report", "--format", "folded").stdout).items():
        if function in frames:
            stacks[frames[: frames.index(function) + 1]] += count
    return stacks


def check(stacks, calls):
    """Every stack is just those calls."""
    assert share(stacks, f"^{calls}$") == 1, stacks


def advice(opbox):
    return next(f["advice"] for f in opbox.report()["findings"] if f["code"] == "stacks-cut")


@FITS
@pytest.mark.parametrize("frames", [40, 110])
def test_the_copy_fits_a_deep_program_from_its_start(opbox, frames):
    record(opbox, 0.4, "deep", frames, options=("-F", 250))
    check(stacks_in(opbox), f"{MAIN}(deep;){{{frames}}}spin")


@FITS
@pytest.mark.alone
def test_the_copy_follows_a_program_without_loss_or_bias(any_opbox):
    truth = float(record(any_opbox, 3.2, "phases").stdout)
    report, stacks = any_opbox.report(), stacks_in(any_opbox)
    # With two sizes running, or none, one phase alone would move the count by a quarter.
    assert report["lost"] == 0 and abs(stacks.total() / 3200 - 1) < 1 / 8
    assert abs(share(stacks, "deep;spin") - truth) < 0.03
    # The copy has shrunk by the first deep phase, and grows within some 64 samples of it.
    assert share(stacks, rf"^{MAIN}phases;(near|far(;deep){{80}});spin$") > 0.95
    assert share(stacks, rf"^({MAIN}phases;(near|far(;deep){{80}})|\[cut\](;deep)+);spin$") == 1


def limit(kind, most):
    return lambda: resource.setrlimit(kind, (most, most))


@FITS
def test_the_copy_stays_within_the_memory_that_a_user_may_lock(user_opbox):
    little = limit(resource.RLIMIT_MEMLOCK, os.cpu_count() * 260 * 1024)
    record(user_opbox, 0.2, "deep", 110, preexec_fn=little)
    check(stacks_in(user_opbox), r"\[cut\];(deep;)+spin")
    assert re.search(r"copies of only \d+K\..* ulimit -l \d+$", advice(user_opbox))


@FITS
@pytest.mark.alone
def test_the_rate_that_is_advised_makes_the_stacks_whole(opbox):
    record(opbox, 0.2, "deep", 110, options=("-F", 8000))
    rate = re.search(r"copies of only \d+K\. Use -F (\d+)\.", advice(opbox))[1]
    record(opbox, 0.3, "deep", 110, options=("-F", rate))
    check(stacks_in(opbox), f"{MAIN}(deep;){{110}}spin")


@FITS
def test_few_descriptors_cost_the_larger_copies_and_not_the_recording(opbox):
    enough_for_one_size = 64 + 4 * os.cpu_count()
    record(opbox, 0.2, "deep", 40, preexec_fn=limit(resource.RLIMIT_NOFILE, enough_for_one_size))
    check(stacks_in(opbox), r"\[cut\];(deep;)+spin")
    assert "deeper than the 8K that was copied; use --stack-size 64K" in advice(opbox)


@FITS
def test_pages_that_were_never_touched_stop_only_the_first_copies(opbox):
    record(opbox, 1, "hole", options=("-F", 250))
    stacks = stacks_in(opbox)
    assert share(stacks, f"^{MAIN}hole;spin$") > 0.5
    check(stacks, rf"({MAIN}|\[cut\];)hole;spin")


@pytest.mark.needs("UNWIND_TABLE")
def test_polling_copies_a_deep_stack(opbox):
    record(opbox, 1, "deep", 110, options=("--source", "poll"))
    stacks = stacks_in(opbox)
    assert stacks and all(frames.count("deep") == 110 and CUT not in frames for frames in stacks)


@pytest.mark.needs("UNWIND_TABLE")
@pytest.mark.parametrize("in_thread, start", [(0, THREAD + "main;"), (1, THREAD)])
def test_frame_pointers_lead_on_from_a_frame_that_no_copy_holds(opbox, in_thread, start):
    record(opbox, 0.2, "huge", in_thread, flags=FRAME_POINTERS)
    check(stacks_in(opbox), f"([^;[]*;)*{start}above_huge;huge;spin")


@pytest.mark.needs("UNWIND_TABLE")
def test_they_stop_where_they_would_pass_over_a_caller(opbox):
    record(opbox, 0.2, "gap", flags=FRAME_POINTERS)
    check(stacks_in(opbox), r"\[cut\];unchained;above_huge;huge;spin")
    assert "at most 64K; to go further, build awkward and" in advice(opbox)


@ON_X86
@pytest.mark.needs("UNWIND_GENERATED", "UNWIND_TABLE")
@pytest.mark.parametrize("flags", [TABLES, FRAME_POINTERS], ids=["tables", "frame-pointers"])
@pytest.mark.parametrize("shape", range(5))
def test_generated_code_of_any_shape_keeps_its_caller(opbox, shape, flags):
    record(opbox, 0.3, "stub", shape, flags=flags)
    check(stacks_in(opbox), f"{MAIN}stub;[^;]*;spin")


@ON_X86
@pytest.mark.needs("UNWIND_TABLE")
@pytest.mark.parametrize("flags", [TABLES, FRAME_POINTERS], ids=["tables", "frame-pointers"])
@pytest.mark.parametrize(
    "mode, calls", [("realigned", "realigned;realign"), ("scratch", "scratch;based_on_rax")]
)
def test_a_frame_can_be_based_on_any_register(opbox, mode, calls, flags):
    record(opbox, 0.3, mode, flags=flags)
    check(stacks_in(opbox, calls.split(";")[1]), MAIN + calls)


@ON_X86
@pytest.mark.needs("UNWIND_FIBRES", "UNWIND_TABLE")
@pytest.mark.parametrize("way", range(8))
def test_a_fibre_is_whole_however_it_was_started(opbox, way):
    record(opbox, 0.1, "fibre", way)
    check(stacks_in(opbox), (r"start_\w+;" if way >= 4 else "") + "fibre_body;spin")


@ON_X86
@pytest.mark.needs("UNWIND_TABLE")
@pytest.mark.parametrize("way", range(2))
def test_a_wrong_table_does_not_pass_for_the_start_of_a_fibre(opbox, way):
    record(opbox, 0.1, "liar", way)
    check(stacks_in(opbox), r"\[cut\];claims_\w+;spin")
    assert "Build awkward with" in advice(opbox)


@ON_X86
@pytest.mark.slow
@pytest.mark.needs("UNWIND_FIBRES", "UNWIND_TABLE")
def test_go_keeps_its_callers_of_c_and_invents_none_on_its_system_stack(opbox):
    program = opbox.dir / "calls_c"
    env = os.environ | {"GOCACHE": str(BUILD / "go-cache")}
    check_run(["go", "build", "-o", program, ROOT / "tests/workloads/calls_c.go"], env=env)
    opbox.run("record", "-g", "--", program)
    check(
        stacks_in(opbox, "spin_in_c"),
        r"runtime\.goexit[^;]*;runtime\.main;main\.main;main\.callC;main\._Cfunc_spin_in_c[^;]*;"
        r"(runtime\.cgocall;)?runtime\.asmcgocall[^;]*;spin_in_c",
    )
    check(
        stacks_in(opbox, "runtime.gcBgMarkWorker.func2"),
        r"(runtime\.goexit[^;]*;runtime\.gcBgMarkWorker;)?runtime\.systemstack[^;]*;[^;]*",
    )
