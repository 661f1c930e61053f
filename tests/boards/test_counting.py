"""count, ocount and events on real kernels, with healthy and broken PMUs."""

import functools
import json
import re

import pytest
from pytest import approx
from support import lab
from support.builds import build_opbox, build_workload
from support.opbox import finding_codes

pytestmark = pytest.mark.slow

COMMON = """
count() { name=$1; shift; step $name opbox count --format json "$@"; }
count plain -e task-clock,cycles,instructions -- spin 0.2
count system -a -e cpu-clock,cycles -- spin 0.2
count user -e cycles:u -- spin 0.1
count strict --strict -e cycles -- taskset $(nproc) spin 0.1
step events opbox events --format json
"""
MORE = {
    "a53": """
        for name in ocount ophelp op-check-perfevents; do ln -s opbox /bin/$name; done
        step gate op-check-perfevents
        step cpu ophelp -r
        event=$(ophelp -d | cut -d: -f1)
        step modes ocount -b -e $event:0:0:1,$event:0:1:0,$event:0:1:1 spin 0.1 2000
        step per-cpu ocount -s -c -i 100:1
        spin 100 & spinner=$!
        step short ocount -e $event --time-interval 300:1 -p $spinner
        step long ocount --brief-format -e $event --time-interval 600:1 -p $spinner
        kill $spinner
        step forbidden as-user opbox count --format json -- spin 0.1 500
        step forbidden-system as-user opbox count --format json -a -- spin 0.1 500
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        step refused-system as-user opbox count -a -- true
        step refused-process as-user opbox count -p 1
        step hidden as-user opbox count --format json -- spin 0.05 0 20
    """,
    "a53-mixed": """
        count little -e task-clock,cycles -- taskset 1 sh -c 'spin 0.2; true'
        count big -e task-clock,cycles -- taskset 2 sh -c 'spin 0.2; true'
        cpu1=/sys/devices/system/cpu/cpu1/online
        count hotplug -a -e cpu-clock -- sh -c "echo 0 >$cpu1; sleep 1; echo 1 >$cpu1"
    """,
    "a53-cpu0only": """
        step covered taskset 1 opbox count --format json -e task-clock,cycles -- spin 0.2
        step uncovered taskset 2 opbox count --format json -e task-clock,cycles -- spin 0.2
        count most -e task-clock,cycles -- taskset 1 sh -c 'spin 1.2; taskset 2 spin 0.1; true'
        step little taskset 1 opbox count --format json -e cycles -- taskset 2 spin 0.3
        count first -C 0 -e cycles -- true
    """,
    "a15-as-a9": """
        count missing -e inst_retired,l2d_cache_refill -- true
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        step hidden as-user opbox count --format json -e cycles -- true
    """,
}


@functools.cache
def boot(board):
    arch = lab.arch(board)
    files = {"opbox": build_opbox(arch=arch), "spin": build_workload("busy_faults", arch=arch)}
    cpus = 2 if board in ("a53-mixed", "a53-cpu0only") else 1
    return lab.boot(board, COMMON + MORE.get(board, ""), files=files, icount=True, cpus=cpus)


def counted(board, step):
    """The JSON of a count, with its events by name."""
    document = json.loads(boot(board)[step].ok().stderr)
    return document | {event["name"]: event for event in document["events"]}


def listed(board):
    return {event["name"]: event for event in boot(board)["events"].ok().json()["events"]}


def test_a_healthy_pmu():
    """Under -icount an instruction takes 4 ns, and a cycle 1 ns."""
    plain = counted("a53", "plain")
    assert plain["cycles"]["derived"] == approx(1, rel=0.05)
    assert plain["instructions"]["derived"] == approx(0.25, rel=0.05)
    assert not plain["findings"] and not counted("a53", "system")["findings"]
    assert counted("a53", "user")["cycles:u"]["mode"] == "user"
    boot("a53")["strict"].ok()
    assert listed("a53")["inst_retired"]["sample"] and "l1d_cache" not in listed("a53")


@pytest.mark.parametrize("board", ["a9", "arm1176"])
def test_stalled_and_garbage_counters_are_null(board):
    for step, clock in ("plain", "task-clock"), ("system", "cpu-clock"):
        document = counted(board, step)
        assert (document["cycles"]["value"], document["cycles"]["reason"]) == (
            None,
            "counter-stalled",
        )
        assert document[clock]["value"] > 1e8 and document["verdict"] != "good"
    assert counted(board, "plain")["instructions"]["value"] is None
    strict = boot(board)["strict"]
    assert strict.returncode == 1 and "count: counter-stalled" in strict.stderr
    assert not listed(board)["cycles"]["count"] and listed(board)["cpu-clock"]["sample"]


def test_working_cycles_vouch_for_no_other_counter():
    plain = counted("a15-as-a9", "plain")
    assert plain["cycles"]["value"] > 0 and plain["instructions"]["value"] is None
    assert finding_codes(plain) == {"event-approximate", "counter-stalled"}
    assert listed("a15-as-a9")["cycles"]["count"] and not listed("a15-as-a9")["l1d_cache"]["count"]


def test_cortex_a9_lacks_a_mode_filter_and_some_events():
    user = counted("a15-as-a9", "user")
    assert user["cycles:u"]["mode"] == "all" and finding_codes(user) == {"no-mode-filter"}
    assert counted("a15-as-a9", "hidden")["cycles"]["reason"] == "no-mode-filter"
    missing = counted("a15-as-a9", "missing")
    assert "instructions" in missing and "inst_retired" not in missing
    assert missing["l2d_cache_refill"]["reason"] == "event-unsupported"


@pytest.mark.parametrize("step", ["little", "big"])
def test_big_little_counts_on_both(step):
    document = counted("a53-mixed", step)
    assert document["cycles"]["derived"] == approx(1, rel=0.2) and not document["findings"]
    assert document["cycles"]["running_percent"] > 90
    assert boot("a53-mixed")["events"].json()["cpu"] == "Cortex-A53 + Cortex-A72"


def test_a_cpu_that_went_offline_is_named():
    (finding,) = counted("a53-mixed", "hotplug")["findings"]
    assert finding["code"] == "cpu-hotplug" and "CPU 1" in finding["message"]


def test_a_pmu_on_one_cpu_only():
    board = "a53-cpu0only"
    assert counted(board, "covered")["verdict"] == counted(board, "first")["verdict"] == "good"
    for step in ("uncovered", "system"):
        assert counted(board, step)["cycles"].get("reason") == "no-pmu", step
    # Only taskset starts on CPU 0, but a busy host can stretch that in the guest's time.
    little = counted(board, "little")["cycles"]
    assert little["value"] is None or little["running_percent"] >= 50
    most = counted(board, "most")
    assert 50 < most["cycles"]["running_percent"] < 99 and most["verdict"] == "degraded"
    assert most["cycles"]["derived"] == approx(1, rel=0.1)
    assert boot(board)["strict"].returncode == 1


def test_an_ordinary_user_at_each_paranoid_level():
    for step in ("forbidden", "forbidden-system"):
        document = counted("a53", step)
        assert document["page-faults"]["value"] >= 500 and document["cycles"]["value"] is None
        assert "perf_event_paranoid is 3" in document["findings"][0]["advice"]
    assert "perf_event_paranoid=0" in boot("a53")["refused-system"].stderr
    assert "belongs to another user" in boot("a53")["refused-process"].stderr
    hidden = counted("a53", "hidden")
    assert hidden["cycles"]["mode"] == "user" and hidden["context-switches"]["value"] >= 20
    assert "kernel-hidden" in finding_codes(hidden)


def test_the_ocount_steps_of_oprofile_tests():
    board = boot("a53")
    board["gate"].ok()
    assert board["cpu"].ok().stdout == "ARM Cortex-A53\n"
    short = int(re.search(r"CPU_CYCLES +([\d,]+)", board["short"].ok().stdout)[1].replace(",", ""))
    long = int(re.search(r"CPU_CYCLES,(\d+)", board["long"].ok().stdout)[1])
    assert long == approx(2 * short, rel=0.05) and long == approx(0.6e9, rel=0.05)
    modes = dict(re.findall(r"CPU_CYCLES:0x0:(\d:\d),(\d+)", board["modes"].ok().stdout))
    user, kernel, both = (int(modes[mode]) for mode in ("0:1", "1:0", "1:1"))
    assert user and kernel and user + kernel == approx(both, rel=0.05)
    assert re.search(r"CPU +Count.*\n\tCPU_CYCLES +0 +[1-9]", board["per-cpu"].ok().stdout)
