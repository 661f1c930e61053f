"""Which configs an end-to-end test runs in: those that hold the Kconfig symbols that it needs."""

import functools
import re

import pytest
from support.builds import CONFIGS, build_target

FORMATS = ("text", "json", "csv", "folded", "flamegraph", "pprof")


@functools.cache
def symbols(config):
    """Whether each symbol of a config's .config is set."""
    text = build_target(".config", config).read_text()
    return {name: bool(value) for name, value in re.findall(r"CONFIG_(\w+)(=y)?", text)}


def holds(config, *needs):
    """Each need is a symbol that must be set, or with "!" before it, one that must not."""
    return all(symbols(config).get(need.lstrip("!"), False) != ("!" in need) for need in needs)


def needing(symbol, *values):
    """One case of a parametrized test, for the configs that hold `symbol`."""
    return pytest.param(*values, marks=pytest.mark.needs(symbol))


def formats(config):
    """The report formats that a config has."""
    return [form for form in FORMATS if form == "text" or holds(config, f"FORMAT_{form.upper()}")]


def needs_of(test):
    return [need for mark in test.iter_markers("needs") for need in mark.args]


def misspelt(needs):
    return [need for need in needs if need.lstrip("!") not in symbols("full")]


def chosen(options):
    """The configs of this run."""
    usual = ("full",) if options.quick else ("tiny", "full")
    return options.configs or (CONFIGS if options.long else usual)
