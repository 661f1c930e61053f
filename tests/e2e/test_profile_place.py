"""A recording destroys no other file, and survives what its command does to its place."""

import re

import pytest


def samples_in(opbox, path):
    return opbox.full.report("-i", path)["samples"]


@pytest.mark.parametrize("content", ["#!/bin/sh\ntouch ran\n", "int main() {}\n", "\0" * 4096])
def test_only_a_profile_or_an_empty_file_is_replaced(opbox, content):
    (opbox.dir / "mine").write_text(content)
    (opbox.dir / "link").symlink_to("mine")
    for name in "mine", "link":
        done = opbox.run("record", "-o", name, "--", "touch", "ran", status=2)
        assert re.search(f"{name} is .*would replace it", done.stderr)
    assert (opbox.dir / "mine").read_text() == content and not (opbox.dir / "ran").exists()
    (opbox.dir / "mine").write_text("")
    for _ in range(2):
        opbox.run("record", "-o", "mine", "--", "true")


@pytest.mark.parametrize(
    "step", ["rm -r build", "rm build/x/p", "mv build old", "rm -r build; mkdir -p build/x"]
)
def test_a_profile_comes_back_to_its_place(opbox, step):
    (opbox.dir / "build/x").mkdir(parents=True)
    script = f"{opbox.workload('deep')} 0.3 paths; {step}"
    done = opbox.run("record", "-o", "build/x/p", "--", "sh", "-c", script)
    assert "report -i build/x/p" in done.stderr
    assert samples_in(opbox, "build/x/p") > 150


@pytest.mark.parametrize("mine", ["build", "build/p"])
def test_a_profile_whose_place_is_taken_goes_elsewhere(opbox, mine):
    (opbox.dir / "build").mkdir()
    (opbox.dir / "spare").mkdir()
    script = f"{opbox.workload('deep')} 0.3 paths; rm -r {mine}; echo mine >{mine}"
    done = opbox.run(
        "record", "-o", "build/p", "--", "sh", "-c", script, env={"TMPDIR": f"{opbox.dir}/spare"}
    )
    saved = re.search(r"report -i (\S+)", done.stderr)[1]
    assert saved.startswith(f"{opbox.dir}/spare/") and samples_in(opbox, saved) > 150
    assert (opbox.dir / mine).read_text() == "mine\n"
