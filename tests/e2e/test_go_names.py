"""Names of stripped Go programs, held against the symbols that were stripped."""

import os
import re

import pytest
from support.binaries import name_offsets, offsets
from support.builds import BUILD, ROOT, check_run
from support.opbox import shares

long = pytest.mark.long
pytestmark = pytest.mark.slow
GO = os.environ.get("OPBOX_TEST_GO", "go")


def build(path, *flags, arch=None):
    env = os.environ | {"GOCACHE": str(BUILD / "go-cache")} | ({"GOARCH": arch} if arch else {})
    check_run([GO, "build", *flags, "-o", path, ROOT / "tests/workloads/goroutine.go"], env=env)
    return path


def check_stripped(path, stripping):
    listing = check_run(["llvm-nm", "-S", path])
    pattern = r"(?m)^(\w+) (\w+) [Tt] ((?:main|runtime)\.\w+)(?:\.abi0)?$"
    wanted = {
        int(start, 16) + at: name
        for start, size, name in re.findall(pattern, listing)
        if int(size, 16) and name not in ("runtime.text", "runtime.etext")
        for at in (0, int(size, 16) - 1)
    }
    assert "main.spin" in wanted.values() and len(wanted) > 1000
    stripped = path.with_name("stripped")
    check_run([*stripping.split(), path, stripped])
    got = name_offsets(stripped, offsets(stripped, wanted))
    assert {each["address"]: each["name"] for each in got} == wanted


@pytest.mark.parametrize("stripping", ["objcopy -S", "llvm-objcopy --strip-sections"])
@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-ldflags=-buildid="],
        ["-ldflags=-linkmode=external"],
        pytest.param(["-buildmode=pie"], marks=long),
        pytest.param(["-buildmode=pie", "-ldflags=-linkmode=external"], marks=long),
        pytest.param(
            ["-buildmode=pie", "-ldflags=-linkmode=external -extldflags=-fuse-ld=lld"], marks=long
        ),
    ],
    ids=" ".join,
)
def test_each_way_of_linking(flags, stripping, tmp_path):
    check_stripped(build(tmp_path / "app", *flags), stripping)


@long
@pytest.mark.parametrize("arch", ["arm", "arm64", "mips", "mips64"])
def test_each_word_size_and_byte_order(arch, tmp_path):
    check_stripped(build(tmp_path / "app", arch=arch), "llvm-objcopy --strip-sections")


@pytest.mark.needs("FEATURE_GO_NAMES")
def test_a_profile_of_a_stripped_program(opbox):
    opbox.run("record", "--", build(opbox.dir / "app", "-ldflags=-s -w"))
    named = shares(opbox.report())
    assert max(named, key=named.get) == "main.spin"
