"""Fixtures for all tests; README.md in this directory describes them."""

import os
import signal

import pytest
from support.builds import HOST, build_opbox, emulator
from support.opbox import Opbox


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked slow")
    parser.addoption("--long", action="store_true", help="add the tests marked long")


def pytest_configure():
    # Under nohup, the programs that tests start would inherit a SIGHUP that is ignored.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_collection_modifyitems(config, items):
    unwanted = {"slow"} if config.getoption("quick") else set()
    if not config.getoption("long"):
        unwanted.add("long")
    dropped = [item for item in items if any(map(item.get_closest_marker, unwanted))]
    config.hook.pytest_deselected(items=dropped)
    items[:] = [item for item in items if item not in dropped]


@pytest.fixture
def make_opbox():
    """Makes an Opbox from a binary, or from a config and an ARCH."""
    made = []

    def make(binary=None, *, config="full", arch=HOST, sanitized=False, user="self"):
        made.append(Opbox(binary or build_opbox(config, arch, sanitized), user, emulator(arch)))
        return made[-1]

    yield make
    for box in made:
        box.close()


@pytest.fixture
def opbox(make_opbox):
    """The full config, run as whoever runs the tests."""
    return make_opbox()


@pytest.fixture
def user_opbox(make_opbox):
    """The full config, run as an ordinary user."""
    return make_opbox(user="ordinary")


@pytest.fixture(params=["root", "ordinary"])
def any_opbox(request, make_opbox):
    """Runs the test twice: as root and as an ordinary user."""
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root")
    return make_opbox(user=request.param)


def pytest_unconfigure(config):
    """Ends the output with one plain line of totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats and not hasattr(config, "workerinput"):
        passed, failed, errors = (
            len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error")
        )
        print(f"{passed} passed, {failed + errors} failed")
