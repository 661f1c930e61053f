"""The rows about how quick the page is in Chromium, with a full timeline."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import Any

from tables import Row, amount

MOST_SECONDS_TO_OPEN = 1
MOST_SECONDS_A_DRAG = 0.1
FULL_BYTES = 1 << 20
TIMES_CHUNK = 9
# A recording that overflows its timeline keeps only three quarters, so these have room to spare.
RECORD = "record -e cpu-clock:u -g -F 20000 --timeline 4M --session-dir session -o profile"
MAKE = f"make -s -f {Path(__file__).resolve().parent}/programs/objects.mk"
# Few stacks, and very many. Each command is repeated until the timeline is full.
WORKLOADS = {"1,024 call paths": "ulimit -t 1; paths-fp", "gcc": MAKE}
DRAGS = ((0.02, 0.98), (0.1, 0.6), (0.5, 0.55))
# Ends when the browser has laid out and painted what changed.
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def timeline_bytes(profile: Path) -> int:
    data, at, total = profile.read_bytes(), len(b"\x89opbox\n\x01\xfe"), 0
    while at < len(data):
        length = 8 + int.from_bytes(data[at + 1 : at + 4], "little")
        total += length * (data[at] == TIMES_CHUNK)
        at += length
    return total


def make_page(programs: Path, work: Path, command: str) -> Path:
    env = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    (work / "wanted").touch()
    repeated = f"while [ -e wanted ]; do ({command}); done"
    record = ["opbox", *RECORD.split(), "--", "sh", "-c", repeated]
    with subprocess.Popen(record, cwd=work, env=env, stderr=subprocess.DEVNULL) as recorder:
        try:
            while not (work / "profile").exists() or timeline_bytes(work / "profile") < FULL_BYTES:
                if recorder.poll() is not None:
                    sys.exit(f"bench: the recording of '{command}' ended early")
                time.sleep(0.5)
        finally:
            (work / "wanted").unlink()
    report = ["opbox", "report", "-i", "profile", "-o", "page.html"]
    subprocess.run(report, cwd=work, env=env, capture_output=True, check=True)
    return work / "page.html"


def timed_samples(page: Path) -> int:
    text = page.read_text().rpartition('type="application/json">')[2]
    return len(json.loads(text.removesuffix("</script>\n"))["moments"]) // 3


def start_chromium() -> Any:
    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    from support.browser import DESKTOP, Chromium  # type: ignore[import]

    browser = Chromium()
    browser.resize(DESKTOP)
    browser.call("Performance.enable", timeDomain="threadTicks")
    return browser


def cpu_seconds(browser: Any) -> float:
    """Of the page's thread so far: script, and also parsing, layout and painting."""
    browser.call("Runtime.evaluate", expression=NEXT_FRAME, awaitPromise=True)
    metrics = browser.call("Performance.getMetrics")["metrics"]
    return next(float(each["value"]) for each in metrics if each["name"] == "TaskDuration")


def time_drag(browser: Any, start: float, end: float) -> float:
    """The answer to one move of the pointer; a drag gets one for each move, and one at its end."""
    box = browser.place("#plot")
    first, last = ((box["x"] + part * box["width"], box["y"] + 30) for part in (start, end))
    before = browser.text("#shown")
    browser.point(first, "down")
    held = {"type": "mouseMoved", "x": last[0], "y": last[1], "button": "left"}
    began = cpu_seconds(browser)
    browser.call("Input.dispatchMouseEvent", **held)
    seconds = cpu_seconds(browser) - began
    if browser.text("#shown") == before:
        sys.exit("bench: the page did not answer a drag")
    browser.call("Input.dispatchMouseEvent", **held | {"type": "mouseReleased"})
    return seconds


def time_row(title: str, seconds: list[float], limit: float) -> Row:
    typical, most = (amount(value, "cpu") for value in (median(seconds), max(seconds)))
    return (title, f"{typical}; at most {most}", amount(limit, "cpu")), median(seconds) <= limit


def page_rows(page: Path, name: str, rounds: int) -> list[Row]:
    opening: list[float] = []
    dragging: list[float] = []
    for _ in range(rounds):
        with closing(start_chromium()) as browser:
            browser.load(page.as_uri())
            opening.append(cpu_seconds(browser))
            dragging += [time_drag(browser, *span) for span in DRAGS]
    title = f"page of {timed_samples(page):,} timed samples, {name}: CPU time to"
    return [
        time_row(f"{title} open", opening, MOST_SECONDS_TO_OPEN),
        time_row(f"{title} answer a drag", dragging, MOST_SECONDS_A_DRAG),
    ]


def rows(programs: Path, rounds: int) -> list[Row]:
    found: list[Row] = []
    for name, command in WORKLOADS.items():
        with tempfile.TemporaryDirectory(prefix="opbox-bench-") as work:
            found += page_rows(make_page(programs, Path(work), command), name, rounds)
    return found
