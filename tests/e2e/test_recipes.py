"""Runs the commands of docs/recipes.md as they stand there."""

import re
import shlex
import time

import pytest
from support.builds import ROOT
from support.opbox import wait_until

pytestmark = pytest.mark.needs("TIMELINE", "APPLET_MARK", "FEATURE_ROTATE")


def blocks(title):
    text = (ROOT / "docs/recipes.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    return re.findall(r"```sh\n(.*?)```", text, re.S)


def run(opbox, block, replacements):
    """Gives the output of each command."""
    for old, new in replacements.items():
        block = block.replace(old, str(new))
    commands = [shlex.split(line, comments=True) for line in block.splitlines()]
    return [opbox.run(*words[1:]).stdout for words in commands]


def waiter(opbox, mode):
    return opbox.spawn(opbox.workload("waiter", flags="-O2 -g", cc="gcc"), mode, 60)


def percent(name, text):
    """Of the first row that names it."""
    return float(re.search(rf"^\W*([\d.]+)%.* {name}\b", text, re.M)[1])


@pytest.mark.needs("WAITS")
def test_why_is_my_service_slow(user_opbox):
    """Four threads queue for a lock that is held across a sleep, so three wait for the fourth."""
    (block,) = blocks("Why is my service slow")
    service = waiter(user_opbox, "queue")
    places = {"service": service.pid, "--duration 10": "--duration 2"}
    _, states, report, blame = run(user_opbox, block, places)
    assert percent("sleeping", states) > percent("running", states) + 50
    assert re.search(r"^Waits: .* sleeping in .*take_first < worker", report, re.M)
    assert re.search(r"% sleeping in .*usleep < store", report)
    assert "waits-partial" in blame  # only root learns the wakers


@pytest.mark.needs("WAITS")
def test_find_a_deadlock(user_opbox):
    (block,) = blocks("Find a deadlock")
    service = waiter(user_opbox, "deadlock")
    assert service.stdout.readline() == "stuck\n"
    _, threads, tree = run(user_opbox, block, {"service": service.pid})
    assert "forward" in threads and "backward" in threads
    for thread, call in ("forward", "take_second"), ("backward", "take_first"):
        assert re.search(rf" {thread}\b.*\n.* {call}\b", tree)
        assert percent(call, tree) == pytest.approx(50, abs=5)


def test_find_a_missed_deadline(opbox):
    record, look = blocks("Find a missed deadline")
    _, bursts = run(opbox, record, {"./player": f"{opbox.workload('hiccup')} 1.5 0.7"})
    first = re.search(r"thread\n(.*)", bursts)[1]
    assert first.split()[3] == "collect_garbage"
    span = re.search(r"--since \S+ --until \+[\d.]+\d", bursts)[0]
    tree, by_time, _ = run(opbox, look, {re.search(r"--since \S+ --until \S+", look)[0]: span})
    assert float(re.search(r"([\d.]+)%.*collect_garbage", tree)[1]) >= 85
    assert re.search(r"# +collect_garbage", by_time)
    assert "collect_garbage" in (opbox.dir / "run.firefox.json").read_text()


def test_what_happened_before_the_reset(opbox):
    at_boot, mark, after = blocks("What happened before the reset")
    worker = opbox.spawn(opbox.workload("split"), 60)
    places = {"/data/opbox": opbox.session, " -a ": f" -p {worker.pid} "}
    run(opbox, at_boot, places)
    run(opbox, mark, places)
    wait_until(lambda: opbox.report().get("marks") and opbox.report()["samples"] >= 20)
    opbox.kill_collectors()
    wait_until(lambda: "unclean-stop" in str(opbox.report()["findings"]))
    reset = time.time()
    by_time, _, _ = run(opbox, after, places)
    assert "mark: update begins" in by_time and re.search(r"# +large", by_time)
    saved = opbox.report("reset.opbox")
    assert saved["start"] + saved["timeline"]["to"] <= reset and saved["samples"] >= 20
