"""Programs that are newer than Debian's, installed from conda-forge on first use."""

import shutil

import pytest
from support.builds import BUILD, check_run, locked


def conda_programs(package):
    """The directory that holds the programs of NAME=VERSION."""
    home = BUILD / "conda" / package.replace("=", "-")
    with locked(home.parent):
        if not (home / "bin").exists():
            if not shutil.which("micromamba"):
                pytest.skip(f"needs micromamba, to install {package}")
            check_run(["micromamba", "create", "-y", "-p", home, "-c", "conda-forge", package])
    return home / "bin"
