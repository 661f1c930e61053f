"""However debug information is packed, it gives what LLVM reads from a plain build, or less."""

import os
import shutil

import pytest
from support.binaries import functions, name_offsets, objcopy, offsets, source_lines
from support.builds import ROOT, check_run
from support.opbox import finding_codes, shares

SOURCE = ROOT / "tests/workloads/nested_inlines.c"
UNITS = ("first", "second", "third")
COMPILERS = ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4", "clang -gdwarf-5"]


def build(directory, cc, flags=""):
    """A library of several units, as all but the first have shares of sections that start late."""
    directory.mkdir(exist_ok=True)
    command = [*cc.split(), *flags.split(), "-O2", "-fPIC"]
    for unit in UNITS:
        check_run([*command, f"-DUNIT={unit}", "-c", SOURCE, "-o", f"{unit}.o"], cwd=directory)
    objects = [f"{unit}.o" for unit in UNITS]
    check_run(["ld.lld", "-shared", "--build-id", *objects, "-o", "lib.so"], cwd=directory)
    return directory / "lib.so"


def addresses_in(path):
    places = functions(path)
    return [places[unit][0] + i for unit in UNITS for i in range(0, places[unit][1], 2)]


def truth(path):
    wanted = source_lines(path, addresses_in(path))
    assert {len(frames) for frames in wanted} == {1, 2, 3}
    return wanted


def lines_of(path, *options):
    got = name_offsets(path, offsets(path, addresses_in(path)), *options)
    # A frame with no function of its own takes the symbol's name.
    return [[[name or each["name"], *rest] for name, *rest in each["lines"]] for each in got]


def without_inlining(wanted):
    return [[[frames[-1][0], *frames[0][1:]]] for frames in wanted]


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_sections(method, tmp_path):
    path = build(tmp_path, "gcc -g")
    wanted = truth(path)
    objcopy(f"--compress-debug-sections={method}", path)
    assert lines_of(path) == wanted


@pytest.mark.parametrize(
    "cc, flags",
    [
        *((cc, "-gsplit-dwarf") for cc in COMPILERS),
        ("gcc -gdwarf-5 -ffunction-sections", "-gsplit-dwarf -fdebug-types-section"),
        ("gcc -gdwarf-5", "-gsplit-dwarf -gdwarf64"),
        ("clang -gdwarf-5", "-gsplit-dwarf=single"),
        ("clang -gdwarf-5 -ffunction-sections", "-gsplit-dwarf -fsplit-dwarf-inlining"),
        ("clang -gdwarf-5 --target=mips-linux-gnu", "-gsplit-dwarf"),
    ],
)
def test_split_units(cc, flags, tmp_path):
    assert lines_of(build(tmp_path / "split", cc, flags)) == truth(build(tmp_path / "plain", cc))


@pytest.mark.parametrize(
    "cc, packer",
    [("gcc -gdwarf-4", "dwp"), ("clang -gdwarf-4", "llvm-dwp"), ("clang -gdwarf-5", "llvm-dwp")],
)
def test_package_of_split_units(cc, packer, tmp_path):
    wanted, path = truth(build(tmp_path / "plain", cc)), build(tmp_path, cc, "-gsplit-dwarf")
    units = sorted(tmp_path.glob("*.dwo"))
    check_run([packer, *units, "-o", tmp_path / "lib.so.dwp"])
    for unit in units:
        unit.unlink()
    assert lines_of(path) == wanted
    (tmp_path / "kept").mkdir()
    shutil.move(tmp_path / "lib.so.dwp", tmp_path / "kept")
    assert lines_of(path) == without_inlining(wanted)
    assert lines_of(path, "--symfs", tmp_path / "kept") == wanted


def test_split_units_that_moved_or_are_of_another_build(tmp_path):
    wanted = truth(build(tmp_path / "plain", "gcc -g"))
    path = shutil.copy(build(tmp_path / "out", "gcc -g", "-gsplit-dwarf"), tmp_path)
    (tmp_path / "out").rename(tmp_path / "moved")
    build(tmp_path / "out", "gcc -g", "-gsplit-dwarf -Dbetween=other")
    (tmp_path / "out/first.dwo").unlink()
    os.mkfifo(tmp_path / "out/first.dwo")
    assert lines_of(path) == without_inlining(wanted)
    assert lines_of(path, "--symfs", tmp_path / "moved") == wanted


@pytest.mark.parametrize("options", [[], ["--dwarf-5"], ["--relative"]])
def test_file_that_dwz_shares(options, tmp_path):
    path, shared = build(tmp_path, "gcc -gdwarf-5"), tmp_path / "common/shared.debug"
    wanted = truth(path)
    shared.parent.mkdir()
    check_run(["dwz", *options, "-m", shared, path, shutil.copy(path, tmp_path / "twin.so")])
    assert lines_of(path) == wanted
    shared.parent.rename(tmp_path / "kept")
    assert lines_of(path, "--symfs", tmp_path / "kept") == wanted
    assert lines_of(path) == without_inlining(wanted)


@pytest.mark.parametrize(
    "section",
    [
        "str",
        "info",
        *(pytest.param(name, marks=pytest.mark.long) for name in ("rnglists", "abbrev")),
    ],
)
def test_a_cut_section_gives_whole_chains_or_none(section, tmp_path):
    path = build(tmp_path, "gcc -gdwarf-5")
    wanted, part, cut = truth(path), tmp_path / "part", tmp_path / "cut.so"
    objcopy(f"--dump-section=.debug_{section}={part}", path)
    content = part.read_bytes()
    for tenths in range(1, 10):
        part.write_bytes(content[: len(content) * tenths // 10])
        objcopy(f"--update-section=.debug_{section}={part}", path, cut)
        for got, whole, bare in zip(lines_of(cut), wanted, without_inlining(wanted), strict=True):
            assert [name for name, *_ in got] in ([], [bare[0][0]], [name for name, *_ in whole])


@pytest.mark.needs("FEATURE_SPLIT_DWARF")
def test_a_report_says_what_it_left_out(opbox):
    source = ROOT / "tests/workloads/named.c"
    check_run(["gcc", "-O1", "-g", "-gsplit-dwarf", source, "-o", "app"], cwd=opbox.dir)
    opbox.run("record", "--", opbox.dir / "app")
    whole = opbox.report("--inline")
    assert "mix" in shares(whole) and "debug-partial" not in finding_codes(whole)
    next(opbox.dir.glob("*.dwo")).unlink()
    partial = opbox.report("--inline")
    assert "mix" not in shares(partial) and "debug-partial" in finding_codes(partial)
    assert "debug-partial" not in finding_codes(opbox.report())
