"""The multicall front, and the option parser that all applets share."""

import re

import pytest
from support.configs import holds, needing

OWN_APPLETS = "count doctor dump events record report setup start status stop top".split()


def test_lists_its_applets_in_order(opbox, config):
    applets = opbox.run("--list").stdout.split()
    assert applets == sorted(applets)
    for applet in OWN_APPLETS:
        assert (applet in applets) == holds(config, f"APPLET_{applet.upper()}")


def test_tells_its_version(opbox):
    assert re.fullmatch(r"opbox \d+\.\d+\.\d+\n", opbox.run("--version").stdout)


@pytest.mark.parametrize("applet", [needing(f"APPLET_{a.upper()}", a) for a in OWN_APPLETS])
def test_help_has_an_example_and_fits_a_console(opbox, applet):
    text = opbox.run(applet, "--help").stdout
    assert re.search(rf"Example:\n(  .*\n)*  .*opbox {applet}", text)
    assert max(map(len, text.splitlines())) <= 80
    assert opbox.execute(opbox.link(applet), "--help").stdout == text


@pytest.mark.parametrize(
    "words, hint",
    [
        needing("FEATURE_SUGGESTIONS", ["recrod"], "did you mean record?"),
        needing("!FEATURE_SUGGESTIONS", ["recrod"], "unknown applet 'recrod'; 'opbox --help'"),
        (["--frobnicate"], "opbox --help"),
        needing("FEATURE_SUGGESTIONS", ["record", "--frequ", "9"], "did you mean --freq?"),
        needing("!FEATURE_SUGGESTIONS", ["record", "--frequ", "9"], "option --frequ; --help"),
        (["record", "-Z"], "--help"),
        (["record", "-F"], "add HZ"),
        (["record", "--strict=yes"], "takes no value"),
        (["status", "extra"], "unexpected 'extra'"),
        (["\033[2Jx"], "\\x1b[2Jx"),
    ],
)
def test_wrong_usage_gets_one_line_with_a_next_step(opbox, words, hint):
    done = opbox.run(*words, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert hint in done.stderr


def test_install_replaces_and_hides_nothing(opbox):
    links, tools = opbox.dir / "links", opbox.dir / "tools"
    links.mkdir()
    (links / "dump").write_text("mine")
    opbox.copy("/bin/true", "tools/count")
    done = opbox.run("--install", links, env={"PATH": tools})
    assert (links / "dump").read_text() == "mine" and not (links / "count").exists()
    assert "skipped dump" in done.stderr and f"would hide {tools}/count" in done.stderr
    assert (links / "record").resolve() == opbox.binary
    again = opbox.run("--install", links, env={"PATH": f"{links}:{tools}"})
    assert again.stderr == done.stderr


def test_prefixed_links_run_their_applets(opbox):
    opbox.run("--install", "--prefix", "op-", opbox.dir / "new")
    for applet in "count", "stop", "report":
        text = opbox.execute(opbox.dir / f"new/op-{applet}", "--help").stdout
        assert text.startswith(f"Usage: opbox {applet} ")


@pytest.mark.needs("APPLET_OPREPORT")
def test_a_prefix_that_spells_another_applet_is_skipped(opbox):
    assert "skipped opreport" in opbox.run("--install", "--prefix", "op", opbox.dir).stderr
    assert (opbox.dir / "oprecord").exists() and not (opbox.dir / "opreport").exists()


def test_a_renamed_binary_still_takes_an_applet(opbox):
    for name in "opbox-armv7", "opbox.desktop":
        assert "opbox count" in opbox.execute(opbox.copy(opbox.binary, name), "count", "-h").stdout


def test_output_that_cannot_be_written_is_an_error(opbox):
    with open("/dev/full", "w") as full:
        assert "No space left" in opbox.run("--list", stdout=full, status=1).stderr


@pytest.mark.needs("!APPLET_TOP")
def test_an_applet_left_out_names_its_symbol(opbox):
    assert "CONFIG_APPLET_TOP" in opbox.run("top", status=1).stderr
    assert "CONFIG_APPLET_TOP" in opbox.execute(opbox.link("top"), status=1).stderr
