"""Facts about ELF files from LLVM's tools, to hold opbox's own reading against."""

import json
import re

from support.builds import build_seam, build_workload, check_run

LIBRARY = "-O1 -g -shared -fPIC -DLIBRARY"


def library(flags="", cc="gcc"):
    """tests/workloads/named.c as a shared library."""
    return build_workload("named", flags=f"{LIBRARY} {flags}", cc=cc, output="libnamed.so")


def program(flags="", cc="gcc"):
    return build_workload("named", flags=f"-O1 -g {flags}", cc=cc)


def assemble(directory, source, *link):
    (directory / "code.s").write_text(source)
    check_run(["gcc", "-shared", "-nostdlib", "-o", "code.so", "code.s", *link], cwd=directory)
    return directory / "code.so"


def function(name, size=16, binding=".globl"):
    return f'{binding} "{name}"\n.type "{name}",@function\n"{name}": .skip {size}\n' + (
        f'.size "{name}",{size}\n'
    )


def functions(path, *options):
    """(address, size) by name."""
    rows = (line.split() for line in check_run(["llvm-nm", "-S", *options, path]).splitlines())
    return {r[3]: (int(r[0], 16), int(r[1], 16)) for r in rows if len(r) == 4 and r[2] in "TtWi"}


def offsets(path, addresses):
    """Where in the file some addresses lie."""
    pattern = r"LOAD +(0x\w+) (0x\w+) 0x\w+ (0x\w+)"
    found = re.findall(pattern, check_run(["llvm-readelf", "-lW", path]))
    segments = [[int(number, 16) for number in segment] for segment in found]
    return [
        next(at + address - start for at, start, size in segments if 0 <= address - start < size)
        for address in addresses
    ]


def offset_of(path, function):
    return offsets(path, [functions(path)[function][0]])[0]


def source_lines(path, addresses):
    """[function, file, line] for each frame at each address, the innermost first."""
    answer = check_run(["llvm-addr2line", "-afi", "-e", path, *map(hex, addresses)])
    return [
        [[name, file, int(line)] for name, file, line in re.findall(r"(\w+)\n(.*):(\d+)", frames)]
        for frames in re.split(r"0x\w+\n", answer)[1:]
    ]


def name_offsets(path, file_offsets, *options, config="full"):
    """What tests/seam/offsets.c says of each distinct offset."""
    command = [
        build_seam("offsets", config, sanitized=config == "full"),
        "name-offsets",
        *options,
        path,
    ]
    return json.loads(check_run([*command, *file_offsets], timeout=60))


def name_of(path, offset, *options, config="full"):
    return name_offsets(path, [offset], *options, config=config)[0]["name"]


def objcopy(*arguments):
    check_run(["objcopy", *arguments])


def split_debug(source, stripped, debug, *options):
    """Makes a stripped copy and a separate debug file."""
    debug.parent.mkdir(parents=True, exist_ok=True)
    objcopy("--only-keep-debug", source, debug)
    objcopy("--strip-all", *options, source, stripped)
    return stripped
