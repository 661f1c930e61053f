"""Staged installs, and what the recipes for Buildroot and OpenWrt pass to make."""

import os
import shlex

import pytest
from support.builds import BUILD, HOST, ROOT, build_opbox, check_run, locked


def test_staged_links_are_relative_complete_and_replace_nothing(tmp_path):
    binary, stage = build_opbox(), tmp_path / "a stage"
    (stage / "usr/bin").mkdir(parents=True)
    (stage / "usr/bin/stop").write_text("theirs")
    (tmp_path / "report").symlink_to("/bin/true")
    variables = [f"O={binary.parent.relative_to(ROOT)}", f"DESTDIR={stage}", "PREFIX=/usr"]
    with locked(BUILD / f"{HOST}-full"):
        for _ in range(2):
            check_run(
                ["make", "-C", ROOT, *variables, "LINKS=1", "install-bin"],
                env=os.environ | {"PATH": f"{os.environ['PATH']}:{tmp_path}"},
            )
    links = {p.name: os.readlink(p) for p in (stage / "usr/bin").iterdir() if p.is_symlink()}
    applets = set(check_run([binary, "--list"]).split())
    assert links == dict.fromkeys(applets - {"stop"}, "opbox")
    assert (stage / "usr/bin/stop").read_text() == "theirs"


@pytest.mark.parametrize(
    "recipe, commands",
    [("buildroot/opbox.mk", "OPBOX_BUILD_CMDS"), ("openwrt/Makefile", "Build/Compile")],
)
def test_a_recipe_leaves_the_optimisation_to_opbox(tmp_path, recipe, commands):
    for name in ("rules.mk", "package.mk"):
        (tmp_path / name).touch()
    (tmp_path / "Makefile").write_text(
        f"include {ROOT}/packaging/{recipe}\n$(info $(strip $({commands})))\nall:;@:\n"
    )
    variables = ["TOPDIR=.", "INCLUDE_DIR=.", "TARGET_CFLAGS=-pipe -O2 -g0"]
    assert "CFLAGS=-pipe -g0" in shlex.split(check_run(["make", "-s", *variables], cwd=tmp_path))


def test_a_gcc_of_the_users_own_gets_the_size_flags(bare_tree):
    commands = bare_tree.make("CC=gcc", "V=1", "LTO=0")
    assert "-fno-expensive-optimizations" in commands and "-fno-pie" in commands
