"""The Firefox Profiler and speedscope, installed from npm on first use."""

import base64
import contextlib
import json
import os
import tempfile
from functools import cache

from support.browser import Chromium
from support.builds import BUILD, check_run, locked
from support.conda import conda_programs
from support.opbox import wait_until

HOME = BUILD / "readers"
PACKAGES = ["@firefox-devtools/profiler-cli@0.10.0", "speedscope@1.25.0"]
# speedscope's own way to save a profile hands its JSON to the browser as a blob.
SAVE = """
URL.createObjectURL = blob => (blob.text().then(text => window.saved = text), "#");
window.dispatchEvent(new KeyboardEvent("keydown", {key: "s", ctrlKey: true}));
window.saved
"""


@cache
def environment():
    env = os.environ | {"PATH": f"{conda_programs('nodejs=24')}:{os.environ['PATH']}"}
    with locked(HOME):
        if not (HOME / "node_modules/speedscope").exists():
            check_run(["npm", "install", "--ignore-scripts", "--prefix", HOME, *PACKAGES], env=env)
    return env


@contextlib.contextmanager
def firefox_profiler(path):
    """Gives a function that asks the profiler about that file.

    It gives its daemon only half a second to start, so run it alone.
    """
    with tempfile.TemporaryDirectory() as home:
        env = environment() | {"HOME": home, "PROFILER_CLI_NO_SYMBOLICATE": "1"}
        command = [HOME / "node_modules/.bin/profiler-cli"]
        try:
            check_run([*command, "load", path], env=env)
            yield lambda *words: json.loads(check_run([*command, *words, "--json"], env=env))
        finally:
            check_run([*command, "stop", "--all"], env=env)


def speedscope(path):
    """What speedscope makes of that file, in its own format."""
    environment()
    with contextlib.closing(Chromium()) as browser:
        browser.open(HOME / "node_modules/speedscope/dist/release/index.html")
        loader = path.with_name("loader.js")
        content = base64.b64encode(path.read_bytes()).decode()
        loader.write_text(f"speedscope.loadFileFromBase64('{path.name}', '{content}')")
        browser.evaluate(f"location.hash = 'localProfilePath={loader}'; location.reload()")
        wait_until(lambda: browser.receive() and len(browser.seen("Page.loadEventFired")) > 1)
        return json.loads(wait_until(lambda: browser.evaluate(SAVE)))
