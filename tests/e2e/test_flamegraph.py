"""The flame graph, used in a real browser."""

import random

import pytest
from support.browser import Browser
from support.fabricate import HOSTILE_NAMES, Profile

pytestmark = [pytest.mark.slow, pytest.mark.needs("FORMAT_FLAMEGRAPH")]

ROW = 18
LIBC, KERNEL = "/lib/libc.so.6", "[kernel]"


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def show(opbox, browser):
    def show(profile, *options, scheme="light"):
        page = opbox.dir / "page.html"
        opbox.run("report", "-i", profile.write(opbox.dir / "p"), "-o", page, *options)
        browser.open(page, scheme)
        return browser

    yield show
    assert not browser.seen("Runtime.exceptionThrown")
    assert not browser.seen("Page.javascriptDialogOpening")
    assert len(browser.seen("Network.requestWillBeSent")) == 1


def known():
    return (
        Profile()
        .add(["main", "parse", (LIBC, "memcpy")], 400)
        .add(["main", "draw", "draw", (LIBC, "memcpy")], 100, thread="painter", tid=11)
        .add(["main", "draw", (KERNEL, "sys_write")], 200, thread="painter", tid=11)
        .add([("[cut]", ""), "deep"], 50)
        .add("main serve", 250, process="daemon", pid=20)
    )


def table(page):
    return page.evaluate(
        "[...document.querySelectorAll('tbody tr')].map(r => [...r.cells].map(c => c.textContent))"
    )


def colour(page, fraction, level):
    place = f"graph.width * {fraction}, {level * ROW + 3}"
    return page.evaluate(f"[...graph.getContext('2d').getImageData({place}, 1, 1).data]")[:3]


def test_shows_the_verdict_and_a_table_that_sorts(show):
    page = show(known())
    assert page.text("h1 b") == "good"
    assert "1000 samples of cpu-clock" in page.text("#about")
    assert table(page)[0] == ["50.0%", "50.0%", "500", "memcpy", "libc.so.6"]
    page.click("th:nth-child(2) button")
    assert table(page)[0] == ["0.0%", "70.0%", "0", "main", "app"]
    assert ["0.0%", "30.0%", "0", "draw", "app"] in table(page)
    page.click("th:nth-child(4) button")
    assert table(page)[0][3] == "deep"


def test_findings_stand_at_the_top(show):
    page = show(Profile())
    assert page.text("h1 b") == "degraded"
    assert "few-samples" in page.text("#about") and "longer" in page.text("#about")


def test_each_kind_of_frame_has_its_colour(show):
    page = show(known())
    spots = [(0.35, 2), (0.35, 4), (0.58, 4), (0.745, 2)]
    program, library, kernel, cut = (colour(page, *spot) for spot in spots)
    assert program[0] > program[1] > program[2]
    assert max(library) == library[1] and max(kernel) == kernel[2]
    assert cut == [255, 102, 102]


def test_click_zooms_and_escape_returns(show):
    page = show(known())
    assert colour(page, 0.9, 4) == [0, 0, 0]
    page.click("#graph", 100, 3 * ROW + 5)
    assert page.text("#status").startswith("40.0%, 400 samples, 400.0 ms: parse")
    assert colour(page, 0.9, 4) != [0, 0, 0]
    page.press("Escape")
    assert colour(page, 0.9, 4) == [0, 0, 0]


def test_works_by_keyboard_alone(show):
    page = show(known())
    page.press("/", *"MEMCPY|parse")
    assert page.text("#matched") == "Matched: 50.0%"
    assert [row[3] for row in table(page)] == ["memcpy", "parse"]
    page.press(*["Tab"] * 4, *["ArrowDown"] * 3, "ArrowRight", "Enter")
    assert page.text("#status").startswith("30.0%, 300 samples, 300.0 ms: draw")
    page.press("i", "ArrowDown")
    assert page.text("#status").startswith("50.0%, 500 samples, 500.0 ms: memcpy")
    page.press("ArrowDown")
    assert ": parse" in page.text("#status")


def test_filters_by_process_and_thread(show):
    page = show(known())
    page.press("Tab", "Tab", "ArrowDown")
    assert page.text("#thread") == "All threadsapppainter"
    assert table(page)[0][:4] == ["66.7%", "66.7%", "500", "memcpy"]
    page.press("Tab", "ArrowDown", "ArrowDown")
    assert table(page)[0][:4] == ["66.7%", "66.7%", "200", "sys_write"]


@pytest.mark.parametrize("scheme, text", [("light", "0, 0, 0"), ("dark", "255, 255, 255")])
def test_follows_the_colour_scheme(show, scheme, text):
    page = show(known(), scheme=scheme)
    assert page.evaluate("getComputedStyle(document.body).color") == f"rgb({text})"


def test_hostile_names_stay_text(show):
    profile = Profile()
    for index, name in enumerate(HOSTILE_NAMES):
        profile.add([(name, name)], 10, process=name, pid=10 + index)
    page = show(profile)
    expected = {name.decode(errors="replace") for name in HOSTILE_NAMES}
    assert {row[3] for row in table(page)} == expected
    assert page.evaluate("document.querySelectorAll('img,script').length") == 2


@pytest.mark.needs("FEATURE_DIFF")
def test_a_diff_colours_only_what_changed(show, opbox):
    old = Profile().add("main a", 3000).add("main b", 2000).add("main c", 1000)
    new = Profile().add("main a", 3030).add("main b", 1000).add("main c", 1500)
    page = show(new, "--diff", old.write(opbox.dir / "old"))
    same, faster, slower = (colour(page, fraction, 2) for fraction in (0.4, 0.7, 0.95))
    assert same == [221, 221, 221]
    assert faster[2] > faster[0] and slower[0] > slower[2]
    assert table(page)[0][:3] == ["+50.0%", "1000.0 ms", "1500.0 ms"]


def many_stacks():
    rng, profile = random.Random(1), Profile()
    for index in range(100_000):
        path = [f"level{level}_{index >> (17 - level) & 7}" for level in range(18)]
        profile.add([*path, f"leaf{rng.randrange(5000)}"], 1)
    return profile


def test_100000_stacks_draw_only_what_can_be_seen(show):
    page = show(many_stacks())
    page.evaluate(
        "boxes = 0; pens = CanvasRenderingContext2D.prototype; fill = pens.fillRect;"
        "pens.fillRect = function (...place) { boxes++; fill.apply(this, place) }"
    )
    page.click("#graph", 5, 5)
    assert page.text("#status").startswith("100.0%, 100000 samples")
    assert 100 < page.evaluate("boxes") < 5000
    page.press("/", *"level17_3")
    assert page.text("#matched") == "Matched: 12.5%"
    assert len(table(page)) == 1
