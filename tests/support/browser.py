"""Headless browsers, used as people use them: Chromium by DevTools, and Firefox by Marionette."""

import base64
import itertools
import json
import os
import select
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from support.opbox import wait_until

TIMEOUT_SECONDS = 120
DESKTOP, PHONE, HEIGHT = 1200, 390, 900
# The key codes of DevTools and of WebDriver.
KEYS = {
    "Tab": (9, "\ue004"),
    "Enter": (13, "\ue006"),
    "Escape": (27, "\ue00c"),
    "ArrowRight": (39, "\ue014"),
    "ArrowDown": (40, "\ue015"),
}


class Browser:
    """A kind of browser adds `load`, `evaluate`, `press`, `point`, `resize` and `screenshot`."""

    def start(self, command, **options):
        self.process = subprocess.Popen(command, start_new_session=True, **options)

    def open(self, path, fragment=""):
        self.load("about:blank")
        self.load(path.as_uri() + fragment)
        self.evaluate("window.errors = [], onerror = text => void errors.push(text), 0")

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).textContent")

    def place(self, selector):
        return self.evaluate(
            "(item => (item.scrollIntoView({block: 'nearest'}), item.getBoundingClientRect()))"
            f"(document.querySelector({json.dumps(selector)})).toJSON()"
        )

    def click(self, selector, x=5, y=5):
        """At that distance from the element's top left corner."""
        box = self.place(selector)
        self.point((box["x"] + x, box["y"] + y), "down", "up")

    def hover(self, selector, x, y):
        box = self.place(selector)
        self.point((box["x"] + x, box["y"] + y))

    def drag(self, selector, start, end):
        """Between two fractions of the element's width."""
        box = self.place(selector)
        spots = [(box["x"] + part * box["width"], box["y"] + 30) for part in (start, end)]
        self.point(spots[0], "down", spots[1], "up")

    def travel(self, steps):
        """Back or forward in the history."""
        self.evaluate(
            "window.arrived = false, addEventListener('hashchange', () => window.arrived = true),"
            f"history.go({steps})"
        )
        wait_until(lambda: self.evaluate("window.arrived"))

    def close(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()
        self.home.cleanup()


class Chromium(Browser):
    """`events` holds what the page did since it was opened: errors, dialogs and requests."""

    FLAGS = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --remote-debugging-pipe"
    )

    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*self.FLAGS.split(), f"--user-data-dir={self.home.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium wants the pipe on descriptors 3 and 4.
        self.start(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.ids, self.unread, self.events, self.session = itertools.count(1), b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT_SECONDS)[0], "timed out"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **params):
        request = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != request["id"]:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def load(self, url):
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def prefer(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])

    def resize(self, width):
        screen = {"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **screen)

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def press(self, *keys):
        for key in keys:
            more = {"windowsVirtualKeyCode": KEYS[key][0]} if key in KEYS else {"text": key}
            for kind in ("keyDown", "keyUp"):
                self.call("Input.dispatchKeyEvent", type=kind, key=key, **more)

    def point(self, *steps):
        """A step is a place to move to, "down" or "up"."""
        held = False
        for step in steps:
            kind = {"down": "mousePressed", "up": "mouseReleased"}.get(step, "mouseMoved")
            if kind == "mouseMoved":
                x, y = step
            held |= step == "down"
            button = {"button": "left", "clickCount": 1} if held else {}
            self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **button)

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


class Firefox(Browser):
    PREFERENCES = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "toolkit.legacyUserProfileCustomizations.stylesheets": True,
    }

    def __init__(self):
        self.home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        home = Path(self.home.name)
        lines = (f"user_pref({json.dumps(each)[1:-1]});\n" for each in self.PREFERENCES.items())
        (home / "user.js").write_text("".join(lines))
        # Its toolbar would keep the window wider than a phone.
        (home / "chrome").mkdir()
        style = ":root { min-width: 0 !important } #navigator-toolbox { display: none }"
        (home / "chrome/userChrome.css").write_text(style)
        self.start(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", home],
            env=os.environ | {"HOME": str(home)},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        announced = home / "MarionetteActivePort"
        port = wait_until(lambda: announced.exists() and announced.read_text(), TIMEOUT_SECONDS)
        self.line = socket.create_connection(("127.0.0.1", int(port)), TIMEOUT_SECONDS)
        self.replies, self.ids = self.line.makefile("rb"), itertools.count(1)
        self.receive()
        self.call("NewSession")

    def receive(self):
        length = b""
        while (byte := self.replies.read(1)) != b":":
            assert byte, "Firefox has ended"
            length += byte
        return json.loads(self.replies.read(int(length)))

    def call(self, command, **params):
        request = json.dumps([0, next(self.ids), f"WebDriver:{command}", params]).encode()
        self.line.sendall(b"%d:%s" % (len(request), request))
        _, _, error, result = self.receive()
        assert not error, error
        return result

    def load(self, url):
        self.call("Navigate", url=url)

    def resize(self, width):
        self.call("SetWindowRect", width=width, height=HEIGHT)

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return ({expression})", args=[])["value"]

    def perform(self, kind, actions):
        self.call("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    def press(self, *keys):
        values = [KEYS[key][1] if key in KEYS else key for key in keys]
        strokes = itertools.product(values, ("keyDown", "keyUp"))
        self.perform("key", [{"type": kind, "value": value} for value, kind in strokes])

    def point(self, *steps):
        self.perform(
            "pointer",
            [
                {"type": f"pointer{step.title()}", "button": 0}
                if isinstance(step, str)
                else {"type": "pointerMove", "x": round(step[0]), "y": round(step[1])}
                for step in steps
            ],
        )
