"""The page in Chromium, with 500 rows and 50 changes a second. PAGE_SECONDS says for how long."""

import os
import random
import time

from standup_client.api.board import Board
from tests.bench.measure import percentile, scratch_machine
from tests.bench.stream import fill
from tests.support.browser import chromium
from tests.support.server import Server
from tests.support.tools import program

SECONDS = int(os.environ.get("PAGE_SECONDS", "300"))
# Each step names the moment at which it was sent.
OBSERVE = """() => {
  window.delays = []; window.longTasks = [];
  new PerformanceObserver((list) => longTasks.push(...list.getEntries().map((e) => e.duration))).observe({ type: "longtask" });
  new MutationObserver((changes) => {
    for (const { target } of changes) {
      if (target.matches("[data-kind^=repo] [data-step]") && target.textContent) delays.push(Date.now() - Number(target.textContent));
    }
  }).observe(document.body, { childList: true, subtree: true });
}"""


def run(report):
    with scratch_machine() as machine, chromium(program("chromium", "google-chrome")) as browser:
        user = Server(machine).user()
        fill(user, 500)
        page = browser.new_page()
        page.goto(user.sign_in_link())
        page.locator(".row").nth(499).wait_for(state="attached")
        time.sleep(1)
        page.evaluate(OBSERVE)
        devtools, delays, heaps = page.context.new_cdp_session(page), [], []
        with Board(user.url, user.token) as board:
            for _ in range(5):
                _change(board, SECONDS / 5)
                delays += page.evaluate("delays.splice(0)")
                long_tasks = page.evaluate("longTasks")
                devtools.send("HeapProfiler.collectGarbage")
                heaps.append(devtools.send("Runtime.getHeapUsage")["usedSize"] / 2**20)
    beside = f"median {percentile(delays, 50):.0f} ms, of {len(delays)}"
    report.figure(
        "a write to its change in the DOM, p95", percentile(delays, 95), "ms", 50, beside=beside
    )
    beside = f"the longest {max(long_tasks):.0f} ms" if long_tasks else ""
    report.figure("tasks of over 50 ms after load", len(long_tasks), "", 0, beside=beside)
    beside = ", ".join(f"{heap:.1f}" for heap in heaps) + " MB"
    report.figure(
        f"the heap after {SECONDS} s, against after a fifth of that",
        heaps[-1] / heaps[0],
        "×",
        1.1,
        beside=beside,
    )


def _change(board, seconds):
    began = time.monotonic()
    for number in range(int(seconds * 50)):
        time.sleep(max(began + number / 50 - time.monotonic(), 0))
        state = random.choices(["working", "your_turn", "needs_you"], [80, 18, 2])[0]
        change = {"state": state, "current_step": f"{time.time() * 1000:.0f}"}
        board.call("POST", "/sessions", {"session_id": f"s{random.randrange(500)}", **change})
