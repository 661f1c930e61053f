"""CPU time that no timer can sample, measured without opbox.

A busy host halts a virtual CPU for milliseconds at a time and need not report it as stolen. The
kernel charges that to the running program, while a sampling timer skips the periods that passed.
"""

import threading
from subprocess import PIPE

from support.builds import build_workload
from support.machine import require_perf_event


class Stalls:
    """Watches the programs that the test starts from now on, with a timer of `hz`."""

    def __init__(self, opbox, hz=1000):
        require_perf_event(opbox)
        command = build_workload("stalls"), threading.get_native_id(), hz
        as_the_tests = dict.fromkeys(opbox.identity)
        self.timer = opbox.spawn(*command, stdin=PIPE, stderr=None, **as_the_tests)
        self.seconds()  # It answers once its timers run.

    def seconds(self):
        print(file=self.timer.stdin, flush=True)
        return float(self.timer.stdout.readline())
