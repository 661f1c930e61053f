"""The linters pass on the tree, and the layer check catches what it is there for."""

import subprocess

import pytest
from support.builds import ROOT, check_run

QUICK = ["clang-format", "shellcheck", "black", "flake8", "mypy", "layers"]


@pytest.mark.parametrize("tool", [*QUICK, pytest.param("clang-tidy", marks=pytest.mark.slow)])
def test_linter_is_content(tool):
    check_run([ROOT / "scripts/lint", "--only", tool])


@pytest.mark.parametrize(
    "path, text, complaint",
    [
        ("core/base/x.c", '#include "core/report/x.h"', "may not include core/report/x.h"),
        ("core/format/x.c", '#include "applets/x.h"', "may not include applets/x.h"),
        ("arch/cpu/x.c", '#include "core/report/x.h"', "may not include core/report/x.h"),
        ("core/base/x.c", '#include "../report/x.h"', "by its path from the root"),
        ("core/novel/x.c", "", "no known layer"),
        ("core/task/x.c", "#include <unistd.h>\nint (*x)(int) = close;", "calls close"),
        ("applets/x.c", "#include <stdlib.h>\nvoid *(*x)(size_t) = malloc;", "calls malloc"),
        ("core/task/x.c", "#include <stdlib.h>\nvoid (*x)(int) = exit;", "calls exit"),
        ("core/task/x.c", "struct { int fd; } out = { .fd = 2 };", "only applets print"),
        ("core/task/x.c", "#include <stdio.h>\nint (*x)(const char *) = puts;", "calls puts"),
        ("core/task/x.c", "void sys_exit(int);", "only applets print or exit"),
    ],
)
def test_layer_check_catches(bare_tree, path, text, complaint):
    for name, content in {"core/report/x.h": "", "applets/x.h": "", path: text}.items():
        bare_tree.write(name, content + "\n")
    checker = bare_tree.path / "scripts/check-layers"
    done = subprocess.run([checker, path], capture_output=True, text=True)
    assert done.returncode == 1
    assert complaint in done.stdout
