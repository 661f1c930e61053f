"""The old OProfile driver as a source, on Linux 5.10."""

import json

import pytest
from support import lab
from support.builds import build_opbox, build_seam, build_workload
from support.opbox import finding_codes, shares

pytestmark = pytest.mark.slow

PREAMBLE = """
record() {
    name=$1; shift
    step $name opbox record --source oprofile -o /tmp/$name "$@"
    step $name-report opbox report -i /tmp/$name --format json
}
step unloaded opbox record --source oprofile -- true
insmod /lib/modules/oprofile.ko
"""
HEALTHY = """
record cycles -- split 0.8
record stacks -g -e cycles:10000:u -- split 0.1
step folded opbox report -i /tmp/stacks --format folded
step wide env OLD_PERF=20622 old-opbox record -e r10053 -- true
for kernel in 20622 30300; do
    step callers-$kernel env OLD_PERF=$kernel old-opbox record -g -o /tmp/callers -- modern 0.3
    step folded-$kernel opbox report -i /tmp/callers --format folded
done
step flat env OLD_PERF=30300 old-opbox record -o /tmp/flat -- modern 0.1
step user as-user opbox record --source oprofile -o /tmp/user -- true

stranger 100 & stranger=$!
step started opbox start --source oprofile; opbox stop
record children -- sh -c 'for i in 1 2 3; do split 0.1; done'
step processes opbox report -i /tmp/children --by process --format json
record attached -p $stranger --duration 0.2
kill $stranger
record system -a -- dd if=/dev/zero of=/dev/null bs=64k count=600

opbox record --source oprofile -a -o /tmp/killed & collector=$!
until [ -s /tmp/killed ]; do sleep 0.1; done
step second opbox record --source oprofile -o /tmp/second -- true
kill -9 $collector; wait $collector
step released cat /dev/oprofile/enable

# Masks the PMU's interrupt, and unmasks it before the watchdog would step in.
record late -- sh -c '(devmem 0x08000180 32 0x00800000; sleep 0.4
    devmem 0x08000100 32 0x00800000) & exec split 0.7'

# Masks the PMU's interrupt at the interrupt controller.
record masked -- sh -c '(sleep 0.3; devmem 0x08000180 32 0x00800000) & exec split 3'
step afterwards opbox report -i /tmp/masked -e cpu-clock --format json
step unload sh -c 'umount /dev/oprofile && rmmod oprofile'

insmod /lib/modules/oprofile.ko
opbox opcontrol --init; step mounted cat /dev/oprofile/cpu_type
opbox opcontrol --deinit; step modules cat /proc/modules

insmod /lib/modules/oprofile.ko timer=1
record timer -- split 1.5
record brief -a --duration 0.5 -- split 1
step brief-use opbox report -i /tmp/brief --by cpu --format json
step timer-strict opbox record --source oprofile --strict -e cycles -- true
"""
BAD_INTERRUPT = """
record dead -- split 0.8
step strict opbox record --source oprofile --strict -- true
step misses opbox record --source oprofile -e l1d_cache_refill -- true
step released cat /dev/oprofile/enable

step doctor env OLD_PERF=20622 old-opbox doctor --format json
step phone env OLD_PERF=20622 old-opbox record -F 250 -o /tmp/phone -- split 4
step phone-report opbox report -i /tmp/phone --format json
"""


def boot(board, script):
    # The driver's own stack walk reads only this frame layout.
    flags = "-O1 -marm -mapcs-frame -fno-omit-frame-pointer"
    files = {
        "opbox": build_opbox(arch="armv7"),
        "old-opbox": build_seam("old_perf", arch="armv7"),
        "split": build_workload("split", arch="armv7", flags=flags),
        "modern": build_workload("split", arch="armv7"),
        "stranger": build_workload("busy_faults", arch="armv7"),
    }
    return lab.boot(board, PREAMBLE + script, files=files, icount=True, append="iomem=relaxed")


@pytest.fixture(scope="module")
def healthy():
    return boot("a15-oprofile", HEALTHY)


@pytest.fixture(scope="module")
def bad_interrupt():
    return boot("a15-oprofile-badirq", BAD_INTERRUPT)


def report_of(board, step):
    board[step].ok()
    return board[f"{step}-report"].ok().json()


def checked_split(board, step):
    report, truth = report_of(board, step), json.loads(board[step].stdout)
    for name in ("large", "medium", "small"):
        assert shares(report)[name] == pytest.approx(truth[name], abs=5)
    return report


def test_counter_mode(healthy):
    report = checked_split(healthy, "cycles")
    assert (report["event"], finding_codes(report)) == ("cycles", {"fixed-period"})


def test_interrupts_that_come_late_are_warned_of(healthy):
    report = report_of(healthy, "late")
    assert "rate-mismatch" in finding_codes(report) and report["verdict"] == "degraded"


def test_without_perf_event_its_wide_event_numbers_are_refused(healthy):
    assert healthy["wide"].returncode == 1 and "0x10053" in healthy["wide"].stderr


def test_timer_mode_warns_of_the_tick(healthy):
    report = checked_split(healthy, "timer")
    assert (report["event"], report["verdict"]) == ("cpu-clock", "degraded")
    assert "fixed-period" in finding_codes(report)
    assert healthy["timer-strict"].returncode == 1 and "no-pmu" in healthy["timer-strict"].stderr


def test_call_graphs_modes_and_a_period_that_is_too_short(healthy):
    report = report_of(healthy, "stacks")
    assert "throttled" in finding_codes(report) and "[kernel]" not in shares(report, "image")
    assert ";main;large " in healthy["folded"].ok().stdout


def test_only_the_target_and_its_children_are_kept(healthy):
    rows = healthy["processes"].ok().json()["rows"]
    assert [row["process"] for row in rows[:3]] == ["split"] * 3
    assert "stranger" not in {row["process"] for row in rows}
    assert shares(report_of(healthy, "attached"), "image")["/bin/stranger"] > 50


def test_the_kernel_is_named(healthy):
    top = report_of(healthy, "system")["rows"][0]
    assert top["symbol"] in ("read_zero", "arm_clear_user")


def test_refusals_name_the_cause(healthy):
    for step, cause in ("unloaded", "modprobe oprofile"), ("user", "root"), ("second", "pmu-busy"):
        assert healthy[step].returncode == 1 and cause in healthy[step].stderr


def test_a_killed_collector_releases_the_driver(healthy):
    assert healthy["released"].ok().stdout == "0\n"
    healthy["unload"].ok()


def test_the_watchdog_notices_an_interrupt_that_dies_in_mid_run(healthy):
    assert "no-interrupt" in finding_codes(report_of(healthy, "masked"))
    assert healthy["afterwards"].ok().json()["rows"][0]["symbol"] == "large"


def test_without_perf_event_auto_tries_the_driver_and_then_polls(bad_interrupt):
    report = checked_split(bad_interrupt, "phone")
    assert {"no-interrupt", "polled"} <= finding_codes(report)


def test_a_dead_interrupt_still_gives_the_profile(bad_interrupt):
    report = checked_split(bad_interrupt, "dead")
    assert report["event"] == "cpu-clock" and "no-interrupt" in finding_codes(report)
    for step in ("strict", "misses"):
        assert bad_interrupt[step].returncode == 1 and "no-interrupt" in bad_interrupt[step].stderr
    assert bad_interrupt["released"].ok().stdout == "0\n"


def test_doctor_promises_only_what_it_has_tried(bad_interrupt):
    survey = bad_interrupt["doctor"].json()
    assert (survey["source"], survey["event"]) == ("poll", "cpu-clock")


def test_the_wait_for_the_last_samples_is_not_counted(healthy):
    assert healthy["brief-use"].json()["rows"][0]["cpu_percent"] == pytest.approx(100, abs=5)
    assert "few-samples" not in healthy["started"].ok().stderr


def test_opcontrol_mounts_and_unloads_the_driver(healthy):
    assert healthy["mounted"].ok().stdout.startswith("arm/")
    assert "oprofile" not in healthy["modules"].ok().stdout


@pytest.mark.parametrize("kernel", [20622, 30300])
def test_auto_polls_when_nothing_else_gives_stacks(healthy, kernel):
    assert "polled" in healthy[f"callers-{kernel}"].ok().stderr
    stacks = [line.rsplit(" ", 1) for line in healthy[f"folded-{kernel}"].ok().stdout.splitlines()]
    whole = sum(int(count) for stack, count in stacks if ";main;" in stack and "[cut" not in stack)
    assert whole > 0.9 * sum(int(count) for _, count in stacks)
    assert "polled" not in healthy["flat"].ok().stderr
