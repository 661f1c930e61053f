"""--follow: a name is recorded across its exits and restarts."""

import os

import pytest
from support.opbox import finding_codes, wait_until

pytestmark = pytest.mark.needs("FEATURE_FOLLOW")
each_source = pytest.mark.parametrize("source", ["perf", "poll"])


def service(box):
    """A program whose name no other process has."""
    return box.copy(box.workload("family"), box.dir.name[-8:] + "-svc")


def status(box):
    return box.json("status", status=None)


def await_more_samples(box):
    before = status(box)["samples"]
    wait_until(lambda: status(box)["samples"] > before + 30)


def end(process):
    process.kill()
    process.wait()


def recorded(box):
    return {row["pid"] for row in box.report("--by", "process")["rows"]}


@each_source
def test_a_name_is_followed_from_before_its_start_and_across_restarts(any_opbox, source):
    box, program, pids = any_opbox, service(any_opbox), set()
    box.run("setup", "--source", source, "-p", program.name, "--follow")
    box.run("start")
    for _ in range(3):
        wait_until(lambda: "waiting for its process" in box.run("status").stdout)
        process = box.spawn(program, "spin", 600000)
        pids.add(process.pid)
        await_more_samples(box)
        end(process)
    box.run("stop")
    assert recorded(box) == pids
    assert "idle-target" not in finding_codes(box.report())


@each_source
def test_a_second_process_joins_and_the_children_of_the_first_stay(opbox, source):
    name = opbox.dir.name[-8:] + "-sh"
    shell = opbox.copy("/bin/sh", name)
    child = f"read line; {opbox.workload('family')} spin 600000 & echo $!; wait"
    first = opbox.spawn(shell, "-c", child, stdin=-1)
    recorder = opbox.popen("record", "--source", source, "-p", name, "--follow")
    assert any("recording" in line for line in recorder.stderr)
    print(file=first.stdin, flush=True)
    worker = int(first.stdout.readline())
    await_more_samples(opbox)
    second = opbox.spawn(shell, "-c", "while :; do :; done")
    wait_until(lambda: opbox.run("dump") and second.pid in recorded(opbox))
    end(second)
    await_more_samples(opbox)
    opbox.run("stop")
    assert recorder.wait(30) == 0 and recorded(opbox) - {first.pid} == {worker, second.pid}


def test_what_only_mentions_the_name_is_not_taken_for_the_program(opbox):
    program = service(opbox)
    process = opbox.spawn(program, "spin", 600000)
    opbox.run("start", "-p", program.name, "--follow")
    await_more_samples(opbox)
    end(process)
    opbox.execute(opbox.workload("family"), "spin", 300, program.name)
    opbox.run("stop")
    assert recorded(opbox) == {process.pid}


def test_a_name_that_never_runs_is_told_of(opbox):
    done = opbox.run("record", "-p", service(opbox).name, "--follow", "--duration", 0.3)
    assert "no process has that name yet" in done.stderr
    report = opbox.report()
    assert report["samples"] == 0 and report["seconds"] >= 0.3
    assert "idle-target" in finding_codes(report)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_another_users_process_of_the_name_is_told_of_and_ends_nothing(opbox, user_opbox):
    program = service(user_opbox)
    user_opbox.run("start", "--source", "perf", "-p", program.name, "--follow")
    opbox.spawn(program, "spin", 600000)
    wait_until(lambda: "program-hidden" in finding_codes(status(user_opbox)))
    own = user_opbox.spawn(program, "spin", 600000)
    await_more_samples(user_opbox)
    user_opbox.run("stop")
    assert recorded(user_opbox) == {own.pid}


def test_a_new_target_replaces_a_saved_follow(opbox):
    opbox.run("setup", "-p", service(opbox).name, "--follow")
    opbox.run("start", "-p", os.getpid())
    assert status(opbox)["settings"] == f"-p {os.getpid()}"


@pytest.mark.parametrize("words", ["--follow -- true", "--follow -p 1", "--follow -t 1"])
def test_follow_needs_a_name(opbox, words):
    assert "needs a name" in opbox.run("record", *words.split(), status=2).stderr


@pytest.mark.needs("FEATURE_ROTATE")
def test_a_file_of_a_series_may_lack_the_followed_process(opbox):
    name = f"absent{os.getpid()}"
    program = opbox.copy(opbox.workload("split"), name)
    opbox.run("start", "-p", name, "--follow", "--rotate", "1s")
    opbox.execute(program, 0.6)
    earlier = set(opbox.session.glob("series-*.opbox"))
    wait_until(lambda: len(set(opbox.session.glob("series-*.opbox")) - earlier) > 1)
    assert "since the last rotation" in opbox.run("status").stdout
    assert "since the last rotation" in opbox.run("stop").stderr
    assert "none was sampled" not in opbox.run("report").stdout
