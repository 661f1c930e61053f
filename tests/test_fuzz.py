"""Runs each fuzzer of tests/fuzz, from the seeds in tests/fuzz/NAME/ if there are any."""

import pytest
from support.builds import ROOT, build_target, check_run

NAMES = sorted(path.stem for path in (ROOT / "tests/fuzz").glob("*.c"))
BRIEFLY = pytest.param(["-runs=20000", "-max_total_time=5"], id="brief", marks=pytest.mark.slow)
AT_LENGTH = pytest.param(["-max_total_time=120"], id="long", marks=pytest.mark.long)


@pytest.mark.parametrize("limits", [BRIEFLY, AT_LENGTH])
@pytest.mark.parametrize("name", NAMES)
def test_fuzzer(name, limits, tmp_path):
    seeds = ROOT / "tests/fuzz" / name
    (tmp_path / "corpus").mkdir()
    corpora = ["corpus", seeds] if seeds.is_dir() else ["corpus"]
    fuzzer = build_target(f"san/fuzz/{name}")
    check_run([fuzzer, "-seed=1", "-timeout=60", "-verbosity=0", *limits, *corpora], cwd=tmp_path)
