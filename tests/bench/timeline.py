"""Reading transcripts, first and live, and showing them."""

import json
import statistics
import subprocess
import time
from functools import partial

from standup_client.agents.claude.records import ClaudeReader
from standup_client.api.board import Board
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript
from tests.bench.measure import against_python, memory_mb, percentile, scratch_machine, timed
from tests.support.browser import chromium
from tests.support.server import Server
from tests.support.tools import STANDUP, program
from tests.support.transcripts import encoded, timeline_of, tokens_of, writer_for
from tests.support.waiting import eventually

SOURCE = 'def handle(request):\n    return reply(request, "ok")  # a line of source\n'
# Of tool output, in lines: mostly short, and now and then a whole file.
OUTPUTS = [1, 2, 4, 8, 12, 25, 50, 120, 1, 3]
LAST_PROMPT = "One more line"


def run(report):
    with scratch_machine() as machine:
        user = Server(machine).user()
        machine.log_in(user.url, user.token)
        repo = machine.repo()
        for megabytes in (60, 600):
            bare = writer_for(machine, "bare", repo)
            _fill(bare, megabytes, bookkeeping=False)
            _first_read(report, f"{megabytes} MB of conversation alone", bare)
            bare.path.unlink()

            main = writer_for(machine, f"s{megabytes}", repo)
            messages = _fill(main, megabytes, bookkeeping=True)
            baseline = _first_read(report, f"{megabytes} MB", main)
            _in_relay(report, f"{megabytes} MB", machine, user, main, messages, baseline)
            _on_page(report, f"{megabytes} MB", user, main)
            replay = timed(partial(machine.standup, "replay", main.path))
            beside = f"{replay:.2f} s"
            report.figure(f"standup replay, {megabytes} MB", baseline / replay, "×", beside=beside)
            machine.standup("relay", "stop")
            main.path.unlink()
        log = partial(subprocess.run, [STANDUP, "log", "s600"], env=machine.env, check=True)
        quietly = partial(log, stdout=subprocess.DEVNULL)
        against_python(report, "standup log, 5,000 events", machine, quietly, rounds=10)


def _fill(writer, megabytes, bookkeeping):
    """With a 6 MB line and a damaged one. Returns how many messages it holds."""
    writer.tool("Read", output="x" * 6_000_000)
    writer.append(b'{"type":"user","message":{"content":"cut sh\n')
    messages = 1
    while writer.path.stat().st_size < megabytes * 1e6:
        lines = [writer.user_line(f"Look into case {messages}, and mend it")]
        for number, length in enumerate(OUTPUTS):
            lines += _step(writer, f"{messages + number}", SOURCE * length, bookkeeping)
        lines.append(writer.reply_line({"type": "text", "text": "Mended. " * 60}, "end_turn"))
        writer.append(b"".join(lines))
        messages += len(OUTPUTS) + 1
    return messages


def _step(writer, name, output, bookkeeping):
    """Current releases write more about each request than of the conversation."""
    arguments = {"file_path": f"{writer.cwd}/src/{name[-2:]}.py"}
    thought = {"type": "thinking", "thinking": "The next file may explain it. " * 8}
    call = {"type": "tool_use", "id": f"toolu_{name}", "name": "Read", "input": arguments}
    result = {"tool_use_id": call["id"], "type": "tool_result", "content": output}
    lines = [writer.reply_line(block, message_id=f"msg_{name}") for block in (thought, call)]
    lines.append(writer.user_line([result], toolUseResult={"file": {"content": output}}))
    if bookkeeping:
        lines.append(encoded({"type": "api-request", "messages": [name * 8] * 12}))
        lines.append(encoded({"type": "api-request-blob", "message": {"content": [result]}}))
        lines.append(encoded({"type": "last-prompt", "lastPrompt": "Look into it"}))
        lines.append(writer.line({"attachment": {"type": "reminder"}, "type": "attachment"}))
    return lines


def _first_read(report, what, writer):
    def bare_loop():
        with writer.path.open("rb") as file:
            for line in file:
                try:
                    json.loads(line)
                except ValueError:
                    continue

    def read():
        redactor = Redactor(str(writer.cwd), keeps_messages=False)
        transcript = Transcript(ClaudeReader(str(writer.path.parent), str(writer.path), redactor))
        while transcript.unread:
            transcript.dig()
        assert (len(transcript.take()), transcript.damaged) == (5000, 1)
        transcripts[:] = [transcript]

    def follow():
        writer.prompt(LAST_PROMPT)
        return timed(transcripts[0].poll)

    transcripts = []
    pairs = [(_cpu_time(bare_loop), _cpu_time(read)) for _ in range(3)]
    baseline, own = map(min, zip(*pairs, strict=True))
    beside = f"{own:.2f} s of CPU against {baseline:.2f} s for json.loads"
    report.figure(f"rate of a first read, {what}", baseline / own, "×", at_least=1, beside=beside)
    cost = statistics.median(follow() for _ in range(50))
    report.figure(f"reading an appended line, {what}", cost * 1000, "ms")
    return baseline


def _cpu_time(action):
    began = time.process_time()
    action()
    return time.process_time() - began


def _in_relay(report, what, machine, user, main, messages, baseline):
    def found(session_id):
        agent = machine.agent(session_id, main.cwd)
        began = time.perf_counter()
        agent.hook("SessionStart", transcript_path=str(main.path))
        return agent, began

    def is_read(session_id):
        rows = board.call("GET", "/sessions")["sessions"]
        return (session_id, tokens_of(messages)) in [(r["session_id"], r["tokens"]) for r in rows]

    def is_shown():
        timelines = board.call("GET", "/timelines")["timelines"]
        return main.session_id in [timeline["session_id"] for timeline in timelines]

    board = Board(user.url, user.token)
    other = machine.agent("other", main.cwd)
    hook = partial(timed, other.prompt)
    idle = [hook() for _ in range(40)]

    # Once with hooks beside it, and once left alone to be timed.
    agent, busy = found("first")[0], []
    while not (len(busy) % 5 == 4 and is_read("first")):
        busy.append(hook())
    for percent in (50, 95):
        during, usual = percentile(busy, percent), percentile(idle, percent)
        beside = f"{during * 1000:.0f} ms against {usual * 1000:.0f} ms, {len(busy)} hooks"
        report.figure(
            f"p{percent} hook during that read, {what}", during / usual, "×", beside=beside
        )
    agent.hook("SessionEnd")
    user.expect_gone("first")
    machine.standup("relay", "stop")
    other.prompt()

    _, began = found(main.session_id)
    eventually(is_shown)
    report.figure(f"first events on the board, {what}", time.perf_counter() - began, "s", at_most=1)
    while not is_read(main.session_id):
        time.sleep(0.05)
    took = time.perf_counter() - began
    report.figure(f"rate from hook to tokens, {what}", baseline / took, "×", beside=f"{took:.2f} s")
    eventually(lambda: len(timeline_of(user, main.session_id)["events"]) == 5000)
    board.close()
    [relay] = machine.relays()
    report.figure(f"relay's peak memory, {what}", memory_mb(relay, "VmHWM"), "MB", at_most=100)


def _on_page(report, what, user, main):
    with chromium(program("chromium", "chromium-browser", "google-chrome")) as browser:
        page = browser.new_page()
        page.goto(user.sign_in_link())
        page.get_by_role("link", name="Timelines").wait_for()

        def shown(text):
            last = "document.querySelector('.events li:last-child')?.textContent ?? ''"
            page.wait_for_function(f"text => ({last}).includes(text)", arg=text)

        def appended(text):
            time.sleep(0.1 + hash(text) % 25 / 100)
            main.prompt(text)
            return timed(partial(shown, text))

        page.goto(f"{user.url}/?view=timeline&session={main.session_id}", wait_until="commit")
        report.figure(f"opening 5,000 events, {what}", timed(partial(shown, LAST_PROMPT)), "s")
        delays = [appended(f"Line {number}.") for number in range(15)]
        beside = f"median {statistics.median(delays):.2f} s"
        report.figure(f"slowest line to the page, {what}", max(delays), "s", 1, beside=beside)
