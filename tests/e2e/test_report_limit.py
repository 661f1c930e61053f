"""Under any limit on its memory, report gives the whole result or refuses."""

import pytest

ADVICE = "copy the profile to a host and report there"


@pytest.mark.needs("FEATURE_LINES")
def test_lines_are_whole_or_refused(opbox):
    program = opbox.workload("containers.cc", cc="g++", flags="-O2 -g")
    opbox.run("record", "-g", "-o", "p", "--", program)
    report = [*opbox.command, "report", "-i", "p", "--by", "line", "--format", "csv"]
    whole = opbox.execute(*report).stdout
    assert "containers.cc" in whole

    refusals, kib = 0, 1400
    while (done := opbox.execute("prlimit", f"--as={kib << 10}", *report, status=None)).returncode:
        assert (done.returncode, done.stdout) == (1, ""), f"at {kib} KiB"
        assert ADVICE in done.stderr
        refusals, kib = refusals + 1, kib + kib // 40
    assert refusals > 10
    assert done.stdout == whole
