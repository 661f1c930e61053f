"""Names in real recordings, of code that is deleted, replaced, hidden or never was a file."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from support import binaries
from support.binaries import functions, objcopy, offset_of
from support.opbox import finding_codes, shares

BUILD_IDS = pytest.mark.parametrize("build_id", ["sha1", "none"])
MS = 200


def record(opbox, *command):
    return opbox.run("record", "-e", "cpu-clock:u", "--", *command)


def run_mapper(opbox, *arguments):
    return record(opbox, opbox.workload("mapper", cc="gcc"), MS, *arguments)


def hottest(opbox, *options):
    row = opbox.report(*options)["rows"][0]
    assert row["percent"] > 60
    return row["symbol"], row["image"]


def test_library_linked_by_lld(any_opbox):
    path = any_opbox.copy(binaries.library("-fuse-ld=lld"))
    assert offset_of(path, "hot") != functions(path)["hot"][0]
    run_mapper(any_opbox, "library", path)
    assert hottest(any_opbox) == ("hot", str(path))


def test_stripped_function_is_not_charged_to_its_neighbour(opbox):
    full, path = binaries.library("-fno-toplevel-reorder"), opbox.dir / "lib.so"
    start = functions(full)["hot"][0]
    assert start == sum(functions(full)["neighbour"])
    objcopy("--strip-all", full, path)
    run_mapper(opbox, "library", path)
    assert "neighbour" not in shares(opbox.report())
    assert hottest(opbox) == (None, str(path))
    assert f"lib.so+{start:#x}" in opbox.full.run("report").stdout


@BUILD_IDS
def test_binary_replaced_after_the_recording(opbox, config, build_id):
    flags = f"-Wl,--build-id={build_id}"
    path = opbox.copy(binaries.program(flags))
    record(opbox, path, MS)
    assert hottest(opbox) == ("hot", str(path))
    shutil.copy(binaries.program(f"{flags} -DHOT=new"), path)
    assert hottest(opbox) == ("hot", str(path))
    assert "image-changed" not in finding_codes(opbox.report())


def write_profile_without_names(opbox, path):
    """As an import gives, and as the first release wrote."""
    binaries.name_offsets(path, [offset_of(path, "hot")], "-o", opbox.dir / "bare")
    return "-i", "bare"


@pytest.mark.needs("FEATURE_DEBUG_FILES")
@BUILD_IDS
def test_replaced_binary_whose_names_were_not_saved(opbox, build_id):
    flags = f"-Wl,--build-id={build_id}"
    path = opbox.copy(binaries.program(flags))
    bare = write_profile_without_names(opbox, path)
    shutil.copy(binaries.program(f"{flags} -DHOT=new"), path)
    report = opbox.report(*bare)
    assert "image-changed" in finding_codes(report) and report["verdict"] != "good"
    assert {row["symbol"] for row in report["rows"] if row["image"] == str(path)} == {None}
    opbox.copy(binaries.program(flags), "build/any-name")
    assert hottest(opbox, *bare, "--symfs", "build") == ("hot", str(path))


@BUILD_IDS
@pytest.mark.parametrize("replace", ["cp new app", "mv new app"])
def test_binary_replaced_during_the_recording(opbox, build_id, replace):
    opbox.copy(binaries.program(f"-Wl,--build-id={build_id}"), "app")
    opbox.copy(binaries.program(f"-Wl,--build-id={build_id} -O2 -DHOT=new"), "new")
    record(opbox, "sh", "-c", f"./app 400 linger; {replace}; ./app 200")
    found = shares(opbox.report())
    assert 15 < found["new"] < 50
    assert found["hot"] > 50


def test_missing_binary_and_one_that_became_a_fifo(opbox):
    path = opbox.copy(binaries.program())
    bare = write_profile_without_names(opbox, path)
    path.unlink()
    assert "image-missing" in finding_codes(opbox.report(*bare))
    os.mkfifo(path)
    assert hottest(opbox, *bare) == (None, str(path))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.needs("FEATURE_DEBUG_FILES")
def test_debug_file_alone_stands_in_for_its_binary(opbox, linker):
    full = binaries.program(f"-fuse-ld={linker} -Wl,--build-id")
    path = binaries.split_debug(full, opbox.dir / "app", opbox.dir / "debug/app.debug")
    record(opbox, path, MS)
    path.unlink()
    assert hottest(opbox, "--symfs", "debug") == ("hot", str(path))


@pytest.mark.needs("FEATURE_DELETED_FILES")
def test_program_that_deletes_itself(any_opbox):
    path = any_opbox.copy(binaries.program())
    script = f"exec 3<{path}; rm {path}; exec /proc/self/fd/3 {MS} linger"
    record(any_opbox, "sh", "-c", script)
    assert hottest(any_opbox) == ("hot", str(path))
    assert "image-missing" not in finding_codes(any_opbox.report())


@pytest.mark.needs("FEATURE_DELETED_FILES")
def test_library_in_a_memory_file(any_opbox):
    path = any_opbox.copy(binaries.library())
    run_mapper(any_opbox, "memfd", path)
    assert hottest(any_opbox) == ("hot", "/memfd:plugin")


@pytest.mark.needs("FEATURE_APK")
def test_library_inside_an_apk(any_opbox):
    library, apk = binaries.library("-fuse-ld=lld"), any_opbox.dir / "base.apk"
    with zipfile.ZipFile(apk, "w") as archive:
        archive.writestr("classes.dex", bytes(9000), zipfile.ZIP_DEFLATED)
        for name, source in (
            ("libother.so", binaries.library("-DHOT=other")),
            ("libx.so", library),
        ):
            member = zipfile.ZipInfo(f"lib/x86_64/{name}")
            member.extra = bytes(-(archive.fp.tell() + 30 + len(member.filename)) % 4096)
            archive.writestr(member, source.read_bytes())
        archive.comment = b"PK\5\6 in a comment, long enough to pass for a record"
    at = apk.read_bytes().index(library.read_bytes())
    run_mapper(any_opbox, "inside", apk, at, at + offset_of(library, "run"))
    assert hottest(any_opbox) == ("hot", f"{apk}!/lib/x86_64/libx.so")
    any_opbox.full.run("archive", "-o", "kept")
    apk.unlink()
    assert hottest(any_opbox, "--symfs", "kept")[0] == "hot"


@pytest.mark.needs("FEATURE_JIT")
def test_jit_code_keeps_its_latest_name_after_the_map_is_gone(any_opbox):
    path = any_opbox.copy(binaries.library())
    done = run_mapper(any_opbox, "jit", path, offset_of(path, "run"), "JS:*boil kettle.js:12")
    Path(done.stdout.strip()).unlink()
    assert hottest(any_opbox) == ("JS:*boil kettle.js:12", "[anon]")


def test_vdso(any_opbox):
    run_mapper(any_opbox, "clock")
    assert shares(any_opbox.report(), "image")["[vdso]"] > 10
    assert "image-missing" not in finding_codes(any_opbox.report())


@BUILD_IDS
@pytest.mark.parametrize("command", ["exec ./app 200 linger", "./app 100 && sleep 1.6"])
def test_other_mount_namespace(opbox, build_id, command):
    unshare = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("no user namespaces here; tests/boards covers this")
    path = opbox.copy(binaries.program(f"-Wl,--build-id={build_id} -DHOT=outside"), "app")
    opbox.copy(binaries.program(f"-Wl,--build-id={build_id} -DHOT=inside"), "real")
    record(opbox, *unshare, "sh", "-c", f"mount --bind real app && {command}")
    assert hottest(opbox) == ("inside", str(path))


@pytest.mark.needs("APPLET_ARCHIVE")
def test_archive_is_read_without_the_originals(any_opbox):
    opbox, full = any_opbox, binaries.program("-Wl,--build-id")
    debug = opbox.dir / "app.debug"
    path = binaries.split_debug(full, opbox.dir / "app", debug, f"--add-gnu-debuglink={debug}")
    record(opbox, path, MS)
    before = opbox.report("--by", "line")["rows"]
    assert "report -i out/run" in opbox.run("archive", "-o", "out/run").stderr
    path.unlink()
    debug.unlink()
    (opbox.dir / "out/run").rename(opbox.dir / "moved")
    assert opbox.report("--by", "line", "-i", "moved/profile", "--symfs", "moved")["rows"] == before
    assert before[0]["symbol"] in ("hot", "mix")


@pytest.mark.needs("APPLET_ARCHIVE")
def test_archive_refuses_and_stays_inside_its_directory(opbox):
    assert "-o DIR" in opbox.run("archive", status=2).stderr
    opbox.run("archive", "-o", "out", status=1)
    assert not (opbox.dir / "out").exists()
    record(opbox, opbox.copy(binaries.program()), 50)
    opbox.run("archive", "-o", "/dev/null/out", status=1)
    (opbox.dir / "out").mkdir()
    (opbox.dir / "elsewhere").mkdir()
    (opbox.dir / "out" / opbox.dir.parts[1]).symlink_to(opbox.dir / "elsewhere")
    opbox.run("archive", "-o", "out", status=1)
    assert not list((opbox.dir / "elsewhere").iterdir())


def test_symfs_must_be_a_directory(opbox):
    record(opbox, opbox.copy(binaries.program()), 20)
    assert "--symfs nowhere" in opbox.run("report", "--symfs", "nowhere", status=1).stderr
