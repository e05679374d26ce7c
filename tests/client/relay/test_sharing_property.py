"""A marker in every text that an agent produces, while the level and the board change at random."""

import itertools
import json
import random
import re
import sqlite3
from contextlib import ExitStack, closing

import pytest

from standup_client.agents import AGENTS
from standup_client.wiring.launcher import hook_command
from tests.support.server import Server
from tests.support.stand_ins import Proxy
from tests.support.tools import ROOT
from tests.support.transcripts import writer_for
from tests.support.waiting import eventually

LEVELS = ["facts", "summary", "full"]
# The keys whose values are ids, names of tools or files, and choices from a list.
STRUCTURE = re.compile(
    r"(.*_)?(id|path|name|type)|.*(Id|Name|Path)|cwd|source|status|error|timestamp|reason|event"
)
# The level from which a text may leave: its first line, and the rest. Any other never may.
SHARED_FROM = {
    "prompt": ("summary", "full"),
    "session_title": ("summary", None),
    "description": ("summary", None),
    "order": ("full", "full"),
    "last_assistant_message": ("full", "full"),
    "prompt_response": ("full", "full"),
}
MARKER = re.compile(r"§(\w+)\.([01])\.(\d+)")


def allowed(key, line, level):
    lowest = SHARED_FROM.get(key, (None, None))[int(line)]
    return lowest is not None and LEVELS.index(level) >= LEVELS.index(lowest)


class Scene:
    def __init__(self, machine, machines, stack, seed):
        self.machine, self.random, self.serials = machine, random.Random(seed), itertools.count()
        self.repo = machine.repo()
        self.boards = []
        for name in ("first", "second"):
            server = Server(machines(name), STANDUP_TEAM="1")
            self.boards.append((server, stack.enter_context(Proxy(server.port))))
        self.recordings = sorted((ROOT / "tests/recordings/hooks").glob("*.jsonl"))
        self.writer = writer_for(machine, "reader", self.repo)
        self.reader = machine.agent("reader", self.repo)

    def configure(self, level, board):
        self.server, proxy = self.boards[board]
        login = f"STANDUP_URL={proxy.url}\nSTANDUP_TOKEN={self.server.user().token}\n"
        draft = self.machine.write(".config/standup/draft", f"{login}STANDUP_SHARE={level}\n")
        draft.replace(draft.with_name("env"))

    def text(self, key):
        serial = next(self.serials)
        return f"Some words §{key}.0.{serial}\nand more §{key}.1.{serial}"

    def marked(self, value, key="", is_in_tool=False):
        if isinstance(value, list):
            return [self.marked(each, key, is_in_tool) for each in value]
        if isinstance(value, dict):
            # Only a delegation's description is a label. A command's is part of the command.
            is_in_tool = is_in_tool or (key.startswith("tool") and "prompt" not in value)
            return {name: self.marked(each, name, is_in_tool) for name, each in value.items()}
        if not isinstance(value, str) or STRUCTURE.fullmatch(key):
            return value
        return self.text("tool" if is_in_tool else re.sub(r"\W", "", key))

    def play_some_hooks(self):
        path = self.random.choice(self.recordings)
        agent = next((name for name in AGENTS if path.stem.startswith(name)), "claude")
        records = [json.loads(line)["payload"] for line in path.read_text().splitlines()]
        start = self.random.randrange(len(records))
        session = {"cwd": str(self.repo), "session_id": f"s{next(self.serials)}"}
        for payload in records[1:2] + records[start : start + 5]:
            payload = {**self.marked(payload), **session, "transcript_path": ""}
            self.machine.run("sh", "-c", hook_command(agent, False), input=json.dumps(payload))

    def write_a_turn(self):
        """Returns the serial of its prompt."""
        writer, prompt = self.writer, self.text("prompt")
        self.reader.hook("UserPromptSubmit", prompt=prompt, transcript_path=str(writer.path))
        writer.prompt(prompt)
        writer.title(self.text("session_title"))
        writer.append(writer.reply_line({"type": "thinking", "thinking": self.text("thought")}))
        writer.tool("Bash", self.text("output"), command=self.text("command"))
        writer.tool("Write", file_path="a.py", content=self.text("source"))
        label = self.text("description")
        order = writer.call("Agent", description=label, prompt=self.text("order"))
        writer.subagent(f"a{next(self.serials)}", order, label).say(self.text("order"))
        writer.say(self.text("last_assistant_message"))
        self.last_path = f"done-{next(self.serials)}.py"
        writer.tool("Read", file_path=self.last_path)
        return MARKER.search(prompt)[3]

    def stored(self):
        path = self.server.machine.home / ".local/share/standup/standup.db"
        tables = ("sessions", "timelines", "timeline_events", "timeline_agents")
        with closing(sqlite3.connect(path)) as database:
            rows = [row for name in tables for row in database.execute(f"SELECT * FROM {name}")]
        return " ".join(cell.decode() for row in rows for cell in row if isinstance(cell, bytes))

    def take_wire(self):
        sent = b"".join(bytes(proxy.sent) for _, proxy in self.boards)
        for _, proxy in self.boards:
            proxy.sent.clear()
        return MARKER.findall(sent.decode(errors="replace"))


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_only_what_the_level_allows_reaches_the_wire_the_database_and_a_teammate(
    machine, machines, seed
):
    with ExitStack() as stack:
        scene = Scene(machine, machines, stack, seed)
        level, board = "facts", 0
        # By board: the highest level at which it has heard anything that was not taken back.
        highest = ["facts", "facts"]
        for _ in range(7):
            before, first_serial = level, next(scene.serials)
            level = scene.random.choice([each for each in LEVELS if each != before])
            board = scene.random.choice([board, board, 1 - board])
            is_lower = LEVELS.index(level) < LEVELS.index(before)
            highest[board] = level if is_lower else max(level, highest[board], key=LEVELS.index)
            scene.configure(level, board)
            scene.play_some_hooks()
            serial = scene.write_a_turn()
            eventually(lambda: scene.last_path in scene.stored())

            sent = scene.take_wire()
            assert [
                (key, line, number)
                for key, line, number in sent
                # What was on its way as the level changed was sent at the level before.
                if not allowed(key, line, level)
                and not (int(number) < first_serial and allowed(key, line, before))
            ] == []
            for line in "01":
                assert (("prompt", line, serial) in sent) == allowed("prompt", line, level)

            def beyond_the_level(limit=highest[board]):
                return {
                    mark for mark in MARKER.findall(scene.stored()) if not allowed(*mark[:2], limit)
                }

            eventually(lambda: not beyond_the_level(), explain=beyond_the_level)
            teammate = scene.server.user("grace")
            seen = (
                teammate.request("GET", "/snapshot").text
                + teammate.request("GET", "/timelines").text
            )
            assert {key for key, _, _ in MARKER.findall(seen)} <= {"description"}
