"""record and count on each older form of perf_event, made through the seam."""

import json

import pytest
from support.machine import require_perf_event
from support.opbox import shares

VERSIONS = [20632, 20635, 20636, 20638, 30700, 31600, 40100, 40800, 51200]


@pytest.mark.parametrize(
    "version", [v if v == 20632 else pytest.param(v, marks=pytest.mark.slow) for v in VERSIONS]
)
def test_a_child_is_profiled_rightly(seam_opbox, version):
    opbox = seam_opbox("old_perf")
    require_perf_event(opbox)
    opbox.env["OLD_PERF"] = str(version)
    split = opbox.workload("split")
    # This kernel cannot follow children in the way that 2.6.32 does.
    command = [split, 1] if version == 20632 else ["sh", "-c", f"{split} 1; true"]
    done = opbox.run("record", "--source", "perf", "-g", "-F", 2000, "--", *command)
    truth, found = json.loads(done.stdout), shares(opbox.report())
    for name in ("large", "medium", "small"):
        assert found[name] == pytest.approx(truth[name], abs=5)
    counted = json.loads(opbox.run("count", "--format", "json", "--", split, 0.05).stderr)
    assert counted["events"][0]["value"] >= 4e7
