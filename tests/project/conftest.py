import os
import shutil
import subprocess

import pytest
from support.builds import ROOT

MAIN = """\
#include <stdio.h>
#include "core/base/word.h"
__attribute__((weak)) extern const char extra[];
int main(void) { return printf("%s %s", WORD, extra ? extra : "-") < 0; }
"""
EXTRA = """\
//kconfig: config FEATURE_EXTRA
//kconfig:\tbool "extra"
//kconfig:\tdefault SET_FULL
//kconfig: config FEATURE_ARM_ONLY
//kconfig:\tbool "on one ISA"
//kconfig:\tdepends on TARGET_ARMV5
const char extra[] = "extra";
"""


class Tree:
    """The real build system over a program of a few lines, so that a build takes a moment."""

    def __init__(self, path):
        self.path = path
        for name in ("scripts", "configs"):
            shutil.copytree(ROOT / name, path / name)
        for name in ("Makefile", "Kconfig"):
            shutil.copy(ROOT / name, path)
        self.write("applets/main.c", MAIN)
        self.write("core/base/extra.c", EXTRA)
        self.write("core/base/word.h", '#ifndef WORD\n#define WORD "first"\n#endif\n')

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def make(self, *arguments, status=0):
        env = {name: value for name, value in os.environ.items() if name != "LTO"}
        done = subprocess.run(
            ["make", *arguments], cwd=self.path, env=env, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def output(self, directory="build"):
        return subprocess.check_output([self.path / directory / "opbox"], text=True)


@pytest.fixture
def bare_tree(tmp_path):
    (tmp_path / "tree").mkdir()
    return Tree(tmp_path / "tree")
