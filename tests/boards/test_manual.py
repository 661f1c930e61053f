"""The commands of the migration and first-profile pages, taken from the pages and run."""

import re

import pytest
from support import lab
from support.builds import ROOT

pytestmark = pytest.mark.long

PLACEHOLDERS = {"412": "$busy", "OLD": "old", "NEW": "new", "SYMBOL": "large", "NAME": "kept"}
OPROFILE_COMMANDS = ("operf", "opcontrol", "opreport", "oparchive", "ocount", "ophelp", "op-check")
PREAMBLE = """
opbox --install /bin 2>/dev/null; cp /bin/array app; cp /bin/opbox /tmp/opbox
opbox record -o old -- ./app; cp old new; operf ./app
"""
# These need perf's output, objdump or debug information, which the guest lacks.
ELSEWHERE = re.compile(r"import|annotate")


def table_commands():
    """Each table's opbox forms, and those of OProfile's that need no file from outside."""
    for theirs, ours in re.findall(
        r"^\| (`(?:op|oc|perf).*) \| (.*) \|$", (ROOT / "docs/migration.md").read_text(), re.M
    ):
        for command in re.findall("`(.*?)`", theirs):
            if command.startswith("--"):
                yield f"opcontrol {command}"
            elif command.startswith(OPROFILE_COMMANDS):
                yield command.replace("OLD", "session:previous").replace("NEW", "")
        for command in re.findall("`(.*?)`", ours):
            is_key = command in ("image", "program", "line")
            yield f"opbox report --by {command}" if is_key else f"opbox {command}"


def board_commands():
    page = (ROOT / "docs/first-profile.md").read_text()
    for line in re.findall(r"^    (/tmp/opbox [^#\n]*)", page, re.M):
        yield from (command.strip() for command in line.split(";"))


def script_for(name, command):
    before = "array >/dev/null & busy=$!; " if "412" in command else ""
    values = PLACEHOLDERS | {"DIR": f"archive{name}"}
    command = re.sub(r"\w+", lambda word: values.get(word[0], word[0]), command)
    if re.search(r"opbox (start|record)", command):
        before += "opbox stop 2>/dev/null; "
    if re.search(r" -[psa] |opbox top", command) and "--duration" not in command:
        command = f"timeout -s INT 1 {command}"
    return f"{before}step {name} {command}\n"


def test_every_command_works():
    commands = [
        each for each in (*table_commands(), *board_commands()) if not ELSEWHERE.search(each)
    ]
    script = PREAMBLE + "".join(script_for(i, command) for i, command in enumerate(commands))
    board = lab.boot("a53", script, lab.programs("aarch64", "array"), icount=True)
    assert len(commands) > 40
    failed = [f"{each}: {board[i]}" for i, each in enumerate(commands) if board[i].returncode]
    assert not failed, "\n".join(failed)
