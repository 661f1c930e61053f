"""Work is followed through threads, fork, exec and dlopen, by each source."""

import resource
from subprocess import PIPE

import pytest
from pytest import mark
from support.configs import needing
from support.opbox import shares

PLUGIN = "-O2 -g -shared -fPIC -DPLUGIN="
each_source = pytest.mark.parametrize("source", ["perf", needing("SOURCE_POLL", "poll")])


def record(opbox, source, *command):
    """The workloads divide time, and cycles need not follow that."""
    return opbox.run("record", "-e", "cpu-clock", "--source", source, "--", *command)


def user_shares(opbox, *options):
    """By image and symbol, as fractions of the samples in files."""
    rows = [row for row in opbox.report(*options)["rows"] if not row["image"].startswith("[")]
    total = sum(row["percent"] for row in rows)
    return {(row["image"].split("/")[-1], row["symbol"]): row["percent"] / total for row in rows}


def usual_limit():
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))


@each_source
def test_new_threads(any_opbox, source):
    record(any_opbox, source, any_opbox.workload("family"), "threads", 500)
    by_thread = shares(any_opbox.report("--by", "thread"), "thread")
    assert by_thread["one"] == pytest.approx(50, abs=3)
    assert by_thread["two"] == pytest.approx(50, abs=3)
    assert user_shares(any_opbox.full, "--thread", "two")["family", "second"] > 0.9


def test_a_child_keeps_the_mappings_of_a_parent_that_has_exited(opbox):
    record(opbox, "perf", "sh", "-c", f"{opbox.workload('family', cc='gcc')} orphan 300 | cat")
    assert user_shares(opbox)["family", "first"] > 0.9


@each_source
def test_a_process_whose_main_thread_has_exited(opbox, source):
    record(opbox, source, opbox.workload("family"), "headless", 300)
    assert user_shares(opbox)["family", "first"] > 0.9


@each_source
def test_exec_by_a_second_thread_into_a_program_at_the_same_address(opbox, source):
    record(opbox, source, opbox.workload("family"), "exec", 1000, opbox.workload("split"), 1)
    found = user_shares(opbox)
    assert found["family", "first"] == pytest.approx(0.5, abs=0.04)
    assert found["split", "large"] == pytest.approx(0.3, abs=0.04)
    assert shares(opbox.report("--by", "process"), "process")["split"] == pytest.approx(50, abs=4)


def plugin(opbox, name):
    return opbox.workload("family", cc="gcc", flags=PLUGIN + name, output=f"lib{name}.so")


def test_a_library_that_takes_the_place_of_another(opbox):
    family = opbox.workload("family", cc="gcc")
    record(opbox, "perf", family, "plugins", 300, plugin(opbox, "early"), plugin(opbox, "later"))
    found = user_shares(opbox)
    assert found["libearly.so", "early"] == pytest.approx(0.5, abs=0.04)
    assert found["liblater.so", "later"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.needs("SOURCE_POLL")
def test_polling_sees_a_library_that_is_loaded_later(opbox):
    family = opbox.workload("family", cc="gcc")
    record(opbox, "poll", family, "plugins", 300, plugin(opbox, "later"))
    assert user_shares(opbox)["liblater.so", "later"] > 0.9


@pytest.mark.parametrize(
    "source, count",
    [
        ("perf", 150),
        pytest.param("poll", 100, marks=[mark.long, mark.alone, mark.needs("SOURCE_POLL")]),
    ],
)
@pytest.mark.slow
def test_short_programs_keep_their_names(opbox, source, count):
    even = opbox.workload("family", cc="gcc")
    odd = opbox.copy(even, "cousin")
    loop = f"for i in $(seq {count // 2}); do {even} spin 20; {odd} spin 20; done"
    record(opbox, source, "sh", "-c", loop)
    found = user_shares(opbox)
    by_process = shares(opbox.report("--by", "process"), "process")
    for name in ("family", "cousin"):
        assert found[name, "work"] == pytest.approx(0.48, abs=0.04)
        assert by_process[name] == pytest.approx(48, abs=4)


def test_processes_that_live_a_millisecond(any_opbox):
    record(any_opbox, "perf", any_opbox.workload("family", cc="gcc"), "brood", 1000, 600)
    (row,) = [row for row in any_opbox.report()["rows"] if row["symbol"] == "first"]
    assert row["samples"] > 600 / 3


@each_source
@pytest.mark.slow
def test_attaches_to_2000_threads_under_the_usual_limit(opbox, source):
    crowd = opbox.spawn(opbox.workload("family"), "crowd", 1, 2000, stdin=PIPE)
    assert crowd.stdout.readline() == "ready\n"
    recorder = opbox.popen("record", "--source", source, "-p", crowd.pid, preexec_fn=usual_limit)
    while "opbox: recording" not in (line := recorder.stderr.readline()):
        assert line, "opbox has ended"
    crowd.stdin.close()
    assert crowd.stdout.readline() == "done\n"
    recorder.terminate()
    assert recorder.wait(60) == 0, recorder.stderr.read()
    report = opbox.report("--by", "process")
    assert 1 < report["rows"][0]["cpu_percent"] / 100 * report["seconds"] < 3
    assert len(opbox.report("--by", "thread")["rows"]) > 500


def record_brood(opbox, count, *options):
    """Returns the collector's peak memory in KiB, and the size of the profile."""
    script = f"{opbox.workload('family')} brood 100 {count}; grep VmHWM /proc/$PPID/status"
    command = ("record", "-F", 10000, *options, "-o", "p", "--", "sh", "-c", script)
    done = opbox.run(*command, preexec_fn=usual_limit, timeout=900)
    assert user_shares(opbox, "-i", "p")["family", "first"] > 0.5
    return int(done.stdout.split()[1]), (opbox.dir / "p").stat().st_size


@pytest.mark.long
def test_50000_short_processes_cost_little_more_than_10000(opbox):
    # A longer run meets more of the kernel's code, whose cost is not that of the processes.
    event = "-e", "cpu-clock:u"
    runs = (record_brood(opbox, n, *event, "--timeline", 0) for n in (10000, 50000))
    (few_kib, few_bytes), (many_kib, many_bytes) = runs
    print(f"{few_kib} and {many_kib} KiB of memory; {few_bytes} and {many_bytes} bytes of profile")
    assert many_kib < 1.5 * few_kib
    assert many_bytes < 3 * few_bytes
    timed_kib, timed_bytes = record_brood(opbox, 50000, *event)
    assert timed_kib < 1.5 * few_kib
    assert timed_bytes < many_bytes + (1 << 20)


@pytest.mark.slow
def test_10000_short_processes_fit_in_a_few_megabytes(opbox):
    assert record_brood(opbox, 10000)[0] < 8 << 10
