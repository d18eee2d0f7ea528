"""Headless Chromium, driven over its DevTools pipe."""

import json
import os
import select
import subprocess
import time
from contextlib import contextmanager

PLAIN_HOST = "reports.test"  # leads to loopback, but the browser does not take it for secure
FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe",
    f"--host-resolver-rules=MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND",
    "--disable-dev-shm-usage", "--no-proxy-server",
]  # fmt: skip
PATIENCE_SECONDS = 120


class Tab:
    def __init__(self, process):
        self._process, self._unread, self._session = process, b"", {}
        self.events = []
        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self._session = self.send("Target.attachToTarget", targetId=target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.send(f"{domain}.enable")

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(message).encode() + b"\0")
        while "id" not in (reply := self._read()):
            self.events.append(reply)
        assert "error" not in reply, reply
        return reply["result"]

    def _read(self):
        while b"\0" not in self._unread:
            pipe = self._process.stdout
            assert select.select([pipe], [], [], PATIENCE_SECONDS)[0], "Chromium is silent"
            chunk = pipe.read(2**20)
            assert chunk, "Chromium has ended"
            self._unread += chunk
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)

    def open(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        self.wait_for(f"location.href == {json.dumps(url)} && document.readyState == 'complete'")

    def resize(self, width, height=700):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **size)
        self.value("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def click(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).click()")

    def type(self, selector, text):
        self.value(f"document.querySelector({json.dumps(selector)}).select()")
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")
        self.send("Input.insertText", text=text)

    def value(self, script):
        how = {"returnByValue": True, "awaitPromise": True, "userGesture": True}
        reply = self.send("Runtime.evaluate", expression=script, **how)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def wait_for(self, script):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not self.value(script):
            assert time.monotonic() < deadline, f"never true: {script}"
            time.sleep(0.02)

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]


@contextmanager
def chromium_tab(program, profile):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    arguments = [program, *FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] * as_root)]
    # Chromium reads commands from descriptor 3 and answers on 4.
    shell = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *arguments]
    with subprocess.Popen(shell, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        try:
            yield Tab(run)
        finally:
            run.terminate()
