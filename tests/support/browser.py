"""The system's Chromium."""

import contextlib
import os
import tempfile

from playwright.sync_api import expect, sync_playwright

from tests.support.tools import npm_tool

# `board.test` is a plain-http address that is not localhost, and so not a secure context.
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    "--host-resolver-rules=MAP board.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium(executable):
    expect.set_options(timeout=15_000)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, sync_playwright() as play:
        env = {"HOME": home, "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        with play.chromium.launch(executable_path=executable, args=FLAGS, env=env) as browser:
            yield browser


def serious_violations(page):
    page.evaluate(npm_tool("axe-core/axe.min.js").read_text())
    return [
        (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
        for violation in page.evaluate("axe.run()")["violations"]
        if violation["impact"] in ("serious", "critical")
    ]
