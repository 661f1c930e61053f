"""ophelp, op-check-perfevents, and what ocount does without a PMU of its own."""

import errno
import re
import signal

import pytest
from support.builds import ROOT, build_seam
from support.machine import require_perf_event

pytestmark = pytest.mark.needs("APPLET_OPHELP", "APPLET_OCOUNT")


def ophelp(opbox, *arguments, **options):
    return opbox.execute(opbox.link("ophelp"), *arguments, **options)


@pytest.fixture
def counting(make_opbox):
    opbox = make_opbox(build_seam("counting_pmu"))
    require_perf_event(opbox)
    return opbox


def ocount(opbox, *arguments, **options):
    return opbox.execute(opbox.link("ocount"), *arguments, **options)


@pytest.mark.parametrize("name", ["ophelp", "ocount"])
def test_the_first_dotted_number_is_a_version_from_1(opbox, name):
    line = opbox.execute(opbox.link(name), "-v").stdout
    assert re.fullmatch(rf"{name}: oprofile 1\.\d+\.\d+ compiled on .*opbox.*\n", line)


@pytest.mark.parametrize(
    "cpu_type, name, default, pairs",
    [
        ("arm/armv7", "ARM Cortex-A8", "CPU_CYCLES", "INST_RETIRED L1D_CACHE_REFILL L1D_CACHE"),
        ("arm/armv7-ca9", "ARM Cortex-A9", "CPU_CYCLES", "INST_RETIRED L1D_CACHE_REFILL"),
        ("arm/armv8-ca57", "ARM Cortex-A57", "CPU_CYCLES", "INST_RETIRED L1D_CACHE"),
        ("arm/armv8-xgene", "APM X-Gene", "CPU_CYCLES", "INST_RETIRED"),
        ("arm/armv7-scorpionmp", "ARMv7 ScorpionMP", "CPU_CYCLES", "INSTR_EXECUTED"),
        ("arm/xscale2", "ARM/XScale PMU2", "CPU_CYCLES", "INSN_EXECUTED DCACHE_MISS"),
        ("arm/armv6", "ARM V6 PMU", "CPU_CYCLES", "INSN_EXECUTED"),
        (
            "i386/arch_perfmon",
            "Intel Architectural Perfmon",
            "CPU_CLK_UNHALTED",
            "INST_RETIRED LLC_MISSES LLC_REFS BR_INST_RETIRED BR_MISS_PRED_RETIRED",
        ),
        ("mips/34K", "MIPS 34K", "CPU_CYCLES", "INSTRUCTIONS"),
        ("mips/1004K", "MIPS 1004K", "CPU_CYCLES", "INSTRUCTIONS"),
        ("timer", "CPU with timer interrupt", "CPU_CYCLES", "TIMER"),
    ],
)
def test_cpu_types(opbox, cpu_type, name, default, pairs):
    assert ophelp(opbox, "-c", cpu_type, "-r").stdout == f"{name}\n"
    assert ophelp(opbox, "-c", cpu_type, "-d").stdout == f"{default}:100000:0:1:1\n"
    specs = [f"{event}:500000:0:1:1" for event in [default, *pairs.split()]]
    assert len(ophelp(opbox, "-c", cpu_type, "-e", *specs).stdout.split()) == len(specs)
    listing = ophelp(opbox, "-c", cpu_type).stdout
    assert listing.startswith(f'oprofile: available events for CPU type "{name}"\n\n')
    assert re.search(rf"^{default}: \(counter: all\)\n\t.+ \(min count: \d+\)$", listing, re.M)


ANDROID_NAMES = """
    PMNC_SW_INCR IFETCH_MISS ITLB_MISS DCACHE_REFILL DCACHE_ACCESS DTLB_REFILL DREAD DWRITE
    INSTR_EXECUTED EXC_TAKEN EXC_EXECUTED CID_WRITE PC_WRITE PC_IMM_BRANCH PC_PROC_RETURN
    UNALIGNED_ACCESS PC_BRANCH_MIS_PRED
""".split()


def test_old_names_have_their_codes(opbox):
    cases = [("arm/armv7", name, code) for code, name in enumerate(ANDROID_NAMES)] + [
        ("arm/armv7", "PC_BRANCH_MIS_USED", 0x12),
        ("arm/armv7", "CPU_CYCLES", 0xFF),
        ("arm/armv8-ca53", "CPU_CYCLES", 0x11),
        ("arm/xscale1", "CPU_CYCLES", 0xFE),
        ("arm/armv6", "INSN_EXECUTED", 0x07),
        ("arm/armv6", "DCACHE_ACCESS", 0x09),
        ("arm/armv6", "DCACHE_MISS", 0x0B),
        ("i386/arch_perfmon", "LLC_MISSES", 0x2E),
    ]
    for cpu_type, name, code in cases:
        assert ophelp(opbox, "-c", cpu_type, name).stdout == f"{code}\n", name
    for field, mask in ("", 0x41), (":0x4f", 0x4F), (":010", 8), (":10", 10):
        done = ophelp(opbox, "-c", "i386/arch_perfmon", "-u", f"LLC_MISSES:6000{field}")
        assert done.stdout == f"{mask}\n"


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["NOPE"], 1, 'No such event "NOPE"'),
        (["-e", "NOPE:1000"], 1, "No event named NOPE is available."),
        (["-e", "CPU_CYCLES:100000,NOPE:1000"], 1, "No event named NOPE is available."),
        (["-e", "CPU_CYCLES"], 1, "Invalid count for event CPU_CYCLES"),
        (["-e", "CPU_CYCLES:100000:3"], 1, "Invalid unit mask"),
        (["-e", "CPU_CYCLES:100000:0:0:0"], 1, "Invalid modes"),
        (["-e", "CPU_CYCLES:10000"], 0, "warning: Count 10000 for event CPU_CYCLES is below"),
        (["-e", "--callgraph", "8", "CPU_CYCLES:100000"], 0, "the minimum 1500000"),
        (["-E"], 1, "--extra-mask"),
        (["--nope"], 1, "--nope"),
    ],
)
def test_ophelp_on_bad_input(opbox, arguments, status, message):
    assert message in ophelp(opbox, "-c", "arm/armv7-ca9", *arguments, status=status).stderr


@pytest.mark.parametrize(
    "cpu_type", ["arm/armv7-ca9", "arm/armv8-ca55", "i386/arch_perfmon", "timer"]
)
def test_xml_is_valid(opbox, cpu_type):
    xml = ophelp(opbox, "-c", cpu_type, "--xml").stdout
    schema = opbox.copy(ROOT / "applets/oprofile/ophelp.xsd")
    opbox.execute("xmllint", "--noout", "--schema", schema, "-", input=xml)


def test_op_check_perfevents_gives_the_errno(make_opbox, counting):
    counting.execute(counting.link("op-check-perfevents"))
    old = make_opbox(build_seam("old_perf"))
    link, env = old.link("op-check-perfevents"), {"OLD_PERF": 20622}
    assert "CONFIG_PERF_EVENTS" in old.execute(link, "-v", env=env, status=errno.ENOSYS).stderr


def test_ocount_table_and_status(counting):
    event = ophelp(counting, "-d").stdout.split(":")[0]
    width = len(event) + 9
    assert re.fullmatch(
        r"\nEvents were actively counted for \d+ nanoseconds\.\n"
        r"Event counts \(actual\) for /.*/false:\n"
        rf"\t{'Event':{width}}{'Count':25}% time counted\n"
        rf"\t{event:{width}}(?=.{{25}}100\.00\n)\d{{1,3}}(,\d{{3}})* +100\.00\n",
        ocount(counting, "false").stdout,
    )
    brief = ocount(counting, "-b", "-e", f"{event}:0:0:1,{event}:0:0:1,", "true").stdout
    assert re.fullmatch(rf"\n{event}:0x0:0:1,\d+,100\.00\n", brief)
    shared = ocount(counting, "true", env={"COUNTING_PMU": "shared=50"}).stdout
    assert "(scaled)" in shared and shared.endswith(" 50.00\n")


def test_ocount_without_a_pmu_warns_and_gives_the_time(counting):
    done = ocount(counting, "true", env={"COUNTING_PMU": "absent"}, status=1)
    assert "Event not counted" in done.stdout and re.search(r"CPU_CLOCK +[1-9]", done.stdout)
    assert done.stderr.startswith("warning: no-pmu:")


def test_ocount_intervals_end_a_command(counting):
    ocount(counting, "-b", "-i", "100:2", "-f", "counts", "sleep", "100")
    blocks = (counting.dir / "counts").read_text()
    assert re.fullmatch(r"(\ntimestamp,\d+\.\d\n\w+,\d+,100\.00\n){2}", blocks)


def test_ocount_by_thread_until_sigint(counting):
    target = counting.spawn("sleep", "100")
    child = counting.spawn(counting.link("ocount"), "-t", "-p", target.pid)
    assert f"'kill -SIGINT {child.pid}' to stop counting" in child.stdout.readline()
    child.send_signal(signal.SIGINT)
    table = child.communicate(timeout=30)[0]
    assert child.returncode == 0 and "the specified process(es)" in table
    assert f"{'Task ID':10}Count" in table and f" {target.pid:<10}" in table


@pytest.mark.parametrize(
    "arguments", [[], ["-s", "true"], ["-c", "true"], ["-t", "-s"], ["-i", "x", "true"], ["-h"]]
)
def test_ocount_usage_gives_1(opbox, arguments):
    done = ocount(opbox, *arguments, status=1)
    assert done.stderr and not done.stdout
