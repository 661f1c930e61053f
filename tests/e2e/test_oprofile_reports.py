"""What OProfile's own test suite asks of opreport, on sessions that operf recorded."""

import pytest
from support import binaries
from support.builds import ROOT, check_run

pytestmark = [pytest.mark.slow, pytest.mark.needs("APPLET_OPERF", "APPLET_OPREPORT")]

SYMBOLS = ["--symbols", "--long-filenames"]
REPORTS = [SYMBOLS, [*SYMBOLS, "--debug-info"], ["--callgraph"]]


def operf(opbox, *command):
    opbox.execute(opbox.link("operf"), "--callgraph", "--lazy-conversion", *command)


def opreport(opbox, *words):
    done = opbox.execute(opbox.link("opreport"), *words)
    assert "error:" not in done.stdout + done.stderr
    return done.stdout


def test_program_and_library_are_named(opbox):
    operf(opbox, opbox.workload("mapper", cc="gcc"), 300, "library", opbox.copy(binaries.library()))
    for words in REPORTS:
        assert "libnamed.so" in opreport(opbox, *words) and " hot\n" in opreport(opbox, *words)
    graph = opreport(opbox, "--callgraph")
    assert " main\n" in graph
    (opbox.dir / "lists.tcl").write_text("while {[gets stdin line] >= 0} { llength $line }")
    check_run(["tclsh", opbox.dir / "lists.tcl"], input=graph)
    for more in ([], ["--callgraph"]):
        opreport(opbox, "--debug-info", *SYMBOLS, *more, "--xml", "-o", "out.xml")
        schema = ROOT / "applets/oprofile/opreport.xsd"
        check_run(["xmllint", "--noout", "--schema", schema, opbox.dir / "out.xml"])


def test_anonymous_code(opbox):
    path = opbox.copy(binaries.library())
    operf(
        opbox, opbox.workload("mapper", cc="gcc"), 300, "jit", path, binaries.offset_of(path, "run")
    )
    for words in REPORTS:
        assert " anon (tgid:" in opreport(opbox, *words)
