"""Reports say how the command ended, and --fail-over passes no run that ended otherwise."""

import pytest
from support.fabricate import EXITED, INTERRUPTED, SIGNALLED, Profile


@pytest.mark.parametrize(
    "script, status, command, words",
    [
        ("exit 0", 0, {"ended": True, "status": 0}, "exited with status 0"),
        ("exit 3", None, {"ended": True, "status": 3}, "exited with status 3"),
        ("kill -ABRT $$", None, {"ended": True, "signal": 6}, "died of signal 6"),
    ],
)
def test_a_report_says_how_the_command_ended(opbox, script, status, command, words):
    opbox.run("record", "--", "sh", "-c", script, status=status)
    assert opbox.report()["command"] == command
    assert f"Command: {words}\n" in opbox.run("report").stdout


@pytest.mark.needs("FEATURE_DIFF")
@pytest.mark.parametrize(
    "old, new, passes",
    [
        ((EXITED, 0), (EXITED, 0), True),
        ((EXITED, 1), (EXITED, 1), True),
        ((INTERRUPTED, 0), (INTERRUPTED, 0), True),
        (None, (EXITED, 0), True),
        ((EXITED, 0), (SIGNALLED, 11), False),
        ((EXITED, 0), (EXITED, 1), False),
        ((EXITED, 11), (SIGNALLED, 11), False),
        ((EXITED, 0), (INTERRUPTED, 0), False),
        (None, (SIGNALLED, 6), False),
    ],
)
def test_the_gate_needs_the_same_ending(opbox, old, new, passes):
    Profile(4, command=old).add("work", 4000).write(opbox.dir / "old")
    Profile(1, command=new).add("work", 1000).write(opbox.dir / "new")
    result = opbox.run("report", "new", "--diff", "old", "--fail-over", 10, status=int(not passes))
    assert "Elapsed: 4.00 s -> 1.00 s\n" in result.stdout
    assert ("cannot compare these runs" in result.stderr) != passes


@pytest.mark.needs("FEATURE_DIFF")
def test_one_crash_among_merged_runs_shuts_the_gate(opbox):
    for name, command in (("old", (EXITED, 0)), ("a", (SIGNALLED, 11)), ("b", (EXITED, 0))):
        Profile(command=command).add("work", 500 + 500 * (name == "old")).write(opbox.dir / name)
    report = opbox.report("a", "b", "--diff", "old", "--fail-over", 10, status=1)
    assert (report["old_command"]["status"], report["command"]["signal"]) == (0, 11)
