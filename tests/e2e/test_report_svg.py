"""The still flame graph, as an XML parser reads it."""

import re
from xml.etree import ElementTree

import pytest
from support.fabricate import HOSTILE_NAMES, Profile

pytestmark = pytest.mark.needs("FORMAT_SVG")

SVG = "{http://www.w3.org/2000/svg}"
WIDTH, ROW = 1200, 18
LETTER = 7.2  # of a monospace font of 12 pixels


def picture(opbox, profile, *options):
    opbox.run("report", profile.write(opbox.dir / "p"), "-o", "p.svg", *options)
    return ElementTree.parse(opbox.dir / "p.svg").getroot()


def boxes(root):
    """By title: the left edge, the level and the width."""
    found = {}
    for group in root.iter(SVG + "g"):
        x, y = map(float, re.findall(r"[\d.]+", group.get("transform")))
        assert y + ROW <= float(root.get("viewBox").split()[3])
        found[group.findtext(SVG + "title")] = x, y, float(group.find(SVG + "rect").get("width"))
    top = min(y for _, y, _ in found.values())
    return {title: (x, (y - top) / ROW, width) for title, (x, y, width) in found.items()}


def heading(root):
    return " ".join(text.text or "" for text in root.findall(SVG + "text"))


def test_a_frame_is_as_wide_as_its_share_and_lies_below_its_caller(opbox):
    profile = Profile().add("main draw", 200).add("main parse copy", 400).add("main parse", 100)
    root = picture(opbox, profile.add("main", 50).add("serve copy", 250, process="daemon", pid=20))
    assert root.tag == SVG + "svg" and "Verdict: good. 1000 samples of cpu-clock" in heading(root)
    assert boxes(root) == {
        "main (75.0%)": (0, 0, 0.75 * WIDTH),
        "parse (50.0%)": (0, 1, 0.5 * WIDTH),
        "copy (40.0%)": (0, 2, 0.4 * WIDTH),
        "draw (20.0%)": (0.5 * WIDTH, 1, 0.2 * WIDTH),
        "serve (25.0%)": (0.75 * WIDTH, 0, 0.25 * WIDTH),
        "copy (25.0%)": (0.75 * WIDTH, 1, 0.25 * WIDTH),
    }


def test_it_tells_its_date_its_filter_and_its_findings(opbox):
    profile = Profile(start=1700000000).add("f", 10).add("g", 10, process="other", pid=20)
    root = picture(opbox, profile, "-p", "app")
    assert list(boxes(root)) == ["f (100.0%)"]
    assert all(part in heading(root) for part in ("2023-11-14", "only -p app", "few-samples"))
    assert "few-samples" in heading(picture(opbox, Profile()))


def test_a_label_fits_its_frame_and_keeps_its_end(opbox):
    names = f"ns::Table<{'Argument, ' * 9}int>::find() const", "a_long_namespace::" * 4 + "insert"
    root = picture(opbox, Profile().add([names[0]], 150).add([names[1]], 100).add("rest", 750))
    _, templated, plain = (group.findtext(SVG + "text") for group in root.iter(SVG + "g"))
    assert templated == "ns::Table<>::find"
    assert re.fullmatch(r"\.\..*::insert", plain) and 100 < len(plain) * LETTER < 0.1 * WIDTH
    assert f"{names[0]} (15.0%)" in boxes(root)


def test_odd_names_stay_text(opbox):
    markup = ["<b>&amp;</b>", "]]></title><script/>", "operator<<", "\ufffe\uffff"]
    profile = Profile()
    for name in *HOSTILE_NAMES, *markup:
        profile.add([("/bin/app", name)], 100, process="<a&b>")
    root = picture(opbox, profile, "-p", "<a&b>")
    tags = {element.tag.removeprefix(SVG) for element in root.iter()}
    assert tags == {"svg", "g", "title", "rect", "text"} and "only -p <a&b>" in heading(root)
    names = {title.rpartition(" (")[0] for title in boxes(root)}
    assert len(names) == len(HOSTILE_NAMES) + len(markup)
    assert {*markup[:3], HOSTILE_NAMES[4].decode(), "two\\x0alines\\x0d", "caf\\xe9 \\xff"} <= names
