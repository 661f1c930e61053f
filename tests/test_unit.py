"""Runs each program of tests/unit under the sanitizers."""

import pytest
from support.builds import ROOT, build_unit, check_run

NAMES = sorted(path.stem for path in (ROOT / "tests/unit").glob("*.c"))


@pytest.mark.parametrize("name", NAMES)
def test_unit(name):
    check_run([build_unit(name)], timeout=600)
