"""The manual's links lead somewhere, its table of configs is current, and it stays short."""

import re

import pytest
from support.builds import ROOT, check_run

MOST_WORDS = 21500
README = ROOT / "README.md"
PAGES = sorted(ROOT.glob("docs/*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Each link within the project, as a file and a heading's anchor or ""."""
    for target in re.findall(r"\]\((?!\w+://)([^)]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, ROOT / "CHANGELOG.md", *PAGES], ids=lambda p: p.name)
def test_links_lead_to_a_file_and_its_heading(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in anchors(path)


def test_the_readme_lists_every_page():
    assert PAGES and set(PAGES) <= {path for path, _ in links(README)}


def test_the_source_points_to_pages_that_exist():
    areas = ("applets", "arch", "bench", "core", "packaging", "scripts")
    named = check_run(["grep", "-rIhoE", r"docs/[a-z-]+\.md", *(ROOT / area for area in areas)])
    assert {ROOT / name for name in named.split()} <= set(PAGES)


def test_the_table_of_configs_is_current():
    table = check_run([ROOT / "scripts/config-table"])
    assert "`WAITS`" in table.split("**default**")[1].split("**android**")[0]
    page = (ROOT / "docs/building.md").read_text()
    assert f"\n\n{table}\n" in page, "run scripts/config-table --write"


def test_the_manual_stays_short():
    assert sum(len(page.read_text().split()) for page in [README, *PAGES]) <= MOST_WORDS
