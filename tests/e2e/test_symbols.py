"""Names of chosen file offsets, held against binutils and LLVM. Nothing here is sampled."""

import functools
import lzma
import os
import shutil
import struct

import pytest
from support import binaries
from support.binaries import assemble, function, functions, objcopy, offset_of, offsets
from support.builds import ARCHES, binutil, build_workload, check_run

slow = pytest.mark.slow


@pytest.fixture
def name_offsets(config):
    return functools.partial(binaries.name_offsets, config=config)


@pytest.fixture
def name_of(config):
    return functools.partial(binaries.name_of, config=config)


def check_every_function(name_offsets, path):
    """The first and the last byte of each function have its bounds and one of its names."""
    known = {name: place for name, place in functions(path).items() if place[1]}
    ends = sorted({at for start, size in known.values() for at in (start, start + size - 1)})
    assert "hot" in known
    for address, got in zip(ends, name_offsets(path, offsets(path, ends)), strict=True):
        start, size = known[got["name"]]
        assert (got["address"], got["start"], got["size"]) == (address, start, size)
        assert start <= address < start + size


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("kind", ["-pie -fPIE", "-no-pie", "-shared -fPIC"])
def test_each_linker_and_kind_of_file(name_offsets, linker, kind):
    check_every_function(name_offsets, binaries.program(f"{kind} -fuse-ld={linker}"))


@slow
@pytest.mark.parametrize("arch", ARCHES)
def test_each_isa_word_size_and_byte_order(name_offsets, arch):
    check_every_function(name_offsets, build_workload("named", arch, "-O1 -g"))


def test_aliases_sizeless_symbols_and_gaps(name_offsets, name_of, tmp_path):
    path = assemble(
        tmp_path,
        ".text\n.type __GI_write,@function\n.size __GI_write,16\n__GI_write:\n"
        ".globl __write\n.type __write,@function\n.size __write,16\n__write:\n"
        + function("write", binding=".weak")
        + ".skip 16\n.globl bare\nbare: .skip 16\n"
        + ".globl outer\n.type outer,@function\nouter: .skip 16\n"
        + function("inner")
        + "label: .skip 16\n.size outer,48\n.skip 16\n",
    )
    spots = [offset_of(path, "write") + 16 * i + 3 for i in range(7)]
    names = [each["name"] for each in name_offsets(path, spots)]
    assert names == ["write", "", "bare", "outer", "inner", "outer", ""]
    # Stripped, nothing says where a symbol with no size ends.
    objcopy("--strip-all", path)
    assert name_of(path, spots[2]) == ""


@pytest.mark.needs("UNWIND_TABLE")
def test_a_stripped_function_has_bounds_and_no_name(name_offsets, tmp_path):
    full, stripped = binaries.library(), tmp_path / "stripped.so"
    objcopy("--strip-all", full, stripped)
    (got,) = name_offsets(stripped, [offset_of(full, "hot") + 5])
    assert (got["name"], got["start"], got["size"]) == ("", *functions(full)["hot"])


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_exports_are_found_with_no_section_headers(name_of, linker, tmp_path):
    full = binaries.library(f"-fuse-ld={linker}")
    check_run(["llvm-objcopy", "--strip-sections", full, tmp_path / "bare.so"])
    assert name_of(tmp_path / "bare.so", offset_of(full, "run")) == "run"
    assert name_of(tmp_path / "bare.so", offset_of(full, "hot")) == ""


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("place", ["lib.debug", ".debug/lib.debug"])
@pytest.mark.needs("FEATURE_DEBUG_FILES")
def test_debug_link_is_followed_and_checked(name_of, place, build_id, tmp_path):
    full, debug = binaries.library(f"-Wl,--build-id={build_id}"), tmp_path / place
    stripped = binaries.split_debug(
        full, tmp_path / "lib.so", debug, f"--add-gnu-debuglink={debug}"
    )
    assert name_of(stripped, offset_of(full, "hot")) == "hot"
    objcopy("--only-keep-debug", binaries.library(f"-DHOT=old -Wl,--build-id={build_id}"), debug)
    assert name_of(stripped, offset_of(full, "hot")) == ""


@pytest.mark.needs("FEATURE_LINES")
def test_compressed_debug_file_by_build_id(name_offsets, tmp_path):
    full = binaries.library("-Wl,--build-id=0xabcdef0123456789")
    debug = tmp_path / "root/usr/lib/debug/.build-id/ab/cdef0123456789.debug"
    stripped = binaries.split_debug(full, tmp_path / "lib.so", debug)
    objcopy("--compress-debug-sections=zlib", debug)
    (got,) = name_offsets(stripped, [offset_of(full, "hot")], "--symfs", tmp_path / "root")
    assert got["name"] == got["lines"][-1][0] == "hot"


@pytest.mark.needs("FEATURE_MINIDEBUG")
def test_minidebuginfo(name_offsets, tmp_path):
    full, mini = binaries.library(), tmp_path / "mini"
    objcopy("--only-keep-debug", full, mini)
    objcopy("--strip-all", "--keep-symbol=hot", mini)
    packed = lzma.compress(mini.read_bytes())
    spots = [offset_of(full, "hot"), offset_of(full, "run")]
    for content, hot in ((packed, "hot"), (packed[:-40], ""), (lzma.compress(bytes(1 << 24)), "")):
        mini.write_bytes(content)
        objcopy("--strip-all", f"--add-section=.gnu_debugdata={mini}", full, tmp_path / "lib.so")
        assert [each["name"] for each in name_offsets(tmp_path / "lib.so", spots)] == [hot, "run"]


@pytest.mark.parametrize("cc", ["gcc -gdwarf-4", "gcc -gdwarf-5 -O2", "clang -gdwarf-5"])
@pytest.mark.needs("FEATURE_LINES")
def test_lines_and_inlined_frames_are_those_of_llvm(name_offsets, cc):
    path = binaries.program(cc=cc)
    start, size = functions(path)["hot"]
    addresses = range(start, start + size)
    wanted = binaries.source_lines(path, addresses)
    assert any(len(frames) == 2 for frames in wanted)
    assert [each["lines"] for each in name_offsets(path, offsets(path, addresses))] == wanted


@pytest.mark.needs("FEATURE_DEMANGLE")
def test_demangling(name_offsets, tmp_path):
    names = {
        "_ZN3app6Kettle4boilEi": "app::Kettle::boil(int)",
        "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
        "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar",
        "_Znot_mangled": "_Znot_mangled",
        "f": "f",
        "_D4shop6Basket5totalMxFiZl": "shop.Basket.total(int) const",
        "_D4shop__T4sortTiZQiFAiZv": "shop.sort!(int).sort(int[])",
        "_Dmain": "D main",
        "_DoNotDemangle": "_DoNotDemangle",
        "__dl__ZN6soinfo10link_imageEv": "soinfo::link_image()",
        "__dl_memcpy": "memcpy",
    }
    # Each step doubles the demangled length.
    steps = "".join(f"S_IS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVW")
    bomb = f"_Z1f1AIiiE{steps}"
    path = assemble(tmp_path, "".join(map(function, [*names, bomb])))
    *got, last = name_offsets(path, [offset_of(path, name) for name in [*names, bomb]])
    assert {each["name"]: each["demangled"] for each in got} == names
    assert last["demangled"].startswith("f(A<int, int>") and last["demangled"].endswith("...")


@pytest.mark.needs("FEATURE_DEMANGLE")
def test_a_d_name_that_expands_without_end_stays_as_it_is(name_offsets, tmp_path):
    # Each parameter is a map from the one before it to the same, which Q refers back to.
    bomb = "_D1fFHiiHQeQg" + "HQgQi" * 60 + "Zv"
    names = ["_D1fFHiiHQeQgHQgQiZv", bomb]
    path = assemble(tmp_path, "".join(map(function, names)))
    small, large = name_offsets(path, [offset_of(path, name) for name in names])
    assert small["demangled"].count("int") == 2 + 4 + 8
    assert large["demangled"] == bomb


@slow
def test_half_a_million_symbols(name_offsets, tmp_path):
    path = assemble(tmp_path, "".join(function(f"f{i}", 4, ".local") for i in range(500_000)))
    first, chosen = offset_of(path, "f0"), range(0, 500_000, 97)
    got = name_offsets(path, [first + 4 * i for i in chosen])
    assert [each["name"] for each in got] == [f"f{i}" for i in chosen]


def test_cut_and_hostile_files_give_no_wrong_name(name_of, tmp_path):
    full, path = binaries.library(), tmp_path / "lib.so"
    whole, hot = full.read_bytes(), offset_of(full, "hot")
    sections_at = struct.unpack_from("<Q", whole, 40)[0]
    huge_sizes = bytearray(whole)
    for at in range(sections_at + 32, len(whole), 64):
        struct.pack_into("<Q", huge_sizes, at, 1 << 39)
    cuts = [whole[:size] for size in (0, 3, 63, 200, hot, sections_at + 70)]
    for content in (*cuts, whole[:56] + b"\xff" * 8 + whole[64:]):
        path.write_bytes(content)
        assert name_of(path, hot) == ""
    path.write_bytes(huge_sizes)
    os.truncate(path, 1 << 40)
    assert name_of(path, hot) in ("hot", "")


@pytest.mark.needs("FEATURE_LINES")
def test_a_fifo_is_never_opened(name_offsets, name_of, tmp_path):
    full = binaries.library()
    link = tmp_path / "link"
    link.write_bytes(b"fifo\0" + bytes(20))
    os.mkfifo(tmp_path / "fifo")
    objcopy(f"--add-section=.gnu_debugaltlink={link}", full, tmp_path / "lib.so")
    assert name_of(tmp_path / "fifo", 0) == ""
    (got,) = name_offsets(tmp_path / "lib.so", [offset_of(full, "hot")], "--symfs", tmp_path)
    assert got["lines"][-1][0] == "hot"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.needs("FEATURE_DEBUG_FILES")
def test_symfs_tree_is_searched_by_identity_before_name(name_of, build_id, tmp_path):
    flags = f"-Wl,--build-id={build_id}"
    full, tree = binaries.library(flags), tmp_path / "tree"
    objcopy("--strip-all", full, tmp_path / "lib.so")
    (tree / "out/obj").mkdir(parents=True)
    (tree / "loop").symlink_to(tree)
    shutil.copy(binaries.library(f"{flags} -O2 -DHOT=wrong"), tree / "lib.so")
    assert name_of(tmp_path / "lib.so", offset_of(full, "hot"), "--symfs", tree) == ""
    shutil.copy(full, tree / "out/obj/renamed")
    assert name_of(tmp_path / "lib.so", offset_of(full, "hot"), "--symfs", tree) == "hot"


@slow
@pytest.mark.parametrize(
    "arch, release, name",
    [("armv7", "2.6.32", "vfs_read"), ("armv7", "2.6.32.9", ""), ("x86_64", "2.6.32", "")],
)
@pytest.mark.needs("FEATURE_DEBUG_FILES")
def test_vmlinux_of_the_recorded_release_that_cannot_have_moved(
    name_of, arch, release, name, tmp_path
):
    source = f'const char linux_banner[] = "Linux version {release} (x)"; void vfs_read(void) {{}}'
    compiler = [binutil("gcc", arch), "-nostdlib", "-static", "-Wl,-e,vfs_read", "-xc", "-"]
    check_run([*compiler, "-o", tmp_path / "vmlinux"], input=source)
    address = functions(tmp_path / "vmlinux")["vfs_read"][0]
    assert name_of("[kernel]", address, "--symfs", tmp_path) == name
