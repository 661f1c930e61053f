"""What a build without help texts saves and lists is what the full one does."""

import re

import pytest

SAVED = "version=1\npid={pid}\nduration=90s\nfreq=500\nstacks=yes\nunwind=fp\nmax-size=2M\n"


@pytest.fixture(params=["tiny", "full"])
def box(request, make_opbox):
    return make_opbox(config=request.param)


def test_setup_saves_each_setting_once_and_start_uses_them(box):
    pid = box.spawn("sleep", "100").pid
    options = ["-p", pid, "-g", "-F", 500, "--call-graph", "fp", "--max-size", "2M"]
    told = box.run("setup", *options, "--duration", 90).stderr
    assert (box.session / "settings").read_text() == SAVED.format(pid=pid)
    assert f"saved for the next start: --pid {pid} --duration 90s --freq 500" in told
    box.run("start")
    assert f"-p {pid}" in box.json("status")["settings"]
    box.run("stop")


def test_a_second_setup_adds_to_the_first(box):
    box.run("setup", "-F", 500)
    box.run("setup", "-g")
    assert (box.session / "settings").read_text() == "version=1\nfreq=500\nstacks=yes\n"


def test_help_lists_neither_second_names_nor_what_the_build_lacks(make_opbox):
    def listed(config, applet):
        text = make_opbox(config=config).run(applet, "--help").stdout
        return set(re.findall(r"^  (?:-., |    )--([\w-]+)", text, re.M))

    for applet, lacking in (("setup", "rotate"), ("report", "process")):
        tiny, full = listed("tiny", applet), listed("full", applet)
        assert "session-dir" in tiny and tiny < full and lacking in full - tiny
        assert not full & {"call-graph", "dsos"}
