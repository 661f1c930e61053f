"""Waits on slow boards, and what needs a machine of its own: -a, tracepoints and probes."""

import pytest
from support import lab
from support.builds import build_workload
from support.waits import check_functions, own_account, states, totals

pytestmark = pytest.mark.slow

# Who records, with what, within how many points, and for how long: a slow core affords few looks.
LEVELS = {
    "kernel": ("", "", 3, 3),
    "user": ("as-user", "", 6, 14),
    "poll": ("", "--source poll", 6, 54),
}
REPORT = "opbox report --format json"
TOTALS = f"{REPORT} --children"


def programs(board):
    arch = lab.arch(board)
    waiter = build_workload("waiter", arch, flags="-O2 -g")
    return lab.programs(arch, config="default") | {"waiter": waiter}


@pytest.fixture(scope="module", params=["a53", "a15", "x86_64"])
def board(request):
    script = "sysctl -w kernel.perf_event_paranoid=2; cd /tmp\n" + "".join(
        f"""
        step {name} {user} opbox record --off-cpu {options} -o {name} -- waiter mix {seconds}
        step {name}-rows {TOTALS} -i {name} -t waiter
        step {name}-states {REPORT} -i {name} -t waiter --by state
        """
        for name, (user, options, _, seconds) in LEVELS.items()
    )
    script += f"""
    step wakers {REPORT} -i kernel -t waiter --by waker
    opbox record --off-cpu -o lock -- waiter lock 3
    step locked {TOTALS} -i lock -t client -e off-cpu
    step blamed {TOTALS} -i lock -t client --blame
    opbox record --off-cpu -o dead -- waiter deadlock 1
    step dead {TOTALS} -i dead -t forward --blame
    """
    return lab.boot(request.param, script, programs(request.param), icount=True, tracing=True)


@pytest.mark.parametrize("level", LEVELS)
def test_functions_have_their_wall_time(board, level):
    account = own_account(board[level].ok().stdout)
    check_functions(board[f"{level}-rows"].json(), account, LEVELS[level][2])
    life = sum(states(board[f"{level}-states"].json()).values())
    assert life == pytest.approx(sum(account.values()), rel=0.02)


def test_the_margins_of_polled_waits_are_those_of_their_few_looks(board):
    """At a look every millisecond they would be 0.5 points."""
    rows = {row["symbol"]: row for row in board["poll-rows"].json()["rows"]}
    assert 2 < rows["nap"]["total_margin"] < 4


def test_a_timer_is_named_as_the_waker_of_a_sleep(board):
    account = own_account(board["kernel"].stdout)
    wakers = {row["thread"]: row["seconds"] for row in board["wakers"].json()["rows"]}
    assert wakers["[timer]"] == pytest.approx(account["nap"], rel=0.1)
    assert wakers["server"] == pytest.approx(account["fetch"], rel=0.1)


def test_blame_goes_to_the_function_that_holds_the_lock(board):
    waited, blamed = totals(board["locked"].json())["take_first"], totals(board["blamed"].json())
    assert blamed["update"] >= 0.8 * waited > 0.1
    assert blamed.get("prepare", 0) < 0.1 * waited


def test_the_end_of_a_process_is_not_to_blame_for_its_deadlock(board):
    assert totals(board["dead"].json())["take_second"] > 0.8


@pytest.fixture(scope="module")
def machine():
    script = f"""
    cd /tmp; T=/sys/kernel/tracing
    step unmounted opbox count -e sched:sched_switch -- true
    mount -t tracefs nodev $T
    step groups opbox events
    step sched opbox events -e sched
    step misspelt opbox count -e sched:sched_swich -- true
    step no-function opbox count -e kprobe:no_such_function -- true
    step no-symbol opbox count -e uprobe:/bin/waiter:no_such_function -- true
    step user as-user opbox count -e sched:sched_switch -- true
    step counted opbox count --format json -o counted -e kprobe:hrtimer_nanosleep \\
        -e uprobe:/bin/waiter:nap -e uprobe:/bin/waiter:fetch -- waiter mix 1
    step counts cat counted
    step sampled opbox record -g -e sched:sched_switch -o switches -- waiter mix 1
    step switches {TOTALS} -i switches -t waiter
    step left cat $T/kprobe_events $T/uprobe_events

    sleep 60 & sleeper=$!
    opbox record -e kprobe:hrtimer_nanosleep -e uprobe:/bin/waiter:nap -p $sleeper -o k & pid=$!
    until [ -s k ]; do sleep 0.1; done
    step made cat $T/kprobe_events $T/uprobe_events
    kill -9 $pid; sleep 3
    step left-after-kill cat $T/kprobe_events $T/uprobe_events

    mkfifo pipe; (exec 3>pipe; for i in 1 2 3 4 5; do sleep 0.2; echo >&3; done) &
    step piped opbox record --off-cpu -o piped -- cat pipe
    step outsiders {REPORT} -i piped --by waker
    opbox record --off-cpu -o stages -- sh -c 'cat /bin/busybox | cat | bzip2 -9 | wc -c'
    step stages opbox report -i stages
    waiter deadlock 60 >/dev/null & sleep 1
    step all opbox record -a --off-cpu --duration 1 -o all
    step stuck {TOTALS} -i all -t forward
    """
    return lab.boot("a53", script, programs("a53"), icount=True, tracing=True)


@pytest.mark.parametrize(
    "step, advice",
    [
        ("unmounted", "mount -t tracefs"),
        ("misspelt", "did you mean sched:sched_switch"),
        ("no-function", "no_such_function"),
        ("no-symbol", "no_such_function"),
        ("user", "as root"),
    ],
)
def test_what_is_missing_gets_a_next_step(machine, step, advice):
    assert machine[step].returncode and advice in " ".join(machine[step].stderr.split())


def test_events_lists_tracepoints(machine):
    assert "\n  sched\n" in machine["groups"].ok().stdout
    assert "  sched:sched_switch\n" in machine["sched"].ok().stdout


def test_probes_count_each_call(machine):
    machine["counted"].ok()
    sleeps, naps, fetches = (each["value"] for each in machine["counts"].json()["events"])
    assert naps == fetches > 20 and sleeps == naps + fetches


def test_a_tracepoint_is_recorded_with_stacks(machine):
    rows = {row["symbol"]: row["total_count"] for row in machine["switches"].json()["rows"]}
    assert rows["nap"] > 20 and rows["fetch"] > 20


def test_no_probe_is_left_behind(machine):
    assert len(machine["made"].stdout.splitlines()) == 2
    assert machine["left"].ok().stdout == machine["left-after-kill"].ok().stdout == ""


def test_a_waker_may_be_outside_the_target(machine):
    top = machine["outsiders"].json()["rows"][0]
    assert top["seconds"] > 0.8 and top["pid"] > 0 and top["process"] != "cat"


def test_the_whole_system_shows_a_deadlock(machine):
    assert totals(machine["stuck"].json())["take_second"] > 0.9


def test_the_first_screen_names_the_slow_stage_of_a_pipeline(machine):
    assert "busybox" in machine["stages"].ok().stdout.split("Causes:")[1].splitlines()[0]
