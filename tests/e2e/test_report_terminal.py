"""What people read and type: widths, parts of names, the order of a report, and its hints."""

import re
from pathlib import Path

import pytest
from support.configs import holds, needing
from support.fabricate import Profile
from support.opbox import finding_codes, shares
from support.terminal import on_terminal

ARGUMENTS = "std::map<std::basic_string<char, std::char_traits<char> >, engine::Row<double, 4> >"
METHODS = "advance", "retreat"
LONG_NAMES = [f"engine::Table<{ARGUMENTS}>::{method}<{ARGUMENTS}>" for method in METHODS]
ODD_FILES = ["a b", 'it\'s $HOME; (*) "#1" \\ `x` !', "~", "-n", "two\nlines", "caf\udce9 \x9b"]


@pytest.fixture
def templates(opbox):
    profile = Profile().add(["main", LONG_NAMES[0]], 300).add(["main", LONG_NAMES[1]], 100)
    return profile.write(opbox.dir / "p")


each_view = pytest.mark.parametrize(
    "view",
    [
        "--by=symbol",
        needing("FEATURE_CALL_GRAPH", "--tree"),
        needing("FEATURE_CALL_GRAPH", "--callers=main"),
        needing("FEATURE_DIFF", "--diff=p"),
    ],
)


@each_view
def test_a_wide_terminal_a_pipe_and_a_file_get_whole_names(opbox, templates, view):
    opbox.run("report", "p", view, "-o", "out.txt")
    for text in (
        "\n".join(on_terminal(opbox, 300, "p", view)),
        opbox.run("report", "p", view, env={"COLUMNS": 80}).stdout,
        (opbox.dir / "out.txt").read_text(),
    ):
        assert all(name in text for name in LONG_NAMES)


@each_view
@pytest.mark.parametrize("columns", [80, 132])
def test_a_narrow_terminal_loses_template_arguments_first(opbox, config, templates, view, columns):
    lines = on_terminal(opbox, columns, "p", view)
    assert max(map(len, lines)) < columns
    if holds(config, "FEATURE_DEMANGLE"):
        assert all(f"engine::Table<>::{method}<>" in "\n".join(lines) for method in METHODS)


@pytest.mark.parametrize("columns, width", [(0, 80), (60, 60), (150, 150)])
def test_a_plain_name_fills_the_width_and_keeps_both_ends(opbox, columns, width):
    """A serial line says that it has 0 columns."""
    Profile().add("start" + "_" * 200 + "end", 200).write(opbox.dir / "p")
    (row,) = [line for line in on_terminal(opbox, columns, "p") if "100.0%" in line]
    assert re.search(r" start_+\.\._+end +app$", row) and width - 4 <= len(row) < width


@pytest.mark.needs("FEATURE_CALL_GRAPH")
def test_callers_takes_any_part_that_fits_one_name(opbox):
    profile = Profile().add(["main", "draw", LONG_NAMES[0]], 300).add(["main", LONG_NAMES[1]], 100)
    profile.add("main redraw", 100).write(opbox.dir / "p")

    def callers(part):
        text = opbox.run("report", "p", "--callers", part).stdout
        return re.findall(r"called by.*\n.* (\w+) +app\n", text)

    assert callers("advance") == callers("::ADV") == ["draw"]
    assert callers("retreat<std") == ["main"]
    assert callers("draw") == ["main"], "a whole name is no part of another"
    refusal = opbox.run("report", "p", "--callers", "Table", status=1)
    assert "several" in refusal.stderr and not refusal.stdout
    assert all(method in refusal.stderr for method in METHODS)


@pytest.mark.needs("FEATURE_CALL_GRAPH", "FEATURE_DEMANGLE")
def test_callers_takes_a_name_as_a_narrow_terminal_shows_it(opbox, templates):
    text = opbox.run("report", "p", "--callers", "engine::Table<>::retreat<>").stdout
    assert LONG_NAMES[1] in text and LONG_NAMES[0] not in text


@pytest.mark.needs("APPLET_ANNOTATE")
def test_annotate_takes_a_part_of_a_name(opbox):
    opbox.run("record", "-o", "p", "--", opbox.workload("inlined_call"))
    (function,) = opbox.json("annotate", "-i", "p", "hur")["functions"]
    assert function["symbol"] == "churn"


def test_by_program_adds_up_the_processes_of_one_name(opbox):
    profile = Profile().add("main", 160, process="ld", pid=9)
    for pid in range(10, 31):
        profile.add("main", 40, process="cc1", pid=pid)
    profile.write(opbox.dir / "p")
    assert opbox.report("p", "--by", "process")["rows"][0]["process"] == "ld"
    report = opbox.report("p", "--by", "program")
    assert len(report["rows"]) == 2 and shares(report, "program") == {"cc1": 84, "ld": 16}
    text = opbox.run("report", "p", "--by", "program").stdout
    assert re.search(r" program\n *84\.0% .* cc1\n *16\.0% .* ld\n$", text) and "pid" not in text


@pytest.mark.parametrize("count", [1, needing("FEATURE_REPORT_MERGE", 6)])
def test_the_table_comes_first_and_each_note_takes_one_line(user_opbox, count):
    """An ordinary user's short recordings have notes and a warning on any machine."""
    files, program = [f"p{index}" for index in range(count)], user_opbox.workload("inlined_call")
    for name in files:
        user_opbox.run("record", "-F", 20, "-o", name, "--", program)
    findings = user_opbox.report(*files)["findings"]
    result = user_opbox.run("report", *files)
    head, table, foot = result.stdout.split("\n\n")
    assert "churn" in table.splitlines()[1] and not result.stderr
    assert len(head.splitlines()) <= 6 and "few-samples" in foot
    assert not [each for each in findings if each["code"] in head + table]
    assert all(foot.count(f" {each['code']}: ") == 1 for each in findings)
    notes = [each for each in findings if each["severity"] == "note"]
    for note, line in zip(notes, foot.splitlines()[::-1][: len(notes)][::-1], strict=True):
        assert line.startswith(f"note: {note['code']}: {note['message']}")


@pytest.mark.parametrize(
    "options",
    [
        "--format text",
        needing("FEATURE_REPORT_FILTERS", "-p other"),
        needing("FEATURE_DIFF", "--diff p"),
        needing("FORMAT_SVG", "--format svg"),
    ],
)
def test_one_of_a_thing_is_singular(opbox, options):
    Profile().add("f", 1).write(opbox.dir / "p")
    result = opbox.run("report", "p", *options.split())
    text = " ".join((result.stdout + result.stderr).split())
    assert re.search(r"\b1 sample\b", text) and not re.search(r"\b1 (samples|rows)\b", text)


def test_the_rest_of_the_rows_are_counted_in_good_english(opbox):
    Profile().add("a", 300).add("b", 200).add("c", 100).write(opbox.dir / "p")
    assert "2 more rows," in opbox.run("report", "p", "-n", 1).stdout
    assert "1 more row," in opbox.run("report", "p", "-n", 2).stdout


def paste(opbox, said):
    """Gives a shell the report command with which `said` ends."""
    hint = re.search(r"opbox report -i .*$", said)[0]
    path = f"{opbox.binary.parent}:{opbox.env['PATH']}"
    return opbox.execute("bash", "-c", hint, env={"PATH": path}).stdout


@pytest.mark.parametrize("name", ODD_FILES, ids=ascii)
def test_the_hint_of_record_can_be_pasted(opbox, name):
    said = opbox.run("record", "-o", name, "--", "true").stderr
    assert (opbox.dir / name).exists() and paste(opbox, said).startswith("Verdict:")


def start_collector(opbox, *command):
    opbox.execute(*command, "-p", opbox.spawn("sleep", 100).pid)
    return opbox.json("status")["pid"]


@pytest.mark.needs("APPLET_START")
def test_the_hint_of_dump_can_be_pasted(opbox):
    start_collector(opbox, *opbox.command, "start")
    assert paste(opbox, opbox.run("dump", "-o", ODD_FILES[1]).stderr).startswith("Verdict:")


@pytest.mark.needs("APPLET_START")
def test_a_collector_that_is_started_through_a_link_is_called_opbox(opbox):
    pid = start_collector(opbox, opbox.link("start"))
    assert Path(f"/proc/{pid}/comm").read_text() == "opbox\n"


@pytest.mark.needs("APPLET_ARCHIVE", "FEATURE_LINES")
def test_an_archive_is_read_by_its_directory_alone(opbox):
    program = opbox.workload("inlined_call")
    opbox.run("record", "-o", "p", "--", program)
    said = opbox.run("archive", "-i", "p", "-o", ODD_FILES[1]).stderr
    program.unlink()
    assert not opbox.report("-i", "p", "--by", "line")["rows"][0]["line"]
    assert "churn" in paste(opbox, said)
    report = opbox.report("-i", ODD_FILES[1], "--by", "line")
    assert report["rows"][0]["file"].endswith("inlined_call.c")
    assert "image-missing" not in finding_codes(report)


def test_collapsed_means_folded_and_a_foreign_ending_is_refused(opbox):
    Profile().add("main f", 200).write(opbox.dir / "p")
    opbox.run("report", "p", "-o", "a.collapsed")
    assert (opbox.dir / "a.collapsed").read_text() == "app;main;f 200\n"
    assert "'.pftrace'" in opbox.run("report", "p", "-o", "a.pftrace", status=2).stderr
    assert not (opbox.dir / "a.pftrace").exists()
