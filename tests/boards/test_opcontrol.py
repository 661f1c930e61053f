"""opcontrol and operf through their symlinks, by the scripts that people have."""

import json
import re

import pytest
from support import lab
from support.builds import build_seam

pytestmark = pytest.mark.slow

LINKS = "opbox --install /bin 2>/dev/null; cp /bin/array /tmp/array\n"
ROUND = """\
rm -rf /var/lib/oprofile
rm -rf /root/.oprofile
opcontrol --init
opcontrol --no-vmlinux
opcontrol --setup --event=CPU_CYCLES:10000 --separate=lib,kernel
opcontrol --start --image=all
./array
opcontrol --dump
opreport -l array
"""
ROUNDS = """
for i in 0 1 2 3 4 5 6 7 8 9; do step plain$i sh -e /round; done
sleep 2
step daemons pidof oprofiled
for i in 0 1 2 3 4 5 6 7 8 9; do opcontrol --deinit; step deinit$i sh -e /round; done
rm -rf /var/lib/oprofile
sleep 2
step strays pidof oprofiled
step after opbox record -o p -- ./array
step after-report opbox report -i p --format json
step operf-ls operf ls /
step operf-user as-user operf -d /home/user ls /
"""


def boot(board, script, files=None, **options):
    programs = lab.programs(lab.arch(board), "array")
    return lab.boot(board, LINKS + script, programs | (files or {}), icount=True, **options)


def top_symbol(report):
    """The name and the percentage in the first row of `opreport -l`."""
    row = re.search(r"^samples .*\n\d+ +([\d.]+) .*?(\S+)$", report, re.M)
    assert row, report
    return row[2], float(row[1])


def symbol_samples(report):
    return int(re.search(r"^(\d+) .*large$", report, re.M)[1])


@pytest.fixture(scope="module", params=["a15-as-a9", "a9"])
def rounds(request):
    return boot(request.param, "sysctl -w kernel.perf_event_paranoid=2" + ROUNDS, {"/round": ROUND})


@pytest.mark.parametrize("between", ["plain", "deinit"])
def test_every_round_shows_the_hot_function(rounds, between):
    counts = []
    for i in range(10):
        output = rounds[f"{between}{i}"].ok().stdout
        truth = json.loads(re.search(r"\{.*\}", output)[0])["large"]
        assert top_symbol(output) == ("large", pytest.approx(truth, abs=5)), output
        assert ("CPU_CYCLES" if rounds.board == "a15-as-a9" else "CPU_CLOCK") in output
        counts.append(symbol_samples(output))
    assert max(counts) < 1.5 * min(counts), "samples were carried over"


def test_a_removed_session_leaves_no_collector_and_a_free_pmu(rounds):
    assert len(rounds["daemons"].ok().stdout.split()) == 1
    assert not rounds["strays"].stdout
    report = rounds["after-report"].json()
    assert report["event"] == ("cycles" if rounds.board == "a15-as-a9" else "cpu-clock")
    assert report["rows"][0]["symbol"] == "large"


def test_operf_needs_no_mode_exclusion_and_no_working_pmu(rounds):
    for name in "operf-ls", "operf-user":
        assert "proc" in rounds[name].ok().stdout
        assert rounds[name].stderr.endswith("\nProfiling done.\n")


ANDROID = """
step setup sh -ec 'opcontrol --setup
opcontrol --event=CPU_CYCLES:100000
opcontrol --start
opcontrol --status'
./array; step status1 opcontrol --status; ./array; step status2 opcontrol -t
step quick sh -ec 'opcontrol --quick
opcontrol --start
opcontrol --status'
./array; step quick1 opcontrol --status; ./array; step quick2 opcontrol --status
step stop opcontrol --stop
step paused opcontrol --status
step shutdown opcontrol --shutdown
step ended opcontrol --status
step kept opreport -l array
step silent sh -ec 'opcontrol --dump; opcontrol --stop'
step timer opcontrol --timer --callgraph=8 --start
./array; step timer-status opcontrol --dump --status; step timer-report opreport -c array
step reset opcontrol --stop; opcontrol --reset; step empty opcontrol --status
step list opcontrol --list
step too-many opcontrol -e CPU_CYCLES -e DREAD -e DWRITE -e EXC_TAKEN -e ITLB_MISS -e PC_WRITE
opcontrol --deinit; step upstream-again opcontrol --status
opcontrol --start; step low opcontrol --quick -e CPU_CYCLES:60000; step daemons pidof oprofiled
"""


@pytest.fixture(scope="module")
def android():
    return boot("a15-oprofile-badirq", ANDROID)


def received(step):
    return sum(map(int, re.findall(r"^  cpu\d +(\d+) samples received$", step.ok().stdout, re.M)))


@pytest.mark.parametrize(
    "first, name, count", [("setup", "status", 100000), ("quick", "quick", 150000)]
)
def test_android_status_grows_and_says_why_from_the_timer(android, first, name, count):
    begun = android[first].ok()
    assert begun.stdout.startswith(
        "Starting oprofiled...\nReady\nDriver directory: /dev/oprofile\n"
    )
    assert (
        f"Counter 0:\n    name: CPU_CYCLES\n    count: {count}\nCounter 1 disabled" in begun.stdout
    )
    assert received(begun) or "warning: no samples" in begun.stderr
    assert received(begun) < received(android[f"{name}1"]) < received(android[f"{name}2"])
    for step in begun, android[f"{name}1"]:
        assert "profiler is running" in step.stdout
        assert re.search(r"^warning: no-interrupt: .*cpu-clock", step.stderr, re.M)


def test_android_stop_shutdown_and_reset(android):
    assert android["stop"].ok().stdout == android["shutdown"].ok().stdout == ""
    assert "profiler is not running" in android["paused"].stdout
    assert android["ended"].ok().stdout.endswith("Counter 4 disabled\noprofiled is not running\n")
    assert top_symbol(android["kept"].ok().stdout)[0] == "large"
    assert android["silent"].ok().stdout == android["silent"].stderr == ""
    assert received(android["empty"]) == 0
    assert "warning: no samples, as the profiler is stopped" in android["empty"].stderr
    assert android["upstream-again"].ok().stdout.startswith("Daemon not running\n")


def test_android_setup_ends_an_upstream_daemon_and_has_no_minimum(android):
    assert len(android["daemons"].ok().stdout.split()) == 1
    assert "minimum" not in android["low"].ok().stderr


def test_android_timer_list_and_limit(android):
    assert android["timer-status"].ok().stdout.endswith("backtrace_depth: 8\n")
    assert "Profiling through timer interrupt" in android["timer-report"].ok().stdout
    assert "large [self]" in android["timer-report"].stdout
    assert "-" * 78 in android["list"].ok().stdout
    assert android["too-many"].returncode == 1 and "too many events" in android["too-many"].stderr


UPSTREAM = r"""
step no-daemon-dump opcontrol --dump
step no-daemon-stop opcontrol --stop
step xen opcontrol --xen=/boot/xen
step bad-event opcontrol --event=NO_SUCH:1000
mkdir -p '/var/lib/oprofile/samples/current/{root}'
step first opcontrol --start
opcontrol -h
step suite sh -ec 'opcontrol --reset; opcontrol --init
opcontrol --setup --no-vmlinux --event=CPU_CYCLES:500000:0 --separate kernel --buffer-size=9 -V all
opcontrol --start-daemon; opcontrol --status; opcontrol --start; ps ax; cat /var/lib/oprofile/lock
./array; opcontrol --dump; opreport --long-filenames event:CPU_CYCLES'
step late opcontrol --callgraph=16
step stop opcontrol -t
step once opreport -l array
./array; step dump-paused opcontrol -d
step still-once opreport -l array
opcontrol --start; ./array; step shutdown opcontrol --shutdown
opcontrol --start; ./array; opcontrol --dump
step thrice opreport -l array
step save opcontrol --save=three
step save-again opcontrol --save=three
./array; opcontrol --dump
step fresh opreport -l array
step saved opreport -l session:three array
step elsewhere opcontrol --session-dir=/tmp/other
step deinit opcontrol --deinit
step persists opcontrol --status
step foreign ls /var/lib/oprofile/samples/current
mkdir 'my apps'; cp array 'my apps/an array'
rm -r /root/.oprofile
step stacks opcontrol --reset --image='my apps/an array' --callgraph=1 --start
./array; 'my apps/an array'; opcontrol --shutdown
step filtered opreport --long-filenames
step shallow opreport --callgraph

step versions sh -c 'operf -v; opcontrol -v'
EVENTS=INST_RETIRED:500000:0:1:1,CPU_CYCLES:500000:0:1:1,
step record operf --events $EVENTS ./array
for event in INST_RETIRED CPU_CYCLES; do
    step record-$event opreport --symbols --long-filenames event:$event
done
SPARSE=$(echo $EVENTS | sed s/500000/1500000/g)
step callgraph operf --callgraph --lazy-conversion --events $SPARSE \
    dd if=/dev/zero of=/dev/null bs=64k count=3000
step kernel opreport --symbols --long-filenames
step kernel-graph opreport --callgraph
step previous opreport -l session:previous event:CPU_CYCLES
operf --system-wide --events $EVENTS 2>&1 | cat >/out/wide &
sleep 2; ./array; sleep 2
kill -SIGINT "$(grep kill /out/wide | cut -d"'" -f2 | cut -d' ' -f3)"
step wide-report opreport --symbols --long-filenames event:CPU_CYCLES
wait
"""


@pytest.fixture(scope="module")
def upstream():
    return boot("a53", UPSTREAM)


def test_upstream_without_a_daemon(upstream):
    assert upstream["no-daemon-dump"].returncode == 1
    assert upstream["no-daemon-stop"].ok().stderr == "Daemon not running\n"
    assert upstream["xen"].returncode == 1 and "--xen" in upstream["xen"].stderr
    assert upstream["bad-event"].returncode == 1
    assert "No event named NO_SUCH is available." in upstream["bad-event"].stderr


def test_upstream_says_what_scripts_expect(upstream):
    assert upstream["first"].ok().stdout.splitlines() == [
        "Using default event: CPU_CYCLES:100000:0:1:1",
        "Using 2.6+ OProfile kernel interface.",
        "Using log file /var/lib/oprofile/samples/oprofiled.log",
        "Daemon started.",
        "Profiler running.",
    ]
    assert upstream["stop"].ok().stdout == "Stopping profiling.\n"
    assert upstream["shutdown"].ok().stdout == "Stopping profiling.\nKilling daemon.\n"
    assert upstream["save"].ok().stdout == "Signalling daemon... done\n"
    assert "wait for the next daemon" in upstream["late"].ok().stderr
    assert upstream["persists"].ok().stdout.splitlines() == [
        "Daemon not running",
        "Session-dir: /var/lib/oprofile",
        "Event 0: CPU_CYCLES:500000:0:1:1",
        "Separate options: library kernel",
        "vmlinux file: none",
        "Image filter: none",
        "Call-graph depth: 16",
        "Buffer size: 9",
    ]


def test_samples_accumulate_until_saved(upstream):
    names = "once", "still-once", "thrice", "fresh", "saved"
    once, *rest = (symbol_samples(upstream[name].ok().stdout) for name in names)
    assert [round(count / once) for count in rest] == [1, 3, 1, 3]
    assert upstream["dump-paused"].ok()
    assert upstream["save-again"].returncode == 1
    assert "--shutdown" in upstream["elsewhere"].stderr
    assert "{root}" in upstream["foreign"].stdout


def test_image_filter_and_depth(upstream):
    assert "default event: CPU_CYCLES:1500000:" in upstream["stacks"].ok().stdout
    assert re.findall(r"^ +\d+ +\S+ (.*)", upstream["filtered"].ok().stdout, re.M) == [
        "/tmp/my apps/an array"
    ]
    callers = re.findall(r"^  \d.* (\S+)\n\d.* (\S+)$", upstream["shallow"].ok().stdout, re.M)
    assert "large" in {callee for _, callee in callers}
    assert "main" not in {callee for _, callee in callers}


def test_suite_step_opcontrol(upstream):
    suite = upstream["suite"].ok()
    pid = re.search(r"Daemon paused: pid (\d+)", suite.stdout)[1]
    assert re.search(rf"^ *{pid} .*oprofiled.*$(.|\n)*^{pid}$", suite.stdout, re.M)
    assert "/tmp/array" in suite.stdout and "error:" not in suite.stdout + suite.stderr


def test_suite_step_gate(upstream):
    lines = upstream["versions"].ok().stdout.splitlines()
    operf, opcontrol = (re.search(r"\d+(\.\d+)+", line)[0] for line in lines)
    assert operf == opcontrol and operf.startswith("1.")


def test_suite_step_record(upstream):
    assert upstream["record"].ok() and upstream["callgraph"].ok()
    for name in "record-INST_RETIRED", "record-CPU_CYCLES", "previous":
        assert "error:" not in upstream[name].ok().stderr
        assert top_symbol(upstream[name].stdout)[0] == "large"


def test_suite_step_kernel(upstream):
    assert "kallsyms" in upstream["kernel"].ok().stdout
    assert "no-vmlinux" not in upstream["kernel"].stdout
    assert not re.search(r"\bkallsyms\s+/proc/kallsyms", upstream["kernel-graph"].ok().stdout)


def test_suite_step_system_wide(upstream):
    assert "usage" not in upstream.text("wide").lower()
    assert upstream.text("wide").endswith("\nProfiling done.\n")
    assert symbol_samples(upstream["wide-report"].ok().stdout) > 50


def test_operf_uses_the_nearest_event_on_a_cortex_a9():
    """The emulated A9 counts no instructions, so a clock plays its counters."""
    script = "step operf operf -e INST_RETIRED:500000 ./array; step report opreport -l"
    board = boot("a9", script, {"opbox": build_seam("faulty_pmu", arch="armv7")})
    assert re.search(r"lacks inst_retired.*nearest", board["operf"].ok().stderr)
    assert "Counted INS_RENAME events" in board["report"].ok().stdout
    assert top_symbol(board["report"].stdout)[0] == "large"
