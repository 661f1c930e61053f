"""Runs each program of tests/unit under the sanitizers."""

import pytest
from support.builds import UNIT_TESTS, build_unit, check_run


@pytest.mark.parametrize("name", UNIT_TESTS)
def test_unit(name):
    check_run([build_unit(name)], timeout=600)
