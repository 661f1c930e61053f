"""What a user or a vendor gets: the demo, the installed files and the release."""

import json
import os
import re
import shutil
import subprocess

import pytest
from support.builds import BUILD, HOST, ROOT, build_opbox, check_run, locked
from support.opbox import shares

pytestmark = pytest.mark.slow
CLEAN_ENV = {name: value for name, value in os.environ.items() if name != "LTO"}


def check_main_job(box):
    box.run("record", "-o", "p", "--", box.workload("split"))
    assert max(shares(box.report("-i", "p")).values()) > 30


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    stage = tmp_path_factory.mktemp("a stage")
    directory = os.path.relpath(build_opbox().parent, ROOT)
    with locked(BUILD / f"{HOST}-full"):
        check_run(
            ["make", "-C", ROOT, f"O={directory}", f"DESTDIR={stage}", "PREFIX=/usr", "install"]
        )
    return stage / "usr"


def options_by_applet(prefix):
    opbox = prefix / "bin/opbox"
    return {
        applet: re.findall(
            r"^  (?:-\S, | {4})(--[\w-]+)", check_run([opbox, "--help", applet]), re.M
        )
        for applet in check_run([opbox, "--list"]).split()
    }


def complete(prefix, *words):
    script = 'source "$0"; COMP_WORDS=(opbox "$@") COMP_CWORD=$#; _opbox; echo "${COMPREPLY[@]}"'
    completion = prefix / "share/bash-completion/completions/opbox"
    return check_run(["bash", "-uc", script, completion, *words]).split()


def test_install_makes_no_links_unasked(prefix, make_opbox):
    assert os.listdir(prefix / "bin") == ["opbox"]
    check_main_job(make_opbox(prefix / "bin/opbox"))


def test_install_puts_the_schemas_where_oprofile_clients_look(prefix):
    assert {"ophelp.xsd", "opreport.xsd"} <= set(os.listdir(prefix / "share/doc/oprofile"))


def test_the_links_of_the_installed_manual_lead_somewhere(prefix):
    targets = [
        page.parent / target
        for page in (prefix / "share/doc/opbox").rglob("*.md")
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text())
    ]
    assert targets and [target for target in targets if not target.exists()] == []


def test_man_page_has_every_option(prefix):
    command = ["man", "--warnings", "-E", "ascii", "-l", prefix / "share/man/man1/opbox.1"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"MANWIDTH": "200"}
    )
    assert (done.returncode, done.stderr) == (0, "")
    parts = re.split(r"^   ([a-z]\S*)$", done.stdout, flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert "--duration SECONDS" in sections["record"]
    for applet, options in options_by_applet(prefix).items():
        assert [option for option in options if option not in sections[applet]] == []


def test_completion(prefix):
    for applet, options in options_by_applet(prefix).items():
        assert applet in complete(prefix, applet[:2])
        assert set(complete(prefix, applet, "--")) == {*options, "--help"}
    assert complete(prefix, "report", "--format", "fl") == ["flamegraph"]
    assert complete(prefix, "report", "--by", "=", "th") == ["thread"]
    assert complete(prefix, "record", "--unwind", "t") == ["table"]
    assert str(os.getpid()) in complete(prefix, "record", "-p", "")
    assert "sleep" in complete(prefix, "record", "--", "slee")
    assert complete(prefix, "record", "--", "ls", "--") == []
    assert complete(prefix, "report", "-i", "") == []


def make_dist(tree, directory, **env):
    variables = [f"ARCHES={HOST}", "CONFIGS=tiny", f"DIST={directory}"]
    check_run(["make", "-C", tree, "dist", *variables], env=CLEAN_ENV | env)
    return (directory / "SHA256SUMS").read_text()


def test_dist_is_reproducible_and_installs(tmp_path, make_opbox):
    first = tmp_path / "first"
    sums = make_dist(ROOT, first)
    check_run(["sha256sum", "--check", "SHA256SUMS"], cwd=first)
    assert len(sums.splitlines()) == 3
    notices = (first / "NOTICES").read_text()
    assert "Rich Felker" in notices and "GNU LESSER GENERAL PUBLIC LICENSE" in notices

    check_run(["tar", "-C", tmp_path, "-xf", *first.glob("*.tar.gz")])
    (tree,) = tmp_path.glob("opbox-*")
    assert make_dist(tree, tmp_path / "second", TZ="Asia/Tokyo", CFLAGS="-O3") == sums

    check_run(["make", "-C", tree, "LTO=0", "tiny_defconfig", "install", f"PREFIX={tmp_path}/p"])
    shutil.rmtree(tree)
    check_main_job(make_opbox(tmp_path / "p/bin/opbox"))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_install_from_a_clone_with_links(tmp_path, make_opbox):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    check_run(["git", "clone", "-q", "--depth=1", f"file://{ROOT}", clone])
    check_run(["make", "-C", clone, "LTO=0", "install", f"PREFIX={prefix}", "LINKS=1"])
    shutil.rmtree(clone)
    check_main_job(make_opbox(prefix / "bin/opbox"))
    count = [prefix / "bin/count", "--format", "json", "-o", tmp_path / "counts", "--", "true"]
    check_run(count)
    assert json.loads((tmp_path / "counts").read_text())["events"]


def test_demo():
    output = check_run([ROOT / "scripts/demo"], env=CLEAN_ENV)
    report = output.partition("$ ./opbox report")[2]
    assert len(re.findall(r"\d%.* split\b", report)) >= 3, output
    assert "-o demo.html" in output and "<script" in (BUILD / "demo/demo.html").read_text()


def test_packages_name_this_version():
    version = check_run([build_opbox(), "--version"]).split()[1]
    for name in ("buildroot/opbox.mk", "openwrt/Makefile"):
        assert re.search(
            rf"_VERSION ?:?= ?{version}$", (ROOT / "packaging" / name).read_text(), re.M
        )
