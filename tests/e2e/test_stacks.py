"""Call stacks of real programs on this machine."""

import errno
import random
import re
import shutil
import sys

import pytest
from support import machine
from support.builds import HOST, check_run
from support.configs import holds
from support.stacks import CUT, Score, build_goroutine, folded, share

TABLES = "-O2 -fomit-frame-pointer"
BARE = f"{TABLES} -fno-unwind-tables -fno-asynchronous-unwind-tables"
FRAME_POINTERS = "-O2 -fno-omit-frame-pointer"
BUILDS = {
    "gcc": ("gcc", TABLES),
    "clang": ("clang", TABLES),
    "no-header": ("gcc", f"{TABLES} -static"),
    "lazy-plt": ("gcc", f"{TABLES} -Wl,-z,lazy -no-pie"),
    "debug-frame": ("gcc", f"{BARE} -g"),
    "compressed-debug-frame": ("gcc", f"{BARE} -g -gz"),
    "musl": (None, TABLES),
    "musl-no-tables": (None, BARE),
}
USER_ONLY = ("-e", "cpu-clock:u")


def deep(opbox, build):
    cc, flags = BUILDS.get(build) or ("gcc", build)
    return opbox.workload("deep", cc=cc, flags=flags)


def record(opbox, *arguments, **options):
    """The folded report."""
    opbox.run("record", "-g", *arguments, **options)
    return opbox.run("report", "--format", "folded").stdout


def cut_finding(opbox):
    return next(f for f in opbox.report()["findings"] if f["code"] == "stacks-cut")


@pytest.mark.parametrize(
    "build, mode",
    [(build, "sort") for build in BUILDS]
    + [(build, mode) for build in ("gcc", "musl") for mode in ("thread", "signal")],
)
def test_stacks_through_qsort_are_exactly_right(opbox, config, build, mode):
    stacks = record(opbox, *USER_ONLY, "--", deep(opbox, build), 1.6, mode)
    # Without tables these are cut, but what there is of them must be true.
    Score(stacks, mode).check(99 if holds(config, "UNWIND_TABLE") else 0)
    assert "[cut];wrapper_cmp " not in stacks, "musl's function of a single jump has no rule"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.needs("UNWIND_TABLE")
def test_the_table_in_a_debug_file_leads_where_instructions_do_not(opbox, config, build_id):
    program = deep(opbox, f"{BARE} -g -Wl,--build-id={build_id}")
    debug = opbox.dir / ".debug/deep.debug"
    debug.parent.mkdir()
    packing = "--compress-debug-sections=" + ("zlib" if holds(config, "FEATURE_ZLIB") else "none")
    check_run(["objcopy", "--only-keep-debug", packing, program, debug])
    check_run(["objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program])

    def whole():
        stacks = record(opbox, *USER_ONLY, "--unwind", "table", "--", program, 0.2, "forever")
        return share(folded(stacks), "^_start;.*;main;never_return;spin_forever$")

    assert whole() > 0.95
    debug.unlink()
    assert HOST != "x86_64" or whole() < 0.05


@pytest.mark.needs("UNWIND_TABLE")
def test_an_ordinary_user_gets_whole_stacks(user_opbox):
    Score(record(user_opbox, *USER_ONLY, "--", deep(user_opbox, "gcc"), 1.6)).check(99)
    assert user_opbox.report()["verdict"] == "good"


@pytest.mark.needs("SOURCE_POLL")
@pytest.mark.alone
def test_polling_gets_whole_stacks(opbox):
    stacks = record(opbox, "--source", "poll", "--", deep(opbox, "gcc"), 1)
    Score(stacks).check(95, least=100)


@pytest.mark.needs("UNWIND_TABLE")
def test_stacks_get_through_the_vdso(opbox):
    stacks = folded(record(opbox, *USER_ONLY, "--", deep(opbox, "gcc"), 0.3, "clock"))
    assert share(stacks, "^_start;.*;main;read_clock") > 0.95


def test_a_coroutine_is_whole_at_its_start(opbox):
    stacks = folded(record(opbox, *USER_ONLY, "--", deep(opbox, "gcc"), 0.2, "context"))
    assert share(stacks, r"^(?!\[cut)[^;]*;spin_aside;spin") > 0.95, stacks


@pytest.mark.slow
def test_a_goroutine_is_whole_at_its_start(opbox):
    stacks = folded(record(opbox, *USER_ONLY, "--", opbox.copy(build_goroutine())))
    assert share(stacks, r"^runtime\.goexit[^;]*;runtime\.main;main\.main;main\.spin") > 0.9, stacks


@pytest.mark.needs("UNWIND_TABLE")
def test_a_signal_stack_ends_the_walk_and_the_code_is_not_blamed(opbox):
    stacks = folded(record(opbox, *USER_ONLY, "--", deep(opbox, "gcc"), 0.2, "aside"))
    assert share(stacks, r"^\[cut\];.*;spin_aside;spin") > 0.95, stacks
    finding = cut_finding(opbox)
    assert "with no user stack" in finding["message"]
    assert finding["advice"] == "The inner frames are right."


@machine.needs_kernel_names
def test_kernel_frames_join_user_frames(opbox, config):
    stacks = folded(record(opbox, "--", deep(opbox, "gcc"), 0.3, "kernel"))
    start = "_start;.*" if holds(config, "UNWIND_TABLE") else r"(?!\[cut).*"
    assert share(stacks, f"^{start};main;read_zeros;[^;]*read;.*sys") > 0.8


@pytest.mark.parametrize(
    "mode, calls",
    [("shallow", "(recurse;){3}spin"), ("large", "(recurse;){3}spin"), ("clock", "read_clock")],
)
def test_frame_pointers_skip_no_caller_of_code_that_lacks_them(opbox, mode, calls):
    program = deep(opbox, FRAME_POINTERS)
    stacks = folded(record(opbox, *USER_ONLY, "--unwind", "fp", "--", program, 0.3, mode))
    assert share(stacks, rf"^(?!\[cut).*main;{calls}") > 0.95, stacks


@pytest.mark.needs("UNWIND_TABLE")
@pytest.mark.skipif(HOST != "x86_64", reason="needs a C library without frame pointers")
def test_frame_pointers_end_at_qsort_and_the_remedy_is_tables(opbox):
    program = deep(opbox, FRAME_POINTERS)
    score = Score(record(opbox, *USER_ONLY, "--unwind", "fp", "--", program, 0.3))
    score.check(0)
    assert score.cut > score.right, score
    assert "--unwind auto" in cut_finding(opbox)["advice"]


@pytest.mark.needs("!UNWIND_TABLE")
def test_a_build_without_tables_names_what_brings_them(opbox):
    done = opbox.run("record", "--unwind", "table", "--", "true", status=1)
    assert "CONFIG_UNWIND_TABLE" in done.stderr


@pytest.mark.parametrize(
    "mode, least_depth, advice", [("recurse", 80, "--stack-size 64K"), ("large", 1, "at most 64K")]
)
@pytest.mark.needs("UNWIND_TABLE")
def test_a_stack_beyond_the_copy_keeps_its_inner_frames_and_is_counted(
    opbox, mode, least_depth, advice
):
    options = (*USER_ONLY, "--stack-size", "8K", "--unwind", "table")
    stacks = folded(record(opbox, *options, "--", deep(opbox, "gcc"), 0.3, mode))
    assert share(stacks, rf"^\[cut\];(recurse;){{{least_depth},}}spin(;scramble)?$") > 0.95
    finding = cut_finding(opbox)
    assert int(re.search(r"\((\d+)%\)", finding["message"])[1]) >= 95
    assert finding["severity"] == "warning" and advice in finding["advice"]


@pytest.mark.needs("UNWIND_TABLE")
def test_the_remedy_gives_all_500_calls(opbox):
    program = deep(opbox, "gcc")
    stacks = folded(
        record(opbox, *USER_ONLY, "-F", 300, "--stack-size", "63K", "--", program, 0.5, "recurse")
    )
    assert share(stacks, "^_start;.*;main;(recurse;){500}spin") > 0.8


@pytest.mark.skipif(HOST != "x86_64", reason="needs an x86 kernel")
@pytest.mark.needs("UNWIND_TABLE")
def test_a_32_bit_process_on_a_64_bit_kernel(opbox):
    program = opbox.workload("bare32", cc="gcc", flags=f"{TABLES} -m32 -nostdlib -static -fno-pie")
    try:
        opbox.execute(program)
    except OSError as error:
        assert error.errno == errno.ENOEXEC
        pytest.skip("this kernel runs no 32-bit programs")
    stacks = folded(record(opbox, *USER_ONLY, "-F", 4000, "--", program))
    assert share(stacks, "^_start;begin;outer(;inner)?$") > 0.99


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.needs("UNWIND_TABLE")
def test_damaged_tables_do_not_stop_a_recording(make_opbox, config, seed):
    opbox = make_opbox(config=config, sanitized=True)
    program = deep(opbox, "gcc")
    content, rng = bytearray(program.read_bytes()), random.Random(seed)
    sections = check_run(["readelf", "-SW", program])
    for offset, size in re.findall(r"\.eh_frame\w* +\w+ +\w+ (\w+) (\w+)", sections):
        for _ in range(int(size, 16) // 20):
            content[int(offset, 16) + rng.randrange(int(size, 16))] = rng.randrange(256)
    program.write_bytes(content)
    assert share(folded(record(opbox, *USER_ONLY, "--", program, 0.3)), "(compare|scramble)$") > 0.2


@pytest.mark.slow
@pytest.mark.needs("UNWIND_TABLE")
def test_tables_at_4000_hz_fit_in_8_mib_and_lose_nothing(opbox):
    script = f"{deep(opbox, 'gcc')} 3 paths && grep VmHWM /proc/$PPID/status"
    done = opbox.run("record", "-g", "-F", 4000, "--", "sh", "-c", script)
    assert int(re.search(r"VmHWM:\s+(\d+)", done.stdout)[1]) < 8 * 1024
    report = opbox.report()
    assert report["samples"] > 6000 and report["lost"] == 0


PYTHON = """
import json, re, time
while time.process_time() < 1:
    rows = [{"n": n, "text": re.sub("[aeiou]", "", "profile %d" % n)} for n in range(500)]
    sorted(json.loads(json.dumps(rows)), key=lambda row: row["text"])
"""


def command_for(opbox, name):
    if name == "python3":
        return ["/usr/bin/python3", "-c", PYTHON]
    if name == "xz":
        return ["xz", "-T1", "-fk", opbox.copy(shutil.which("bash"))]
    return [opbox.workload("containers.cc", cc="g++", flags="-O2")]


def perf_stacks(data):
    """Whether each of perf's stacks got out to the C library's start code."""
    script = check_run(["perf", "script", "-i", data, "--no-inline", "-F", "ip,sym"])
    return ["libc_start_main" in stack for stack in script.strip().split("\n\n")]


@pytest.mark.needs("UNWIND_TABLE")
@pytest.mark.skipif(HOST != "x86_64", reason="the workload is x86_64 assembly")
def test_a_jump_to_a_landing_pad_has_its_callers(opbox):
    stacks = folded(record(opbox, *USER_ONLY, "--", opbox.workload("landing", cc="gcc")))
    assert share(stacks, "^_start;.*;main;catcher;hand_over$") > 0.95


PROGRAMS = pytest.mark.parametrize("name", ["python3", "xz", "c++"])


@pytest.mark.slow
@PROGRAMS
@pytest.mark.needs("APPLET_IMPORT")
def test_as_many_stacks_reach_the_entry_point_as_with_perf(opbox, name):
    """Both unwind the same samples, as the share of deep stacks differs from run to run."""
    command, data = command_for(opbox, name), opbox.dir / "perf.data"
    perf = ["perf", "record", "-N", *USER_ONLY, "-F", 500, "--call-graph", "dwarf", "-o", data]
    machine.require_perf_event(opbox)
    opbox.execute(*perf, "--", *command)
    theirs = perf_stacks(data)
    opbox.run("import", data, "-o", "p")
    stacks = folded(opbox.run("report", "-i", "p", "--format", "folded").stdout)
    ours = sum(n for frames, n in stacks.items() if "libc_start_main" in ";".join(frames))
    print(f"{name}: opbox {ours}, perf {sum(theirs)}, of {len(theirs)}", file=sys.stderr)
    assert stacks.total() == len(theirs)
    assert ours >= sum(theirs) > 0.8 * len(theirs)


@pytest.mark.slow
@PROGRAMS
@pytest.mark.needs("UNWIND_TABLE")
def test_real_programs_have_whole_stacks_where_the_copy_holds_them(opbox, name):
    options = (*USER_ONLY, "-F", 250, "--stack-size", "24K")
    stacks = folded(record(opbox, *options, "--", *command_for(opbox, name)))
    assert share(stacks, "libc_start_main") > 0.95
    if any(frames[0] == CUT for frames in stacks):
        counts = re.findall(r"[:,] (\d+) ([a-z ]+)", cut_finding(opbox)["message"])
        causes = {cause: int(count) for count, cause in counts}
        # Just before their last jump, the word that they "return" by is a landing pad's address.
        landing = stacks[CUT, "_Unwind_RaiseException"] + stacks[CUT, "_Unwind_Resume"]
        assert causes and set(causes) <= {"to keep up", "at false callers"}, stacks
        assert causes.get("at false callers", 0) <= landing, stacks
