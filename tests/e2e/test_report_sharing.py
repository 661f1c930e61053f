"""What is written to be passed on names the program, and never its arguments."""

import gzip

import pytest

ENDINGS = ["txt", "json", "csv", "folded", "html", "pb.gz", "script", "firefox.json", "opbox"]


@pytest.mark.needs("FORMAT_OPBOX")
def test_no_file_holds_the_arguments(opbox):
    opbox.run("record", "-g", "--", opbox.workload("split"), "0.1", "--", "--password=hunter2")
    for ending in ENDINGS:
        opbox.run("report", "-o", f"shared.{ending}")
        content = (opbox.dir / f"shared.{ending}").read_bytes()
        content = gzip.decompress(content) if ending.endswith("gz") else content
        assert b"split" in content and b"hunter2" not in content, ending
    assert "hunter2" not in opbox.run("report", "--format", "flamegraph").stdout
    assert "hunter2" in opbox.run("report").stdout
