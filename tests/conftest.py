"""Fixtures for all tests; README.md in this directory describes them."""

import os
import re
import signal

import pytest
from support import configs
from support.builds import CONFIGS, HOST, ROOT, build_opbox, build_seam, emulator
from support.opbox import Opbox


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="no slow or alone tests, and only full")
    parser.addoption("--long", action="store_true", help="add the tests marked long")
    parser.addoption(
        "--in",
        dest="configs",
        action="append",
        choices=CONFIGS,
        help="run the end-to-end tests in this config; may be repeated",
    )
    parser.addoption(
        "--alone", choices=("only", "none"), help="what to run of the tests marked alone"
    )
    parser.addoption("--totals", metavar="FILE", help="add the totals to FILE, and print none")


def pytest_configure():
    # Under nohup, the programs that tests start would inherit a SIGHUP that is ignored.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_generate_tests(metafunc):
    """Repeats an end-to-end test for each config of the run, unless it lists its own."""
    lists = metafunc.definition.iter_markers("parametrize")
    if (
        "config" in metafunc.fixturenames
        and metafunc.definition.path.is_relative_to(ROOT / "tests/e2e")
        and not any("config" in re.findall(r"\w+", str(mark.args[0])) for mark in lists)
    ):
        metafunc.parametrize("config", configs.chosen(metafunc.config.option))


def applies(test):
    """Whether its config holds what it needs. One with a misspelt need is kept, to fail."""
    needs = configs.needs_of(test)
    config = test.callspec.params.get("config") if hasattr(test, "callspec") else None
    return not (needs and config) or configs.misspelt(needs) or configs.holds(config, *needs)


def is_wanted(test, options):
    marks = {mark.name for mark in test.iter_markers()}
    return not (
        (marks & {"slow", "alone"} and options.quick)
        or ("long" in marks and not options.long)
        or options.alone == ("none" if "alone" in marks else "only")
    )


def pytest_collection_modifyitems(config, items):
    tests = [item for item in items if applies(item)]
    config.hook.pytest_deselected(items=[t for t in tests if not is_wanted(t, config.option)])
    items[:] = [test for test in tests if is_wanted(test, config.option)]


def pytest_runtest_setup(item):
    if unknown := configs.misspelt(configs.needs_of(item)):
        pytest.fail(f"the test needs {unknown}, which Kconfig does not have")


@pytest.fixture
def config():
    """The config under test. pytest_generate_tests replaces this in tests/e2e."""
    return "full"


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
def opbox(make_opbox, config):
    """Run as whoever runs the tests."""
    return make_opbox(config=config)


@pytest.fixture
def user_opbox(make_opbox, config):
    """Run as an ordinary user."""
    return make_opbox(config=config, user="ordinary")


@pytest.fixture(params=["root", "ordinary"])
def any_opbox(request, make_opbox, config):
    """Runs the test twice: as root and as an ordinary user."""
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("needs root")
    return make_opbox(config=config, user=request.param)


@pytest.fixture
def seam_opbox(make_opbox, config):
    """Makes an Opbox with tests/seam/NAME.c linked in."""
    return lambda name, user="self": make_opbox(build_seam(name, config), user=user)


def pytest_unconfigure(config):
    """Ends the output with one plain line of totals."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or not reporter.stats or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error", "skipped")
    )
    if config.option.totals:
        with open(config.option.totals, "a") as totals:
            print(passed, failed + errors, skipped, file=totals)
    else:
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
