"""What Android does its own way, imitated on boards: run-as, names of apps, bionic and ART."""

import pytest
from support import lab
from support.builds import build_workload
from support.dex import build_dex
from support.opbox import shares

pytestmark = pytest.mark.slow

APP = "com.example.myapplication"
SCRIPT = f"""
sysctl -w kernel.perf_event_paranoid=1
chmod u+s /bin/run-as; mkdir -p /data/data/{APP} /data/local/tmp
chown 10123 /data/data/{APP}; chmod 700 /data/data/{APP}; chown user /data/local/tmp
launch() {{ run-as {APP} app "$@" & }}
shell() {{ name=$1; shift; step $name as-user opbox "$@"; }}

shell release record --app com.example.release
shell unknown record --app com.example.nothing
(sleep 1; launch {APP} 1000 after; sleep 0.5; launch {APP}:remote 1000 before; wait) &
shell family count --app {APP} -e task-clock --format json -o -
(sleep 1; launch {APP}; sleep 0.5; launch {APP}:remote; launch {APP}2) &
shell recorded record --app {APP} --duration 2.5 -g
shell processes report --by process --format json
shell filtered report -p {APP} --format json
shell as-ps-shows report -p e.myapplication --format json

shell started start --app {APP} -F 500
sleep 1
shell running status --format json
shell marked mark -- --half way
shell again start --app {APP}
shell stopped stop
shell session report --format json
shell over status

shell counted count --app {APP} --duration 0.5 --format json -o /tmp/counts
step counts cat /tmp/counts
as-user sh -c 'opbox record --app {APP} -o /tmp/ended & sleep 2; kill $!; wait'
step ended opbox report -i /tmp/ended --format json
step root opbox record --app {APP} --duration 0.5 -o /tmp/root
step as-root opbox report -i /tmp/root --by process --format json
"""


@pytest.fixture(scope="module")
def phone():
    files = lab.programs("aarch64", "app", config="android")
    files["run-as"] = build_workload("run_as", "aarch64")
    return lab.boot("a53", SCRIPT, files, icount=True)


def test_an_app_that_cannot_be_entered_gets_the_reason(phone):
    assert phone["release"].returncode == 1 and "is not debuggable" in phone["release"].stderr
    assert "unknown package" in phone["unknown"].stderr


def test_it_awaits_the_launch_and_covers_the_other_processes(phone):
    assert f"waiting for {APP}" in phone["recorded"].ok().stderr
    assert set(shares(phone["processes"].json(), "process")) == {APP, f"{APP}:remote"}
    assert set(shares(phone["as-root"].json(), "process")) == {APP, f"{APP}:remote"}


def test_a_report_finds_the_app_by_either_name(phone):
    assert shares(phone["filtered"].json())["draw"] > 50
    assert phone["as-ps-shows"].json()["samples"] >= phone["filtered"].json()["samples"]


def test_a_session_is_steered_from_the_shell(phone):
    for step in "started", "running", "marked", "stopped":
        phone[step].ok()
    assert "opbox stop" in phone["again"].stderr and phone["over"].returncode == 3
    report = phone["session"].json()
    assert shares(report)["draw"] > 50 and report["marks"][0]["text"] == "--half way"


def test_counts_have_each_later_process_once(phone):
    (clock,) = phone["family"].ok().json()["events"]
    # The app, its remote part and a fork of each use a second.
    assert clock["value"] == pytest.approx(4e9, rel=0.05)


def test_counts_and_a_signalled_recording_come_back(phone):
    assert phone["counts"].json()["events"][0]["value"] > 0
    assert shares(phone["ended"].json())["draw"] > 50


@pytest.fixture(scope="module", params=["a15", "a53"])
def runtime(request):
    arch, (dex, offsets) = lab.arch(request.param), build_dex()
    bare = "-O2 -marm -nostdlib -fno-unwind-tables"
    files = lab.programs(arch, config="android") | {
        "interpreter": build_workload("interpreter", arch, flags="-O2 -g"),
        "bionic": build_workload("bionic_start", "armv7", flags=bare),
        "/tmp/dex": dex,
    }
    places = " ".join(offsets[f"com.example.Main.{name}"] for name in ("main", "onDraw"))
    script = f"""
    opbox record -g -- interpreter dex {places}; step dex opbox report --format folded
    opbox record -g -- bionic; step bionic opbox report --format folded
    """
    return lab.boot(request.param, script, files, icount=True)


def hottest(step):
    return max(step.ok().stdout.splitlines(), key=lambda line: int(line.split()[-1])).split()[0]


def test_interpreted_frames_are_named(runtime):
    assert ";com.example.Main.main;call_each;com.example.Main.onDraw;" in hottest(runtime["dex"])


def test_a_stack_of_32_bit_bionic_is_whole(runtime):
    assert hottest(runtime["bionic"]) == "bionic;_start;libc_init;work"
