"""--off-cpu at its three levels, on programs that know where their time went."""

import os
import sqlite3

import pytest
from support.opbox import NOBODY, finding_codes, shares, wait_until
from support.profile_reader import Profile
from support.waits import check_functions, own_account, states, totals

pytestmark = pytest.mark.needs("WAITS")
LEVELS = {"kernel": 3, "user": 6, "poll": 6}
# Root would watch every wake of this machine, so wakers are tested in a guest.
CAPABILITIES = "+perfmon,+syslog"
SEES_KERNEL = f"setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups"
SEES_KERNEL += f" --inh-caps {CAPABILITIES} --ambient-caps {CAPABILITIES}"


@pytest.fixture(params=LEVELS)
def level(request, make_opbox, config):
    """An opbox that can `watch` the workload at one level, within `points`."""
    box = make_opbox(config=config, user="ordinary")
    if request.param == "kernel":
        if os.geteuid() != 0:
            pytest.skip("needs root")
        box.identity, box.command = {}, [*SEES_KERNEL.split(), box.binary]
    box.name, box.points = request.param, LEVELS[request.param]
    box.options = ["--off-cpu", *(["--source", "poll"] if request.param == "poll" else [])]
    box.watch = lambda *words: box.run("record", *box.options, "--", waiter(box), *words).stdout
    return box


def waiter(opbox):
    return opbox.workload("waiter", flags="-O2 -g", cc="gcc")


@pytest.mark.alone
def test_each_function_has_its_wall_time_and_states_add_up_to_the_life(level):
    account = own_account(level.watch("mix", 6))
    report = level.report("--children", "-t", "waiter")
    check_functions(report, account, level.points)
    assert report["event"] == "wall-time"
    assert sum(states(level.report("-t", "waiter", "--by", "state")).values()) == pytest.approx(
        6.015, rel=0.02
    )
    assert "waits-partial" in finding_codes(report)
    waiting = totals(level.report("--children", "-t", "waiter", "-e", "off-cpu"))
    assert waiting["nap"] > 0.5 > waiting.get("compute", 0)
    assert totals(level.report("--children", "-t", "waiter", "-e", "cpu-clock")).get("nap", 0) < 0.1


@pytest.mark.alone
def test_an_old_kernel_gives_the_true_sum_and_says_that_it_hides_callers(seam_opbox):
    old, kernel = seam_opbox("old_kernel"), "jiffies missed-ticks closed-memory no-loadavg"
    done = old.run("record", "--off-cpu", "--", waiter(old), "mix", 1.5, env={"KERNEL": kernel})
    report = old.report("-t", "waiter", "--by", "state")
    account = own_account(done.stdout)
    assert states(report)["running"] > account["compute"] / 4
    assert sum(states(report).values()) == pytest.approx(sum(account.values()), rel=0.05)
    assert any("waits have no callers" in each["message"] for each in report["findings"])


@pytest.mark.alone
def test_a_thread_beside_two_hogs_is_two_thirds_runnable(level):
    level.watch("hogs", 2)
    found = states(level.report("-t", "waiter", "--by", "state"))
    assert found["runnable"] / sum(found.values()) == pytest.approx(2 / 3, abs=0.04)


def test_a_deadlock_that_began_before_the_recording_shows_its_stacks(level):
    stuck = level.spawn(*level.command[:-1], waiter(level), "deadlock", 60)
    assert stuck.stdout.readline() == "stuck\n"
    level.run("record", *level.options, "-p", stuck.pid, "--duration", 1)
    assert totals(level.report("--children", "-t", "forward"))["take_second"] > 0.9
    assert totals(level.report("--children", "-t", "backward"))["take_first"] > 0.9
    text = level.run("report").stdout
    assert "take_second < forward" in text and "take_first < backward" in text


def test_a_dump_holds_the_waits_that_are_still_open(level):
    stuck = level.spawn(*level.command[:-1], waiter(level), "deadlock", 60)
    stuck.stdout.readline()
    level.run("start", *level.options, "-p", stuck.pid)
    wait_until(lambda: level.run("dump") and level.report()["seconds"] > 0.5)
    report = level.report("--children", "-t", "forward")
    assert totals(report)["take_second"] == pytest.approx(report["seconds"], abs=0.15)
    level.run("stop")


def test_watching_makes_no_call_fail(level):
    assert level.watch("calm", 2, 20000) == "failures 0\n"


def test_idle_threads_do_not_drown_the_answer(level):
    level.watch("pool", 1.5)
    table, aside = level.run("report").stdout.split("Left out:")
    assert "compute" in table and "await_work" not in table and "await_work" in aside
    assert totals(level.report("--children", "-t", "idler"))["await_work"] > 24
    assert "await_work" in level.run("report", "-t", "idler").stdout
    assert set(shares(level.report("--by", "process"), "process")) == {"waiter"}


@pytest.mark.alone
@pytest.mark.parametrize("level", ["kernel"], indirect=True)
def test_a_ping_pong_at_full_speed_keeps_its_shares_and_loses_nothing(level):
    """A look through /proc takes as long as such a wait, so only switches can place it."""
    account = own_account(level.watch("pingpong", 3, 4000))
    assert account.pop("turns") > 20000
    report = level.report("--children", "-t", "waiter")
    check_functions(report, account, 6)
    assert report["lost"] == 0
    assert sum(row["seconds"] for row in report["rows"]) == pytest.approx(3, rel=0.02)


@pytest.mark.alone
def test_polling_does_not_take_a_woken_thread_for_running_in_its_sleep(user_opbox):
    user_opbox.run("record", "--source", "poll", "--", waiter(user_opbox), "queue", 12)
    assert shares(user_opbox.report())["parse"] > 45  # perf_event gives 70 to 90


@pytest.mark.alone
def test_a_plain_recording_of_a_target_that_waits_advises_off_cpu(user_opbox):
    said = user_opbox.run("record", "--", "sleep", 1.5).stderr
    assert "idle-target" in finding_codes(user_opbox.report()) and "-> --off-cpu" in said
    said = user_opbox.run("record", "--", waiter(user_opbox), "mix", 1.5).stderr
    assert "mostly-waiting" in finding_codes(user_opbox.report()) and "-> --off-cpu" in said
    refusal = user_opbox.run("report", "--by", "state", status=1).stderr
    assert "record with --off-cpu" in refusal


@pytest.mark.alone
def test_the_first_screen_names_the_sync_of_a_database(user_opbox):
    rows = "".join(f"insert into t values({row});\n" for row in range(300))
    script = f"pragma synchronous=full; create table t(a);\n{rows}"
    user_opbox.run("record", "--off-cpu", "--", "sqlite3", "t.db", input=script)
    assert sqlite3.connect(user_opbox.dir / "t.db").execute("select count(*) from t").fetchone()[0]
    if states(user_opbox.report("--by", "state")).get("io", 0) < 0.02:
        with open("/proc/mounts") as mounts:
            assert " /tmp tmpfs " in mounts.read()
        pytest.skip("a sync in memory does not wait")
    assert "io in fdatasync" in "".join(user_opbox.run("report").stdout.splitlines()[:10])


def test_every_format_and_the_gate_hold_the_waits(user_opbox):
    box = user_opbox
    for name, seconds in ("old", 1), ("new", 2):
        box.run("record", "--off-cpu", "-o", name, "--", waiter(box), "mix", seconds)
    report = box.report("--children", "-i", "new")
    folded = box.run("report", "-i", "new", "--format", "folded").stdout.splitlines()
    napped = sum(int(line.split()[-1]) for line in folded if ";nap;" in line)
    assert napped / 1e6 == pytest.approx(totals(report)["nap"], abs=0.001)
    for name in "csv", "script", "firefox", "svg":
        assert "nanosleep" in box.run("report", "-i", "new", "--format", name).stdout
    box.run("report", "-i", "new", "--since", "+0.5", "--until", "+1.5", "-o", "part.opbox")
    part = box.report("-i", "part.opbox", "-t", "waiter", "--by", "state")
    assert sum(states(part).values()) == pytest.approx(1, abs=0.06)
    gate = box.run("report", "-i", "new", "--diff", "old", "--fail-over", 30, status=1)
    assert "clock_nanosleep" in gate.stderr


def test_the_file_follows_the_documented_format(level):
    level.options += ["-o", "waits.opbox"]
    level.watch("mix", 1)
    profile = Profile((level.dir / "waits.opbox").read_bytes())
    waited = sum(weight for key, weight in profile.weights.items() if key[0] == "off-cpu")
    rows = level.report("-i", "waits.opbox", "-e", "off-cpu", "--by", "state")["rows"]
    assert waited / 1e9 == pytest.approx(sum(row["seconds"] for row in rows), abs=1e-4)
    assert profile.timed_weights() == profile.weights


@pytest.mark.needs("FEATURE_RARE_EVENTS")
def test_rare_events_are_all_taken_and_are_no_measure_of_time(user_opbox):
    touch = "b = bytearray(4000 * 4096); b[::4096] = bytes(4000)"
    user_opbox.run("record", "-e", "page-faults", "--", "/usr/bin/python3", "-c", touch)
    report = user_opbox.report()
    assert report["samples"] == sum(row["count"] for row in report["rows"]) > 500
    assert "seconds" not in report["rows"][0]
    assert "no measure of" in user_opbox.run("report").stdout


def test_unnamed_code_is_weighed_as_the_rows_are(user_opbox):
    nap = "import time; time.sleep(2)"
    user_opbox.run("record", "--off-cpu", "--", "/usr/bin/python3", "-c", nap)
    assert "unnamed-code" not in finding_codes(user_opbox.report())
