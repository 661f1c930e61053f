"""A profile holds its names, takes more only from the right file, and says what it lacks."""

import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from support import binaries
from support.binaries import functions, objcopy
from support.builds import check_run
from support.configs import holds
from support.opbox import finding_codes, shares, wait_until
from support.profile_reader import Profile

BUILD_IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])


def record(opbox, *arguments):
    return opbox.run("record", "-e", "cpu-clock:u", *arguments)


def unnamed_code(report):
    (finding,) = (each for each in report["findings"] if each["code"] == "unnamed-code")
    return finding


def deploy_stripped(opbox, full):
    objcopy("--strip-all", full, opbox.dir / "app")
    opbox.copy(full, "symbols/app")
    return opbox.dir / "app"


def test_only_the_functions_that_were_hit_are_saved(opbox):
    path = opbox.copy(binaries.program())
    record(opbox, "-o", "p", "--", path, 100)
    path.unlink()
    report = opbox.report("-i", "p")
    assert shares(report)["hot"] > 80 and "image-missing" not in finding_codes(report)
    assert b"neighbour" not in (opbox.dir / "p").read_bytes()


@pytest.mark.needs("FEATURE_LINES")
@pytest.mark.parametrize("view", ["--by=line", "--inline"])
def test_lines_that_went_with_the_binary_are_said_to_be_missing(opbox, view):
    path = opbox.copy(binaries.program())
    record(opbox, "--", path, 100)
    assert "debug-partial" not in finding_codes(opbox.report(view))
    path.unlink()
    assert "debug-partial" in finding_codes(opbox.report(view))
    assert "debug-partial" not in finding_codes(opbox.report())


@pytest.mark.needs("FEATURE_DIFF")
def test_the_gate_sees_a_function_grow_across_a_rebuild(opbox):
    for name, flags, milliseconds in (("old", "-O1", 100), ("new", "-O2", 500)):
        path = opbox.copy(binaries.program(flags), "app")
        record(opbox, "-o", name, "--", path, milliseconds)
    said = opbox.run("report", "-i", "new", "--diff", "old", "--fail-over", 100, status=1)
    assert "hot" in said.stdout and "image-changed" not in said.stdout + said.stderr


@BUILD_IDS
def test_a_file_written_over_before_it_is_read_gives_no_wrong_name(opbox, build_id):
    flags = f"-Wl,--build-id={build_id}"
    opbox.copy(binaries.program(flags), "app")
    opbox.copy(binaries.program(f"{flags} -DHOT=new"), "new")
    script = "kill -STOP $PPID; ./app 100; cp new app; kill -CONT $PPID"
    record(opbox, "--", "sh", "-c", script)
    assert "new" not in shares(opbox.report())


@BUILD_IDS
def test_a_stripped_file_gets_advice_and_then_names(opbox, build_id):
    path = deploy_stripped(opbox, binaries.program(f"-Wl,--build-id={build_id}"))
    record(opbox, "--", path, 200)
    report = opbox.report()
    finding = unnamed_code(report)
    assert str(path) in finding["message"] and "stripped" in finding["message"]
    assert "--symfs" in finding["advice"] and report["verdict"] != "good"
    opbox.copy(binaries.program(f"-Wl,--build-id={build_id} -O2"), "other/app")
    assert "another build" in unnamed_code(opbox.report("--symfs", "other"))["message"]
    path.unlink()
    report = opbox.report("--symfs", "symbols")
    assert shares(report)["hot"] > 80 and "unnamed-code" not in finding_codes(report)


def test_generated_code_gets_its_runtime_s_flag(opbox, config):
    path = opbox.copy(opbox.workload("compiler", cc="gcc"), "node")
    record(opbox, "--", path, "anon", "run", 200)
    finding = unnamed_code(opbox.report())
    assert "node" in finding["message"] and "generated" in finding["message"]
    step = "--perf-basic-prof" if holds(config, "FEATURE_JIT") else "CONFIG_FEATURE_JIT"
    assert step in finding["advice"]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_deployed_file_whose_segments_were_moved(opbox, is_deleted):
    full = binaries.program("-no-pie -Wl,--build-id")
    path = deploy_stripped(opbox, full)
    check_run(["patchelf", "--set-rpath", "/opt/a/long/way/off", path])
    address = functions(full)["hot"][:1]
    assert binaries.offsets(path, address) != binaries.offsets(full, address)
    record(opbox, "--", path, 200)
    if is_deleted:
        path.unlink()
    assert shares(opbox.report("--symfs", "symbols"))["hot"] > 80


def test_a_large_reordered_file_without_a_build_id_is_refused(opbox):
    def build(name, first, second):
        body = ".type {0},@function\n{0}: .fill 64,1,{1}\n.size {0},64\n"
        source = ".text\n.skip 20000\n" + body.format(*first) + body.format(*second)
        link = ["gcc", "-shared", "-nostdlib", "-Wl,--build-id=none", "-xassembler", "-", "-o"]
        (opbox.dir / name).parent.mkdir()
        check_run([*link, opbox.dir / name], input=source + ".skip 1000000\n")
        return opbox.dir / name

    ran, other = build("ran/lib.so", "a1", "b2"), build("other/lib.so", "b2", "a1")
    offset, path = binaries.offset_of(ran, "a"), opbox.dir / "lib.so"
    objcopy("--strip-all", ran, path)
    assert binaries.name_of(path, offset, "--symfs", other.parent) == ""
    assert binaries.name_of(path, offset, "--symfs", ran.parent) == "a"


@pytest.mark.needs("FEATURE_MOVED_TEXT")
@pytest.mark.parametrize("attaches", [False, True])
def test_code_moved_to_anonymous_memory(any_opbox, attaches):
    path = any_opbox.workload("moved_text", cc="gcc")
    if attaches:
        child = any_opbox.spawn(path, 60000)
        assert child.stdout.readline() == "moved\n"
        record(any_opbox, "-p", child.pid, "--duration", 0.3)
    else:
        record(any_opbox, "--", path, 200)
    assert shares(any_opbox.report())["hot"] > 80


@pytest.mark.needs("FEATURE_DELETED_FILES")
@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none -fuse-ld=lld"])
def test_a_deleted_library_as_an_ordinary_user(user_opbox, flags):
    path = user_opbox.copy(binaries.library(flags))
    child = user_opbox.spawn(user_opbox.workload("mapper", cc="gcc"), 60000, "library", path)
    wait_until(lambda: Path(f"/proc/{child.pid}/maps").read_text().count(str(path)) >= 4)
    path.unlink()
    record(user_opbox, "-g", "-p", child.pid, "--duration", 0.3)
    lines = user_opbox.run("report", "--format", "folded").stdout.splitlines()
    assert ";main;run;" in max(lines, key=lambda line: int(line.split()[-1]))


def read_kallsyms():
    path = Path("/proc/kallsyms")
    return path.read_text() if path.exists() else ""


def test_kernel_names_outlive_a_killed_collector(opbox):
    if not opbox.is_root or not re.search(r"(?m)^0*[1-9a-f]\w* T ", read_kallsyms()):
        pytest.skip("the kernel's addresses are hidden here; tests/boards covers this")
    busy = [shutil.which("dd"), "if=/dev/zero", "of=/dev/null", "bs=1M"]
    recorder = opbox.popen("record", "-e", "cpu-clock", "--flush", "0.3", "-o", "p", "--", *busy)
    wait_until(lambda: (opbox.dir / "p").exists() and named_share(opbox.dir / "p") > 0.9)
    os.killpg(recorder.pid, signal.SIGKILL)
    recorder.wait()
    assert named_share(opbox.dir / "p") > 0.8


def named_share(path):
    """Of the samples in the kernel, by what the file alone holds."""
    profile = Profile(path.read_bytes())
    spans = [(start, size) for start, image, _, size, _ in profile.names if image[0] == "[kernel]"]
    named = total = 0
    for (*_, frames), samples in profile.samples.items():
        if frames and frames[-1][1][0] == "[kernel]":
            total += samples
            named += samples * any(0 <= frames[-1][0] - start < size for start, size in spans)
    return named / max(total, 1)
