"""Faults that come and go on a healthy board, under real kernels."""

import re

import pytest
from support import lab
from support.health import KEEP_RATE, NEVER_THROTTLE, PROFILE, alarms, check_profile, finding
from support.opbox import finding_codes

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def one_cpu():
    script = f"""{PROFILE}
    # The PMU's interrupt, in the GIC's registers that clear and set its enable bit.
    mask="devmem 0x08000180 32 0x00800000"
    unmask="devmem 0x08000100 32 0x00800000"

    profile ticks -a -- lockstep 4000 3 sleep
    profile slow-clock -a -e cpu-clock -F 50 -- split 3
    step held hold_pmu opbox record -o /out/held.opbox -- split 1
    step held.report opbox report -i /out/held.opbox --format json
    step held.doctor hold_pmu opbox doctor --format json
    (sleep 1; exec hold_pmu sleep 6) &
    profile taken -- split 6
    wait

    count="opbox count -a -e cpu-clock,cycles --format json -o -"
    (sleep 0.3; exec hold_pmu sleep 3) &
    step taken.count $count --duration 3
    wait
    $mask
    step masked.count $count --duration 10
    $unmask

    (sleep 1; $mask) &
    profile strict --strict -- split 20
    $unmask
    (sleep 1; $mask) &
    profile masked -- split 6
    $unmask

    split 30 &
    opbox start
    sleep 1.3
    $mask
    sleep 2
    step noticed opbox status --format json
    sleep 1
    step later opbox status --format json
    opbox stop
    """
    files = lab.programs("aarch64", "split", "lockstep", "hold_pmu")
    return lab.boot("a53", script, files, icount=True, append="iomem=relaxed")


def test_an_interrupt_that_is_masked_in_mid_run(one_cpu):
    report = check_profile(one_cpu, "masked")
    assert (report["event"], report["verdict"]) == ("cpu-clock", "degraded")
    message = finding(report, "no-interrupt")["message"]
    span = re.search(r"on CPU 0 .* between (\d+) s and (\d+) s", message)
    assert int(span[1]) <= 1 < int(span[2]) <= 3


def test_strict_ends_the_run_there(one_cpu):
    assert one_cpu["strict"].returncode == 1
    report = one_cpu["strict.report"].json()
    assert finding(report, "no-interrupt")["severity"] == "error"
    assert report["event"] == "cycles"
    assert 500 < report["samples"] < 1500


def test_status_shows_it_within_two_seconds(one_cpu):
    noticed, later = one_cpu["noticed"].json(), one_cpu["later"].json()
    assert noticed["running"] and "no-interrupt" in finding_codes(noticed)
    assert later["samples"] > noticed["samples"] + 500


@pytest.mark.parametrize("when", ["held", "taken"])
def test_a_pmu_that_another_user_holds(one_cpu, when):
    report = check_profile(one_cpu, when)
    assert report["event"] == "cpu-clock"
    assert ("between" in finding(report, "pmu-busy")["message"]) == (when == "taken")


def test_a_count_that_was_scaled_over_a_held_pmu_is_not_good(one_cpu):
    count = one_cpu["taken.count"].ok().json()
    assert count["verdict"] == "degraded" and "scaled" in finding(count, "pmu-busy")["message"]


def test_a_count_without_an_interrupt_survives_the_wraps_of_its_counter(one_cpu):
    count = one_cpu["masked.count"].ok().json()
    assert count["events"][1]["value"] == pytest.approx(10e9, rel=0.01) and not count["findings"]


def test_doctor_sees_that_it_is_held(one_cpu):
    assert "pmu-busy" in finding_codes(one_cpu["held.doctor"].json())


def test_ticks_that_miss_a_periodic_thread(one_cpu):
    truth = one_cpu["ticks"].ok().json()["cpu_percent"]
    message = finding(one_cpu["ticks.report"].json(), "tick-accounting")["message"]
    ticks, measured = map(int, re.findall(r"(\d+)%", message))
    assert abs(measured - truth) <= 6
    assert abs(ticks - truth) > 10


def test_ticks_that_are_right_go_unmentioned(one_cpu):
    assert one_cpu["slow-clock.report"].json()["findings"] == []


@pytest.fixture(scope="module")
def hotplug():
    script = f"""{PROFILE}
    {NEVER_THROTTLE}
    rate="{KEEP_RATE}"
    online=/sys/devices/system/cpu/cpu1/online
    echo 0 >$online
    profile gap $rate -a -- taskset -c 3 split 1.2
    profile arrives $rate -a -- sh -c "echo 1 >$online; taskset -c 1 split 3"
    profile returns $rate -a -- sh -c "echo 0 >$online; echo 1 >$online; taskset -c 1 split 3"
    step coverage opbox report -i /out/returns.opbox --by cpu --format json
    echo 0 >$online
    profile brief $rate -a -- sh -c "sleep 2; echo 1 >$online; taskset -c 1 split 0.3"
    echo 0 >$online
    profile command $rate -- sh -c "echo 1 >$online; taskset -c 1 split 2"

    count="opbox count -a -e page-faults,cpu-clock,cycles --format json -o -"
    work="sleep 1; taskset -c 1 busy_faults 0 5000; sleep 2"
    step steady.count $count -- sh -c "$work"
    step returns.count $count -- sh -c "$work; echo 0 >$online; echo 1 >$online; $work"
    step leaves.count $count -- sh -c "$work; echo 0 >$online; sleep 2"
    step arrives.count $count -- sh -c "sleep 1; echo 1 >$online; $work"
    """
    files = lab.programs("aarch64", "split", "busy_faults")
    return lab.boot("a53", script, files, cpus=4, icount=True)


def test_the_cpus_after_an_offline_one_are_sampled(hotplug):
    report = check_profile(hotplug, "gap", among_others=True)
    assert "cpu-hotplug" not in finding_codes(report)


@pytest.mark.parametrize("how", ["arrives", "returns", "command"])
def test_a_cpu_that_comes_online_is_sampled(hotplug, how):
    report = check_profile(hotplug, how, among_others=True)
    assert "CPU 1 " in finding(report, "cpu-hotplug")["message"]
    assert report["event"] == "cycles"
    # Under -icount the counter of a CPU runs on while others have their turn, so samples are late.
    assert {alarm["code"] for alarm in alarms(report)} <= {"rate-mismatch"}


def test_work_that_a_new_cpu_may_have_done_unseen_is_a_warning(hotplug):
    report = hotplug["brief.report"].ok().json()
    assert finding(report, "cpu-hotplug")["severity"] == "warning"


def test_coverage_is_given_for_each_cpu(hotplug):
    report = hotplug["coverage"].ok().json()
    covered = {row["cpu"]: row["covered_seconds"] for row in report["rows"]}
    assert 1.5 < covered[1] < report["seconds"] - 0.02


@pytest.mark.parametrize(
    "how, faults, seconds_offline, severities",
    [
        ("steady", 5000, 0, []),
        ("returns", 10000, 0, ["warning"]),
        ("leaves", 5000, 2, ["note"]),
        ("arrives", 5000, 1, ["warning"]),
    ],
)
def test_count_follows_cpus(hotplug, how, faults, seconds_offline, severities):
    count = hotplug[f"{how}.count"].ok().json()
    page_faults, clock, cycles = (event["value"] for event in count["events"])
    assert faults < page_faults < faults + 1000
    assert clock / 1e9 == pytest.approx(4 * count["seconds"] - seconds_offline, abs=0.6)
    assert cycles == pytest.approx(clock, rel=0.02)
    assert [found["severity"] for found in count["findings"]] == severities
    assert all("CPU 1 " in found["message"] for found in count["findings"])


def test_a_cpu_that_comes_online_without_a_pmu_moves_all_to_the_clock():
    script = f"""{PROFILE}
    {NEVER_THROTTLE}
    online=/sys/devices/system/cpu/cpu1/online
    echo 0 >$online
    profile late {KEEP_RATE} -a -- sh -c "echo 1 >$online; taskset -c 1 split 3"
    """
    board = lab.boot("a53-cpu0only", script, lab.programs("aarch64", "split"), cpus=2, icount=True)
    report = check_profile(board, "late", among_others=True)
    assert report["event"] == "cpu-clock"
    assert "on CPU 1 " in finding(report, "no-pmu")["message"]


@pytest.fixture(scope="module")
def a9_driver():
    script = f"""{PROFILE}
    work="split 0.6; dd if=/dev/urandom of=/dev/null bs=64k count=48"
    profile user -e cycles:u -- sh -c "$work"
    profile kernel -e cycles:k -- sh -c "$work"
    step strict opbox record --strict -e cycles:u -o /tmp/p -- true
    step count opbox count -e cycles:u --format json -o /out/count.json -- true
    step retired opbox record --strict -e INST_RETIRED -o /tmp/p -- true
    step doctor opbox doctor --format json
    profile storm -c 1000 -- split 0.1
    profile clock -e cpu-clock -- split 2
    sysctl -w kernel.perf_event_paranoid=2
    AS=as-user
    profile ordinary -- split 2
    """
    files = lab.programs("armv7", "split")
    return lab.boot("a15-as-a9", script, files, icount=True, append="highres=off")


def test_modes_are_filtered_by_sample_where_the_pmu_cannot(a9_driver):
    user = check_profile(a9_driver, "user")
    kernel = a9_driver["kernel.report"].json()
    for report in user, kernel:
        assert report["event"].startswith("cycles")
        assert "no-mode-filter" in finding_codes(report)
    assert "chacha" in kernel["rows"][0]["symbol"]
    assert not {row["image"] for row in user["rows"]} & {row["image"] for row in kernel["rows"]}
    assert "no-mode-filter: " in a9_driver["strict"].stderr
    assert a9_driver["strict"].returncode == 1
    assert "no-mode-filter" in finding_codes(a9_driver.json("count.json"))
    assert a9_driver["doctor"].json()["pmus"][0]["mode_filter"] is False


def test_a_user_who_may_not_see_the_kernel_gets_the_clock_there(a9_driver):
    report = a9_driver["ordinary.report"].json()
    assert report["event"].startswith("cpu-clock")
    assert {"no-mode-filter", "kernel-hidden"} <= finding_codes(report)
    assert report["rows"][0]["symbol"] == "large"


def test_a_period_that_would_starve_the_collector_is_raised(a9_driver):
    report = a9_driver["storm.report"].ok().json()
    assert "period was raised" in finding(report, "throttled")["message"]
    assert report["samples"] > 1000


def test_the_a9_has_no_inst_retired(a9_driver):
    assert a9_driver["retired"].returncode == 1
    assert "event-unsupported" in a9_driver["retired"].stderr


def test_coarse_timers_harm_only_the_clock(a9_driver):
    assert "low-res-timer" not in finding_codes(a9_driver["user.report"].json())
    report = a9_driver["clock.report"].json()
    assert [alarm["code"] for alarm in alarms(report)] == ["low-res-timer"]
    assert "low-res-timer" in finding_codes(a9_driver["doctor"].json())
