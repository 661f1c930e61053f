"""The page, used in real browsers."""

import random
import re

import pytest
from support import lab
from support.browser import DESKTOP, PHONE, Chromium, Firefox
from support.builds import build_workload
from support.fabricate import HOSTILE_NAMES, Profile

pytestmark = [pytest.mark.slow, pytest.mark.needs("FORMAT_FLAMEGRAPH")]

ROW = 18
LIBC, KERNEL = "/lib/libc.so.6", "[kernel]"
LONG_NAME = (
    "engine::Table<std::map<std::string, engine::Row<double, 4>>>::Cursor::advance_to_next() const"
)
both_widths = pytest.mark.parametrize("width", [DESKTOP, PHONE])
only_chromium = pytest.mark.parametrize("browser", [Chromium], indirect=True)


@pytest.fixture(scope="module", params=[Chromium, Firefox])
def browser(request):
    browser = request.param()
    yield browser
    browser.close()


@pytest.fixture
def width():
    return DESKTOP


@pytest.fixture
def show(opbox, browser, width):
    """Opens the page of a profile, which is the file "p" if none is given."""

    def show(profile=None, *options):
        if profile:
            profile.write(opbox.dir / "p")
        opbox.run("report", "-i", "p", "-o", "page.html", *options)
        browser.resize(width)
        browser.open(opbox.dir / "page.html")
        assert browser.evaluate("innerWidth") == width
        return browser

    yield show
    assert browser.evaluate("errors") == []
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    if isinstance(browser, Chromium):
        assert not browser.seen("Runtime.exceptionThrown")
        assert not browser.seen("Page.javascriptDialogOpening")
        assert len(browser.seen("Network.requestWillBeSent")) == 1


def known():
    return (
        Profile()
        .add(["main", "parse", (LIBC, "memcpy")], 400)
        .add(["main", "draw", "draw", (LIBC, "memcpy")], 100, thread="painter", tid=11)
        .add(["main", "draw", (KERNEL, "sys_write")], 200, thread="painter", tid=12)
        .add([("[cut]", ""), "deep"], 50)
        .add("main serve", 250, process="daemon", pid=20)
    )


def timed():
    return (
        Profile(seconds=4, timed_from=0, marks={3: "level 2"})
        .run("main load", 0, 1)
        .run("main play", 1, 2)
        .run("main play sweep", 2, 2.06)
        .run("main play", 2.06, 4)
        .run("serve send", 0, 4, thread="net", tid=11)
    )


def table(page, selector="#functions"):
    return page.evaluate(
        f"[...document.querySelectorAll('{selector} tbody tr')]"
        ".map(row => [...row.cells].map(cell => cell.textContent))"
    )


def colour(page, fraction, level, canvas="graph"):
    place = f"{canvas}.width * {fraction}, {level * ROW + 3}"
    return page.evaluate(f"[...{canvas}.getContext('2d').getImageData({place}, 1, 1).data]")[:3]


def fragment(page):
    return page.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")


def choose(page, menu, presses):
    page.evaluate(f"document.getElementById('{menu}').focus()")
    page.press(*["ArrowDown"] * presses)


def assert_same_figures(page, report, points=0.051):
    shown = {row[-2]: [float(cell[:-1]) for cell in row[:2]] for row in table(page)}
    rows = [row for row in report["rows"] if row["symbol"] and row["total_percent"] > 2 * points]
    assert rows
    for row in rows:
        expected = [row["percent"], row["total_percent"]]
        assert shown[row["symbol"]] == pytest.approx(expected, abs=points), row


@both_widths
def test_shows_the_verdict_the_date_and_a_table_that_sorts(show):
    page = show(known())
    assert page.text("h1") == "good Profile of app, daemon"
    assert re.search(r"1000 samples of cpu-clock.* p, of 20\d\d-\d\d-\d\d", page.text("#about"))
    assert table(page)[0] == ["50.0%", "50.0%", "500", "500.0 ms", "memcpy", "libc.so.6"]
    assert [row[1] for row in table(page)[4:]] == ["70.0%", "40.0%", "30.0%", "25.0%"], "ties"
    page.click("th:nth-child(2) button")
    assert page.text("[aria-sort=descending]") == "total"
    assert table(page)[0] == ["0.0%", "70.0%", "0", "0.0 ms", "main", "app"]
    page.click("th:nth-child(5) button")
    assert page.text("[aria-sort=ascending]") == "function"
    assert table(page)[0][4] == "deep"


def test_a_long_table_grows_on_request(show):
    profile = Profile()
    for index in range(120):
        profile.add(f"f{index}", 200 - index)
    page = show(profile)
    assert len(table(page)) == 50 and "70 more rows" in page.text("tfoot")
    page.click("tfoot button")
    assert [row[4] for row in table(page)] == [f"f{index}" for index in range(120)]


def test_says_what_it_lacks(show):
    about = show(Profile().add("alone", 10), "-t", "app").text("#about")
    assert "few-samples" in about and "Record with -g" in about and "only what -t app" in about


@pytest.mark.needs("WAITS", "SOURCE_POLL")
def test_notes_are_folded_and_warnings_are_not(show, opbox):
    opbox.run("record", "--off-cpu", "--source", "poll", "-o", "p", "--", "/bin/sleep", 0.2)
    said = {each["code"]: each["message"] for each in opbox.report("-i", "p")["findings"]}
    page = show()
    assert page.text("h1").endswith("Profile of sleep") and "waits-partial" in page.text("summary")
    shown = page.evaluate("about.innerText")
    assert said["polled"] in shown and said["waits-partial"] not in shown
    page.click("summary")
    assert said["waits-partial"] in page.evaluate("about.innerText")


def test_each_kind_of_frame_has_its_colour(show):
    page = show(known())
    spots = [(0.35, 2), (0.35, 4), (0.58, 4), (0.745, 2)]
    program, library, kernel, cut = (colour(page, *spot) for spot in spots)
    assert program[0] > program[1] > program[2]
    assert max(library) == library[1] and max(kernel) == kernel[2]
    assert cut == [255, 102, 102]


@both_widths
def test_a_zoom_leads_the_table_and_outlasts_search_and_inverting(show):
    page = show(known())
    assert colour(page, 0.9, 4) == [0, 0, 0]
    page.click("#graph", 50, 3 * ROW + 5)
    assert page.text("#status").startswith("40.0%, 400 samples, 400.0 ms: parse")
    assert colour(page, 0.9, 4) != [0, 0, 0]
    assert "zoomed to parse" in page.text("#shown")
    page.press("/", "x", "Escape")
    page.click("#inverted")
    assert {row[4] for row in table(page)} == {"main", "parse", "memcpy"}
    page.press("i", "Escape")
    assert colour(page, 0.9, 4) == [0, 0, 0] and fragment(page) == {}


def test_zooming_out_of_a_deep_stack_shows_its_root(show):
    page = show(Profile().add([f"f{level}" for level in range(120)], 900).add("other", 100))
    page.evaluate("graph.focus()")
    page.press(*["ArrowDown"] * 100, "Enter")
    assert page.evaluate("pane.scrollTop") > 1000
    page.press("Escape")
    assert page.evaluate("pane.scrollTop") == 0


def test_works_by_keyboard_alone(show):
    page = show(known())
    page.press("/", *"LIBC | parse")
    assert page.text("#matched") == "Matched: 50.0%"
    assert [row[4] for row in table(page)] == ["memcpy", "parse"]
    page.press(*["Tab"] * 4)
    if page.evaluate("document.activeElement.id") == "pane":  # Firefox stops at what can scroll
        page.press("Tab")
    page.press(*["ArrowDown"] * 3, "ArrowRight", "Enter")
    assert page.text("#status").startswith("30.0%, 300 samples, 300.0 ms: draw")
    page.press("Escape", "i", "ArrowDown")
    assert page.text("#status").startswith("50.0%, 500 samples, 500.0 ms: memcpy")
    page.press("ArrowDown")
    assert ": parse" in page.text("#status")


@both_widths
def test_a_filter_gives_the_figures_of_the_report_and_survives_history(show, opbox):
    page = show(known())
    whole = table(page)
    choose(page, "process", 1)
    assert page.text("#thread") == "All threadsapp (10)painter (12)painter (11)"
    assert_same_figures(page, opbox.report("-i", "p", "--children", "-p", "app"))
    choose(page, "thread", 3)
    assert_same_figures(page, opbox.report("-i", "p", "--children", "-t", 11))
    chosen, link = table(page), page.evaluate("location.hash")
    page.travel(-4)
    assert table(page) == whole and page.evaluate("process.value + thread.value") == ""
    page.travel(4)
    assert table(page) == chosen
    page.open(opbox.dir / "page.html", link)
    assert table(page) == chosen and page.text("#thread :checked") == "painter (11)"


@both_widths
def test_a_row_shows_its_callers_and_callees(show):
    page = show(known())
    page.click("#functions tbody tr")
    assert [(row[0], row[2]) for row in table(page, "#calls")] == [
        ("40.0%", "parse"),
        ("10.0%", "draw"),
    ]
    page.click("#calls tbody tr:nth-child(2)")
    callees = table(page, "#calls table:last-child")
    assert {row[2]: row[0] for row in callees} == {
        "sys_write": "20.0%",
        "memcpy": "10.0%",
        "draw": "10.0%",
    }


@both_widths
def test_a_drag_gives_the_figures_of_that_span(show, opbox):
    page = show(timed())
    assert page.text("#names") == "app (10)net (11)"
    page.drag("#plot", 0.1, 0.6)
    span = fragment(page)
    assert [float(span[end]) for end in ("from", "to")] == pytest.approx([0.4, 2.4], abs=0.03)
    cut = ["--since", f"+{span['from']}", "--until", f"+{span['to']}"]
    assert_same_figures(page, opbox.report("-i", "p", "--children", *cut))
    page.travel(-1)
    assert "Whole run: 8000 samples" in page.text("#shown")


def test_marks_and_bursts_choose_spans_and_it_zooms_to_single_samples(show):
    page = show(timed())
    assert "Mark at 3.000 s: level 2" in page.text("#events")
    buttons = page.evaluate("[...events.children].map(button => button.textContent)")
    page.click(f"#events button:nth-child({buttons.index('Burst at 2.000 s: sweep') + 1})")
    assert ["50.0%", "50.0%", "60", "60.0 ms", "sweep", "app"] in table(page)
    page.press(*"+" * 5)
    page.drag("#plot", 0.52, 0.77)
    assert ": 2 samples" in page.text("#shown")


def test_a_zoomed_timeline_moves_as_far_as_its_ends(show):
    page = show(timed())
    assert page.evaluate("later.hidden")
    spans = []
    for keys in "++", "]", "]]]", "[":
        page.press(*keys)
        spans.append([float(fragment(page)[end]) for end in ("left", "right")])
    assert spans == [[1.5, 2.5], [2, 3], [3, 4], [2.5, 3.5]]


def test_a_thread_that_names_itself_keeps_one_track(show):
    profile = Profile(timed_from=0).run("start", 0, 0.01, tid=11).run("main", 0, 0.1)
    page = show(profile.run("send", 0.01, 0.2, thread="net", tid=11))
    assert page.text("#names") == "net (11)app (10)"
    page.click("#names button")
    assert "200 samples" in page.text("#shown")


def test_the_least_busy_threads_share_the_last_track(show):
    profile = Profile(timed_from=0)
    for tid in range(10, 21):
        profile.run("busy", 0, 0.3, tid=tid)
    for tid in range(21, 25):
        profile.run("late", tid / 10 - 1.6, tid / 10 - 1.5, tid=tid)
    page = show(profile)
    assert page.text("#names > :last-child") == "4 other threads"
    running, last_track = [238, 153, 68], 14
    painted = [colour(page, at, last_track, "tracks") == running for at in (0.2, 0.55, 0.85, 0.95)]
    assert painted == [False, True, True, False]


@pytest.mark.needs("WAITS")
def test_a_switch_chooses_running_waiting_or_both(show, opbox, user_opbox):
    user_opbox.run("record", "--off-cpu", "-o", "p", "--", user_opbox.workload("waiter"), "mix", 1)
    opbox.copy(user_opbox.dir / "p")
    page = show()
    assert "runnable" in page.text("#states")
    waiting = {row[-2]: row[4] for row in table(page)}
    wall, off = (opbox.report("-i", "p", "-e", event)["rows"] for event in ("wall-time", "off-cpu"))
    for row in filter(lambda row: row["symbol"], wall[:3]):
        waited = sum(each["seconds"] for each in off if each["symbol"] == row["symbol"])
        share = 100 * waited / row["seconds"]
        assert float(waiting[row["symbol"]][:-1]) == pytest.approx(share, abs=0.51)
    for event in "wall-time", "cpu-clock", "off-cpu":
        assert_same_figures(page, opbox.report("-i", "p", "--children", "-e", event))
        choose(page, "mode", 1)
    page.drag("#plot", 0.3, 0.7)
    span = fragment(page)
    cut = ["--since", f"+{span['from']}", "--until", f"+{span['to']}", "-e", "off-cpu"]
    assert_same_figures(page, opbox.report("-i", "p", "--children", *cut), points=0.1)


@pytest.mark.long
@pytest.mark.needs("WAITS")
@only_chromium
def test_blame_gives_the_figures_of_the_report(show, opbox):
    """Wakers need root and tracepoints, and so a machine of its own."""
    files = {"opbox": opbox.binary, "waiter": build_workload("waiter")}
    script = "opbox record --off-cpu -o /out/p -- waiter lock 2"
    lab.boot("x86_64", script, files, icount=True, tracing=True).save("p", opbox.dir)
    page = show()
    choose(page, "mode", 3)
    assert "blame" in page.text("#widths")
    assert_same_figures(page, opbox.report("-i", "p", "--children", "--blame"))


@both_widths
def test_a_long_name_keeps_its_end_and_has_a_tooltip(show):
    compare = "ns::Less::operator< <" + "ns::Key<int>, " * 20 + "int>() const"
    page = show(Profile().add(["main", LONG_NAME], 200).add(["main", compare], 800))
    page.evaluate(
        "window.texts = [], CanvasRenderingContext2D.prototype.fillText = t => texts.push(t), 0"
    )
    page.press("i", "i")
    assert any(text.endswith("to_next") and "<" not in text for text in page.evaluate("texts"))
    assert "ns::Less::operator< () const" in page.evaluate("texts")
    assert [row[4] for row in table(page)] == [compare, LONG_NAME, "main"]
    assert page.text("tr:nth-child(2) small") == "<std::map<std::string, engine::Row<double, 4>>>"
    page.hover("#graph", page.place("#graph")["width"] * 0.9, 3 * ROW + 5)
    assert LONG_NAME in page.text("#tip")


@both_widths
def test_figures_stand_below_their_heads_and_a_long_name_breaks_no_other(show):
    page = show(Profile().add([LONG_NAME * 4], 200).add([(LIBC, "memcpy")], 12345))
    for column in range(1, 5):
        cells = f"th:nth-child({column})", f"td:nth-child({column})"
        assert len({round(page.place(cell)["right"]) for cell in cells}) == 1
    assert page.place("tbody td:last-child")["height"] < 2 * ROW


@only_chromium
def test_callers_stay_legible_in_the_dark(show, browser):
    browser.prefer("dark")
    page = show(known())
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(255, 255, 255)"
    page.click("#graph", 50, 3 * ROW + 5)
    assert min(colour(page, 0.9, 2)) > 160
    assert page.evaluate("graph.getContext('2d').getImageData(900, 39, 1, 1).data[3]") == 255
    browser.prefer("light")


@both_widths
def test_hostile_names_stay_text(show):
    profile = Profile(timed_from=0, marks={0.5: HOSTILE_NAMES[4]})
    for index, name in enumerate(HOSTILE_NAMES):
        profile.add([(name, name)], 10, process=name, pid=10 + index, at=0.1)
    page = show(profile)
    expected = {name.decode(errors="replace") for name in HOSTILE_NAMES}
    assert {row[4] for row in table(page)} == expected
    assert page.evaluate("document.querySelectorAll('img,script').length") == 2


@both_widths
def test_a_diff_leads_with_the_change_and_agrees_with_the_report(show, opbox):
    old = Profile().add("main a", 3000).add("main b", 2000).add("main c", 1000).add("main d", 1)
    new = Profile().add("main a", 3030).add("main b", 1000).add("main c", 2500).add("main d", 8)
    page = show(new, "--diff", old.write(opbox.dir / "old"))
    assert page.text("h1") == "+8.9% in cpu-clock: 6001.0 ms \u2192 6538.0 ms"
    same, slower, faster = (colour(page, fraction, 2) for fraction in (0.4, 0.7, 0.95))
    assert same == [221, 221, 221]
    assert faster[2] > faster[0] and slower[0] > slower[2]
    shown = {row[6]: row for row in table(page)}
    assert list(shown)[:2] == ["c", "b"]
    for row in opbox.report("-i", "p", "--diff", "old")["rows"]:
        change = f"{row['change_percent']:+.1f}%" if row["cost_significant"] else "noise"
        costs = [f"{row[side] / 1e6:.1f} ms" for side in ("old_value", "value")]
        assert shown[row["symbol"]][1:4] == [change, *costs]
    page.press("/", "b")
    assert page.text("#matched") == "Matched: 2000.0 ms \u2192 1000.0 ms (-50.0%)"


@only_chromium
def test_a_rebuilt_stripped_program_shows_no_change(show, opbox):
    for name, flags in ("old", "-falign-functions=16"), ("p", "-falign-functions=1024"):
        program = opbox.workload("split", flags=f"-O2 -s {flags}", cc="gcc")
        opbox.run("record", "-g", "-o", name, "--", program)
    page = show(None, "--diff", "old")
    rows = [row for row in table(page) if row[7] == "split"]
    assert len(rows) == 1 and rows[0][1] not in ("new", "gone")


def many_stacks():
    rng, profile = random.Random(1), Profile()
    for index in range(100_000):
        path = [f"level{level}_{index >> (17 - level) & 7}" for level in range(18)]
        profile.add([*path, f"leaf{rng.randrange(5000)}"], 1)
    return profile


@only_chromium
def test_100000_stacks_draw_only_what_can_be_seen(show):
    page = show(many_stacks())
    page.evaluate(
        "boxes = 0; pens = CanvasRenderingContext2D.prototype; fill = pens.fillRect;"
        "pens.fillRect = function (...place) { boxes++; fill.apply(this, place) }"
    )
    page.click("#graph", 5, ROW + 5)
    assert page.text("#status").startswith("100.0%, 100000 samples")
    assert 100 < page.evaluate("boxes") < 5000
    page.press("/", *"level17_3")
    assert page.text("#matched") == "Matched: 12.5%"
    assert len(table(page)) == 1
