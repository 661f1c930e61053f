"""The file is as docs/profile-format.md says, and the first version stays readable."""

import collections

import pytest
from support.builds import ROOT
from support.profile_reader import Profile

VERSION_1 = ROOT / "tests/fuzz/profile/version-1.opbox"


def by_leaf_image(profile):
    samples, weights = collections.Counter(), collections.Counter()
    for key, count in profile.samples.items():
        event, _, _, frames = key
        if event == profile.runs[0]["events"][0][0]:
            _, (path, *_) = frames[-1]
            samples[path] += count
            weights[path] += profile.weights[key]
    return {path: (samples[path], 100 * weights[path] / weights.total()) for path in samples}


def check_agreement(box, path):
    profile, report = Profile(path.read_bytes()), box.report("-i", path, "--by", "image")
    assert profile.ended
    assert sum(run["samples"] for run in profile.runs) == report["samples"]
    assert sum(run["duration"] for run in profile.runs) / 1e9 == pytest.approx(
        report["seconds"], abs=0.01
    )
    assert by_leaf_image(profile) == {
        row["image"]: (row["samples"], pytest.approx(row["percent"], abs=0.06))
        for row in report["rows"]
    }
    return profile


def test_an_independent_reader_agrees(opbox):
    command = [opbox.workload("deep"), 0.3, "paths"]
    with open(opbox.dir / "p", "wb") as stream:
        flags = "-e cpu-clock -g -F 4000 --flush 0.05 -o -".split()
        opbox.run("record", *flags, "--", *command, stdout=stream)
    profile = check_agreement(opbox, opbox.dir / "p")
    assert max(len(frames) for *_, frames in profile.samples) >= 15


def test_version_1_stays_readable(opbox):
    profile = check_agreement(opbox, VERSION_1)
    assert [run["samples"] for run in profile.runs] == [47, 23]
    report = opbox.report("-i", VERSION_1)
    assert report["rows"][0]["symbol"] in {name for _, _, name, _, _ in profile.names}
