"""annotate and opannotate, on profiles whose every sample is placed by hand."""

import re
import shutil

import pytest
from support import binaries
from support.builds import ROOT, binutil, build_workload, check_run

pytestmark = pytest.mark.needs("APPLET_ANNOTATE", "APPLET_OPANNOTATE")

SOURCE = ROOT / "tests/workloads/named.c"
LINES = SOURCE.read_text().splitlines()
INLINED, CALLING = (
    next(number for number, text in enumerate(LINES, 1) if mark in text)
    for mark in ("the inlined line", "the calling line")
)


def place_samples(opbox, path, arch="x86_64"):
    """Puts 300 samples on the inlined line and 100 on its caller; returns the two addresses."""
    listing = check_run([binutil("objdump", arch), "-dl", "--disassemble=hot", path])
    spots = [
        int(re.search(rf"named.c:{line}\b.*\n +(\w+):", listing)[1], 16)
        for line in (INLINED, CALLING)
    ]
    first, second = binaries.offsets(path, spots)
    profile = opbox.dir / "oprofile_data/samples/current/profile.opbox"
    profile.parent.mkdir(parents=True)
    binaries.name_offsets(path, [first] * 300 + [second] * 100, "-o", profile)
    shutil.copy(profile, opbox.dir / "p")
    return spots


@pytest.fixture
def opbox(make_opbox, config):
    return make_opbox(config=config, sanitized=True)


@pytest.fixture
def spots(opbox):
    return place_samples(opbox, opbox.copy(binaries.program()))


def sampled(rows, key):
    return {row[key]: row["samples"] for row in rows if row["samples"]}


def test_lines_and_instructions(opbox, spots):
    (function,) = opbox.json("annotate", "-i", "p", "hot")["functions"]
    assert (function["symbol"], function["samples"], function["percent"]) == ("hot", 400, 100)
    assert sampled(function["lines"], "line") == {INLINED: 300, CALLING: 100}
    assert function["lines"][0]["source"] == LINES[INLINED - 1]
    assert sampled(function["instructions"], "address") == dict(zip(map(hex, spots), (300, 100)))
    assert function["instructions"][-1]["instruction"].startswith("ret")
    text = opbox.run("annotate", "-i", "p", "hot").stdout
    assert f"     300   75.0% {INLINED:5}  {LINES[INLINED - 1]}\n" in text
    assert f"{'':16} {CALLING - 1:5}  {LINES[CALLING - 2]}\n" in text
    assert "#include" not in text


def test_addresses_alone_without_objdump(opbox, spots):
    done = opbox.run("annotate", "-i", "p", "hot", env={"PATH": "/nowhere"})
    assert "only addresses are shown" in done.stderr
    assert f"     300   75.0% {spots[0]:#10x}\n" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("arch", ["armv7", "aarch64", "mips", "riscv64"])
def test_the_objdump_matches_the_isa(opbox, arch):
    spots = place_samples(opbox, opbox.copy(build_workload("named", arch, "-O1 -g")), arch)
    (function,) = opbox.json("annotate", "-i", "p", "hot")["functions"]
    assert set(sampled(function["instructions"], "address")) == set(map(hex, spots))
    assert all(row["instruction"] for row in function["instructions"])


@pytest.mark.slow
@pytest.mark.parametrize("state", ["-mthumb", "-marm"])
@pytest.mark.parametrize("objdump", [(), ("--objdump", "llvm-objdump")], ids=["gnu", "llvm"])
def test_stripped_arm_code_is_read_in_its_own_state(opbox, state, objdump):
    def mnemonics(*options):
        (function,) = opbox.json("annotate", "-i", "p", *objdump, *options, "hot")["functions"]
        return [(row["address"], row["instruction"].split()[0]) for row in function["instructions"]]

    program = opbox.copy(build_workload("named", "armv7", f"-O1 -g -Wl,--build-id {state}"))
    place_samples(opbox, program, "armv7")
    before = mnemonics()
    (opbox.dir / "debug").mkdir()
    check_run([binutil("objcopy", "armv7"), "--only-keep-debug", program, opbox.dir / "debug/d"])
    check_run([binutil("strip", "armv7"), program])
    # The constants that follow a function are no longer known to be data.
    code = [row for row in before if not row[1].startswith(".")]
    assert mnemonics("--symfs", "debug")[: len(code)] == code and len(code) > 5


def test_source_that_has_moved(opbox):
    place_samples(opbox, opbox.copy(binaries.program(f"-ffile-prefix-map={ROOT}=/gone")))
    text = opbox.run("annotate", "-i", "p", "hot").stdout
    assert "not found" in text and f"     300   75.0% {INLINED:5}\n" in text
    (opbox.dir / "named.c").write_text("\r\n".join(LINES))
    moved = opbox.run("annotate", "-i", "p", "--source-dir", ".", "hot").stdout
    assert f"{LINES[INLINED - 1]}\n" in moved
    assert "unable to open" in opbox.run("opannotate", "-s").stderr
    assert LINES[0] in opbox.run("opannotate", "-s", "-b", "/gone", "-d", ROOT).stdout


def test_a_wrong_name(opbox, spots):
    assert "did you mean 'hot'" in opbox.run("annotate", "-i", "p", "hit", status=1).stderr
    opbox.run("annotate", "-i", "p", status=2)


def test_opannotate_source(opbox, spots):
    text = opbox.run("opannotate", "--source").stdout
    assert text.startswith("/* \n * Command line: opannotate --source \n * \n * Interpretation")
    assert " * Output annotated source file with samples\n" in text
    assert f' * Total samples for file : "{SOURCE}"\n * \n *    400 100.000\n */\n' in text
    assert f"\n   300 75.0000 :{LINES[INLINED - 1]}\n" in text
    assert f"\n{'':15}:{LINES[0]}\n" in text
    assert " /* hot total:    400 100.000 */\n" in text
    opbox.run("opannotate", "-s", "--exclude-file", "*.c", status=1)


def test_opannotate_output_dir_keeps_line_numbers(opbox, spots):
    assert not opbox.run("opannotate", "-s", "-o", "out").stdout
    lines = (opbox.dir / f"out{SOURCE}").read_text().splitlines()
    assert lines[CALLING - 1] == f"   100 25.0000 :{LINES[CALLING - 1]}"
    assert any("Command line" in line for line in lines[len(LINES) :])


def test_opannotate_assembly(opbox, spots):
    text = opbox.run("opannotate", "--assembly").stdout
    assert re.search(r"(?m)^[0-9a-f]+ <hot>: /\* hot total:    400 100.000 \*/$", text)
    assert re.search(rf"(?m)^   300 75.0000 : +{spots[0]:x}:\t", text)
    mixed = opbox.run("opannotate", "-as", "--objdump-params", "-M intel").stdout
    assert "the inlined line" in mixed and "%eax" in text and "%eax" not in mixed


@pytest.mark.parametrize(
    "words",
    ["", "-a -o out", "-a --include-file x", "-s -b x", "-s --objdump-params x", "-s -m lib"],
)
def test_opannotate_refuses(opbox, words):
    assert opbox.run("opannotate", *words.split(), status=1).stderr.count("\n") == 1


def test_opreport_details_and_lines(opbox, spots):
    start = binaries.functions(opbox.dir / "named")["hot"][0]
    lines = opbox.run("opreport", "-d", "-g").stdout.splitlines()[2:]
    assert lines[0] == "vma      samples  %        linenr info                 symbol name"
    assert re.fullmatch(rf"{start:08x} 400      100.000  named.c:\d\d {{18}}hot", lines[1])
    assert lines[2:] == sorted(
        [
            f"  {spots[0]:08x} 300      75.0000  named.c:{INLINED}",
            f"  {spots[1]:08x} 100      25.0000  named.c:{CALLING}",
        ]
    )
    opbox.run("opreport", "-Xdg", "-o", "out.xml")
    schema = ROOT / "applets/oprofile/opreport.xsd"
    check_run(["xmllint", "--noout", "--schema", schema, opbox.dir / "out.xml"])
    xml, at = (opbox.dir / "out.xml").read_text(), binaries.offset_of(opbox.dir / "named", "hot")
    assert f'vmaoffset="{spots[0] - start:08x}" file="{SOURCE}" line="{INLINED}"' in xml
    assert (opbox.dir / "named").read_bytes()[at : at + 8].hex().upper() in xml


def test_oparchive(opbox, spots):
    binary, before = opbox.dir / "named", opbox.run("opreport", "-l").stdout
    assert str(binary) in opbox.run("oparchive", "-l").stdout.splitlines()
    opbox.run("oparchive", status=1)
    opbox.run("oparchive", "-o", "kept")
    assert (opbox.dir / f"kept{binary}").read_bytes() == binary.read_bytes()
    binary.unlink()
    assert f"warning: {binary} could not be found.\n" in opbox.run("opreport", "-l").stderr
    assert opbox.run("opreport", "-l", "--root", "kept").stdout == before
    assert opbox.run("opreport", "-l", "-p", f"kept{opbox.dir}").stdout == before
    shutil.rmtree(opbox.dir / "oprofile_data")
    assert opbox.run("opreport", "-l", "archive:kept").stdout == before
