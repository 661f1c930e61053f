"""Every finding has an entry in the manual, and a test that provokes it."""

import ast
import re

import pytest
from support.builds import ROOT

CODES = re.findall(r'CODE\(\w+, "([a-z-]+)"\)', (ROOT / "core/profile/findings.h").read_text())
ENTRIES = dict(
    re.findall(
        r"^### ([a-z-]+)\n(.*?)(?=^#|\Z)",
        (ROOT / "docs/troubleshooting.md").read_text(),
        re.M | re.S,
    )
)


def expectations(node):
    """The parts of a test that demand something, leaving out those that deny it."""
    denies = isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    denies |= isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.NotIn, ast.NotEq))
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not denies:
        for child in ast.iter_child_nodes(node):
            yield from expectations(child)


@pytest.fixture(scope="module")
def expected():
    """Every word that a test of the real binary, or of a variant, demands."""
    words = set()
    for path in [*ROOT.glob("tests/e2e/*.py"), *ROOT.glob("tests/boards/*.py")]:
        for test in ast.walk(ast.parse(path.read_text())):
            if isinstance(test, ast.FunctionDef) and test.name.startswith("test_"):
                for text in expectations(test):
                    words.update(re.findall("[a-z-]+", text))
    return words


def test_the_manual_has_exactly_the_codes():
    assert len(CODES) >= 25
    assert sorted(ENTRIES) == sorted(CODES)
    assert all("**What to do.**" in entry for entry in ENTRIES.values())


@pytest.mark.parametrize("code", CODES)
def test_a_test_provokes(code, expected):
    assert code in expected
