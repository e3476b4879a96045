"""Just enough of the DevTools protocol to use a page in headless Chromium."""

import json
import os
import select
import subprocess
from pathlib import Path

PATIENCE_S = 120
FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--window-size=1280,900",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Browser:
    """A context manager with one tab. `events` has all that the tab has announced."""

    def __init__(self, profile: Path):
        self.events = []
        self._received = b""
        self._calls = 0
        self._session = {}
        flags = [*FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3, and answers on 4.
        self._process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def __enter__(self):
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *_):
        self._process.stdin.close()
        try:
            self._process.wait(PATIENCE_S)
        finally:
            self._process.kill()

    def call(self, method: str, **parameters) -> dict:
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        reply = self._wait_for(lambda message: message.get("id") == self._calls)
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, file: Path):
        self.call("Page.navigate", url=file.as_uri())
        self.value(
            "new Promise(done => document.readyState == 'complete' ? done() : onload = done)"
        )

    def value(self, script: str):
        reply = self.call(
            "Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def visible_text(self) -> str:
        return self.value("document.body.innerText")

    def click_link(self, text: str):
        """With the mouse, on the first visible link that has `text`."""
        x, y = self.value(f"""(() => {{
            const link = [...document.links].find(
                link => link.checkVisibility() && link.innerText.includes({json.dumps(text)}));
            link.scrollIntoView({{block: 'center'}});
            window.arrival = new Promise(done => onhashchange = () => done());
            const box = link.getClientRects()[0];
            return [box.x + box.width / 2, box.y + box.height / 2];
        }})()""")
        for action in ("mousePressed", "mouseReleased"):
            self.call(
                "Input.dispatchMouseEvent", type=action, x=x, y=y, button="left", clickCount=1
            )
        self.value("window.arrival")

    def _wait_for(self, is_wanted) -> dict:
        while True:
            while b"\0" not in self._received:
                ready, _, _ = select.select([self._process.stdout], [], [], PATIENCE_S)
                more = self._process.stdout.read(1 << 16) if ready else b""
                assert more, "Chromium has ended, or does not answer"
                self._received += more
            text, self._received = self._received.split(b"\0", 1)
            message = json.loads(text)
            if is_wanted(message):
                return message
            self.events.append(message)
