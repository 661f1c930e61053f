"""Fails each system call and allocation of each applet, once and for good, under the sanitizers."""

import contextlib
import functools
import os
import random
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from support.builds import ROOT, build_opbox, build_seam
from support.configs import needing
from support.opbox import Opbox, wait_until

# {busy} is a running program; the files are made by `prepare`.
COMMANDS = {
    "record": "record -g -o out -- ./split 0.03",
    "record-session": "record --unwind table -p {busy} --duration 0.05",
    "record-poll": "record --source poll -g -o - -- ./split 0.05",
    "setup": "setup -g -e cpu-clock -p {busy}",
    "start": "start --append -p {busy} --duration 0.05",
    "start-series": "start --append --rotate 1h -p {busy} --duration 0.05",
    "status-idle": "status",
    "status": "status --format json",
    "dump": "dump",
    "dump-copy": "dump -o out",
    "mark": "mark here",
    "stop": "stop",
    "count": "count -e task-clock,page-faults,cycles -- ./split 0.01",
    "count-attach": "count -p {busy} --duration 0.05 -I 20 --format json",
    "doctor": "doctor",
    "events": "events",
    "top": "top -p {busy} --duration 0.1",
    "report": "report",
    "report-lines": "report -i p -i q --by line --format csv",
    "report-threads": "report -i p --by thread --format json -o out",
    "report-file": "report -i p -o out",
    "report-folded": "report -i p --format folded",
    "report-flamegraph": "report -i p --format flamegraph",
    "report-pprof": "report -i p --format pprof",
    "report-diff": "report -i p --diff q",
    "report-since": "report --since 1h",
    "annotate": "annotate -i p large",
    "archive": "archive -i p -o out",
    "import": "import perf.data -o out",
    "install": "--install --prefix my- out",
    "operf": "operf -g -d . ./split 0.03",
    "opcontrol": "opcontrol --session-dir=op --event=CPU_CYCLES:200000 --save=old --status",
    "ocount": "ocount -e CPU_CLOCK ./split 0.01",
    "ophelp": "ophelp --xml",
    "op-check-perfevents": "op-check-perfevents -v",
    "opreport": "opreport -cgf",
    "opreport-xml": "opreport -l -d -X",
    "opannotate": "opannotate --source",
    "oparchive": "oparchive -o out",
}
NEED_A_COLLECTOR = {"status", "dump", "dump-copy", "mark", "stop"}
WRITE_THE_SESSION = NEED_A_COLLECTOR | {"record-session", "setup", "start", "start-series"}
# Their output is the same from run to run, so one that succeeds must give it or say why not.
REPEATABLE = {"report-lines", "report-folded", "report-pprof", "opreport", "annotate"}
# What a command needs, where its applet is not enough.
FEATURES = {
    "record-session": "UNWIND_TABLE",
    "record-poll": "SOURCE_POLL",
    "start-series": "FEATURE_ROTATE",
    "count-attach": "FEATURE_COUNT_INTERVALS",
    "report-lines": "FEATURE_LINES",
    "report-flamegraph": "FORMAT_FLAMEGRAPH",
    "report-pprof": "FORMAT_PPROF",
    "report-diff": "FEATURE_DIFF",
    "report-since": "FEATURE_ROTATE",
}
HANG_SECONDS = 90  # dump and stop give up after 60
# The causes that the seam gives, as opbox words them.
TRUE_CAUSE = re.compile(
    "memory|Too many open files|descriptors|Input/output error|No space left|"
    "No child processes|not permitted|does not answer|without answering|ended as it started|"
    r"(the target|process \d+) has ended"
)


class Sweep:
    def __init__(self, box, config):
        self.box = box
        self.failing = box.copy(build_seam("failing_calls", config, sanitized=True), "bin/failing")
        self.busy = box.spawn(box.workload("lockstep"), 10000, 3600, "sleep").pid
        self.log = box.dir / "calls"
        self.done = set()
        box.workload("split")
        self.prepare()

    def prepare(self):
        for name in "pq":
            self.box.run("record", "-g", "-o", name, "--", "./split", "0.2")
        self.box.run("setup", "-F", "2000")
        self.box.run("record", "--", "./split", "0.05")
        self.box.full.run("operf", "-g", "./split", "0.1")
        self.box.execute(*"perf record -q -N -e cpu-clock:u -o perf.data ./split 0.05".split())
        shutil.copytree(self.box.dir / "oprofile_data", self.box.dir / "op-start")
        shutil.copytree(self.box.session, self.box.dir / "session-start")

    def reset(self, name):
        box = self.box
        for pattern in "out op samples session .oprofile sanitizer.* calls".split():
            for path in box.dir.glob(pattern):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        for start, copy in ("session-start", "session"), ("op-start", "op"):
            shutil.copytree(box.dir / start, box.dir / copy)
            for path in box.dir / copy, *(box.dir / copy).rglob("*"):
                box.give(path)
        if name == "install":
            (box.dir / "out").mkdir()
            box.give(box.dir / "out")
        if name in NEED_A_COLLECTOR:
            box.run("start", "-p", self.busy)

    def run(self, name, **fault):
        self.reset(name)
        options = "exitcode=99:log_path=" + str(self.box.dir / "sanitizer")
        env = {"FAULT_LOG": self.log, "ASAN_OPTIONS": options, "UBSAN_OPTIONS": options} | fault
        words = shlex.split(COMMANDS[name].format(busy=self.busy))
        try:
            return self.box.execute(
                self.failing, *words, env=env, status=None, text=False, timeout=HANG_SECONDS
            )
        finally:
            self.last = self.box.children[-1]
            if name in NEED_A_COLLECTOR:
                self.box.run("stop", status=None)
            if name.startswith("start"):
                wait_until(self.collector_has_ended)

    def collector_has_ended(self):
        """One that cannot write holds its samples until they are given up."""
        state = self.box.json("status", status=None)
        if state["holding"]:
            self.box.run("stop", "--discard", status=None)
        return not state["running"]

    def calls(self):
        return sorted(set(self.log.read_text().splitlines())) if self.log.exists() else []

    def has_profile(self):
        """When renames stop working halfway, the old profile stays under its second name."""
        ways = [], ["-i", self.box.session / "previous.opbox"]
        return any(self.box.run("report", *way, status=None).returncode == 0 for way in ways)

    def harms(self, name, done, _):
        for report in self.box.dir.glob("sanitizer.*"):
            yield report.read_text()[:3000]
        if not 0 <= done.returncode < 128 or done.returncode == 99:
            yield f"status {done.returncode}: {done.stderr}"
        if name in WRITE_THE_SESSION and not self.has_profile():
            yield "the session's profile is lost"

    def harms_and_untruths(self, name, done, clean):
        yield from self.harms(name, done, clean)
        said = (done.stderr + done.stdout).decode(errors="replace")
        if done.returncode != clean.returncode:
            if not TRUE_CAUSE.search(" ".join(said.split())):
                yield f"status {done.returncode} without the cause: {done.stderr[-400:]}"
        elif name in REPEATABLE and done.stdout != clean.stdout:
            if (
                done.stderr.count(b"\n") <= clean.stderr.count(b"\n")
                and "image-missing" not in said
            ):
                yield "a different result, and no word of it"

    def where(self, call):
        name, *addresses = call.split()
        lines = subprocess.check_output(["addr2line", "-e", self.failing, *addresses], text=True)
        return f"sys_{name} at {' < '.join(line.split('/')[-1] for line in lines.splitlines())}"

    def not_yet_done(self, cases):
        """Applets share much of their code, and with it their calls."""
        fresh = [case for case in cases if case not in self.done]
        self.done.update(fresh)
        return fresh

    def faults(self, name, choose, judge):
        clean = self.run(name)
        assert clean.returncode in (0, 3), clean.stderr
        assert not list(self.harms(name, clean, clean))
        calls = self.calls()
        assert calls
        cases = [(call, lasts) for call in calls for lasts in (None, "1")]
        for call, lasts in choose(cases):
            try:
                done = self.run(name, FAULT_AT=call, FAULT_LASTS=lasts)
                wrongs = list(judge(name, done, clean))
            except subprocess.TimeoutExpired:
                os.killpg(self.last.pid, signal.SIGKILL)
                wrongs = ["it hangs"]
            for wrong in wrongs:
                yield f"{name}: {self.where(call)}, {'for good' if lasts else 'once'}: {wrong}"


@pytest.fixture(scope="module")
def sweep_of():
    with contextlib.ExitStack() as boxes:

        @functools.cache
        def make(config):
            box = Opbox(build_opbox(config), "ordinary")
            boxes.callback(box.close)
            return Sweep(box, config)

        yield make


@pytest.fixture
def sweep(sweep_of, config):
    return sweep_of(config)


def case(name):
    applet = COMMANDS[name].split()[0]
    symbol = FEATURES.get(name, "APPLET_" + applet.upper().replace("-", "_"))
    return name if applet == "--install" else needing(symbol, name)


each_command = pytest.mark.parametrize("name", [case(name) for name in COMMANDS])


def test_every_applet_is_swept(opbox):
    swept = {command.split()[0] for command in COMMANDS.values()}
    assert set(opbox.run("--list").stdout.split()) <= swept


def test_every_call_that_can_fail_is_wrapped():
    headers = "".join(path.read_text() for path in (ROOT / "core/sys").glob("*.h"))
    declared = set(re.findall(r"^(?:int |long |void \*)sys_(\w+)\(", headers, re.M))
    wrapped = set(
        re.findall(
            r"(?:sys_|WRAP\w*\([^,]+, )(\w+)", (ROOT / "tests/seam/failing_calls.c").read_text()
        )
    )
    cannot_fail, fail_by_pipe = {"pid", "stop_take"}, {"signal_catch", "stop_catch"}
    need_a_guest = {"mount", "mount_privately", "unmount", "remove_module", "lookup_dcookie"}
    assert declared - wrapped <= cannot_fail | fail_by_pipe | need_a_guest


@pytest.mark.slow
@each_command
def test_some_faults(sweep, name):
    faults = list(sweep.faults(name, lambda cases: random.Random(1).sample(cases, 2), sweep.harms))
    assert not faults, "\n".join(faults)


@pytest.mark.long
@each_command
def test_all_faults(sweep, name):
    faults = list(sweep.faults(name, sweep.not_yet_done, sweep.harms_and_untruths))
    assert not faults, "\n".join(faults)
