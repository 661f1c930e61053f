"""Any selection of features links and runs."""

import random
import re

import pytest
from support.builds import ARCHES, BUILD, HOST, ROOT, check_run, emulator, locked


def seeds(slow, long):
    return [
        pytest.param(seed, marks=pytest.mark.slow if seed < slow else pytest.mark.long)
        for seed in range(long)
    ]


def build_and_run(arch, choose):
    """Asks Kconfig for the symbols that `choose` picks, and for no other."""
    directory = BUILD / f"{arch}-any"
    make = ["make", "-s", "-C", ROOT, f"O={directory}", f"ARCH={arch}", "LTO=0"]
    with locked(directory):
        check_run([*make, "tiny_defconfig"])
        symbols = re.findall(r"^config (\w+)", (directory / "generated/Kconfig").read_text(), re.M)
        chosen = choose(symbols)
        lines = [f"CONFIG_{name}={'y' if name in chosen else 'n'}\n" for name in symbols]
        (directory / ".config").write_text("".join(lines))
        check_run(make)
        opbox = [*emulator(arch), directory / "opbox"]
        listed = check_run([*opbox, "--list"]).split()
        for applet in listed:
            assert applet in check_run([*opbox, "--help", applet])
        kept = re.findall(r"^CONFIG_APPLET_(\w+)=y", (directory / ".config").read_text(), re.M)
    assert {applet.upper().replace("-", "_") for applet in listed} == set(kept), chosen


# 28 seeds pair each of seven ISAs with each of four densities.
@pytest.mark.parametrize("seed", seeds(6, 28))
def test_random_config(seed):
    chance = random.Random(seed)
    share = (0.1, 0.3, 0.5, 0.8)[seed % 4]
    arch = HOST if seed < 5 else ARCHES[seed % len(ARCHES)]
    build_and_run(arch, lambda symbols: [name for name in symbols if chance.random() < share])


@pytest.mark.slow
def test_nothing_chosen():
    build_and_run(HOST, lambda symbols: [])


@pytest.mark.long
def test_each_feature_alone():
    everything = []
    build_and_run(HOST, lambda symbols: everything.extend(symbols) or symbols)
    for name in everything:
        build_and_run(HOST, lambda symbols: [name])
