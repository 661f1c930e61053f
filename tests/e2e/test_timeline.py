"""Recordings keep the times of their newest samples, as a reader of our own finds them."""

import time

import pytest
from support.profile_reader import Profile

pytestmark = pytest.mark.needs("TIMELINE")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def read(path):
    return Profile(path.read_bytes())


@pytest.mark.parametrize("source", ["perf", "poll"])
def test_every_sample_has_its_time(opbox, source):
    program = opbox.workload("deep")
    script = (
        f"{program} 0.2 paths; date +%s%N >slept; sleep 0.6; date +%s%N >woke; {program} 0.2 paths"
    )
    opbox.run("record", "-g", "--source", source, "-o", "p", "--", "sh", "-c", script)
    profile = read(opbox.dir / "p")
    assert profile.timed_samples() == profile.samples
    assert profile.timed_weights() == profile.weights
    slept, woke = (
        int((opbox.dir / name).read_text()) - profile.runs[0]["start"] for name in ("slept", "woke")
    )
    times = [at for at, (_, thread, *_), *_ in profile.records if thread[2] == "deep"]
    late = 50e6 if source == "poll" else 1e6  # polling learns of the last moments afterwards
    assert not [at for at in times if slept + late < at < woke]
    assert min(times) < slept and max(times) > woke


def test_the_oldest_times_go_first(opbox):
    flags = "-e cpu-clock -g -F 4000 --flush 0.05 --timeline 4K -o p".split()
    recorder = opbox.popen("record", *flags, "--", opbox.workload("deep"), 1.5, "paths")
    sizes = []
    while recorder.poll() is None:
        if (opbox.dir / "p").exists():
            sizes.append(Profile((opbox.dir / "p").read_bytes(), live=True).times_bytes)
        time.sleep(0.1)
    profile = read(opbox.dir / "p")
    assert 2048 < profile.times_bytes <= 4096 and max(sizes) <= 4096
    assert 400 < len(profile.records) < profile.samples.total() / 2
    assert profile.until >= profile.runs[0]["duration"]
    assert not profile.timed_samples() - profile.samples


def test_a_killed_collector_leaves_the_times_of_its_last_flush(opbox):
    busy = opbox.spawn(opbox.workload("deep"), 100, "paths")
    recorder = opbox.popen("record", "-g", "--flush", "0.1", "-p", busy.pid, "-o", "p")

    def so_far():
        return Profile((opbox.dir / "p").read_bytes(), live=True)

    wait_until(lambda: (opbox.dir / "p").exists() and so_far().samples.total() > 300)
    flushed = so_far().timed_samples()
    recorder.kill()
    recorder.wait()
    assert flushed.total() > 100 and not flushed - so_far().timed_samples()
    assert not so_far().ended


def test_none_are_kept_on_request(opbox):
    opbox.run("record", "--timeline", "0", "-o", "p", "--", opbox.workload("deep"), 0.2, "paths")
    profile = read(opbox.dir / "p")
    assert profile.samples and not profile.times_bytes


@pytest.mark.parametrize("size", ["100", "lots", "-1"])
def test_a_size_that_makes_no_sense_is_refused(opbox, size):
    done = opbox.run("record", "--timeline", size, "-o", "p", "--", "true", status=2)
    assert "give a size from 1K" in done.stderr
