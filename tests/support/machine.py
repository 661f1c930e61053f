"""What the machine that runs the tests allows, found without asking opbox."""

import os
from pathlib import Path

import pytest

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())


def sees_kernel_names():
    with open("/proc/kallsyms") as names:
        has_addresses = any(int(line.split()[0], 16) for line in names)
    return has_addresses and (os.geteuid() == 0 or PARANOID < 2)


def require_perf_event(opbox):
    """Skips the test where the kernel forbids perf_event to the user of `opbox`."""
    if PARANOID > 2 and not opbox.is_root:
        pytest.skip("perf_event is forbidden to this user")


needs_kernel_names = pytest.mark.skipif(
    not sees_kernel_names(), reason="this user may not see the kernel"
)
