"""Gemini's records, as entries. A message is written again, whole, each time that it changes."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable, Iterator

from standup_client.agents.gemini import chats
from standup_client.base.errors import Failure
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line
from standup_client.transcripts.entries import (
    EDIT,
    MAIN,
    READ,
    RUN,
    SEARCH,
    Agent,
    Entry,
    as_id,
    of_kind,
)
from standup_client.transcripts.lines import BLOCK, open_within
from standup_client.transcripts.reader import Block, Opening, Reader, timestamp
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.tokens import named

ACTIONS = {
    "read_file": READ,
    "run_shell_command": RUN,
    **dict.fromkeys(("write_file", "replace"), EDIT),
    **dict.fromkeys(("grep_search", "glob", "google_web_search"), SEARCH),
}
# Copies of history are written within this many seconds of each other.
COPIED_WITHIN = 0.1

_ENDED = ("success", "error", "cancelled")
# What Gemini itself says in the user's name. One of these holds a command line and its output.
_HARNESS = re.compile(r"<session_context>|I ran the following shell command:|System: ")
_EXIT_CODE = re.compile(r"^Exit Code: -?[1-9]\d*$", re.MULTILINE)


class GeminiReader(Reader):
    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        super().__init__(folder, path, redactor)
        with open_within(folder, path) as file:
            header = Fields.parse(file.read(BLOCK).partition(b"\n")[0])
        # A session made from another's file has that one's messages, with their earlier times.
        self._started_at = timestamp(header.text("startTime"))
        self._subagent_folder = os.path.join(
            os.path.dirname(path), os.path.basename(header.text("sessionId")) or "-"
        )
        self._listed: set[str] = set()
        self._described: list[Agent] = []
        self._told: set[int] = set()

    @classmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        header = Fields.parse(next(iter(lines), b""))
        if not (header.text("sessionId") and header.text("projectHash")):
            return None
        if header.text("kind") == "subagent":
            parent = os.path.basename(os.path.dirname(path))
            raise Failure(f"{path} is a subagent's; replay the file of {parent}")
        return Opening(header.text("sessionId"), _project_of(path))

    def new_subagent_files(self) -> dict[str, str]:
        try:
            names = set(os.listdir(self._subagent_folder)) - self._listed
        except OSError:
            return {}
        self._listed |= names
        return {
            as_id(name.removesuffix(".jsonl")): os.path.join(self._subagent_folder, name)
            for name in sorted(names)
            if name.endswith(".jsonl")
        }

    def new_subagents(self) -> list[Agent]:
        described, self._described = self._described, []
        return described

    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        title = ""
        latest: dict[str, Fields] = {}
        for line in lines:
            if only_totals and b'"tokens":{' not in line and b'"summary":' not in line:
                continue
            record = Fields.parse(line)
            self.damaged += bool(not record and line.strip())
            # A subagent's summary is its result.
            if agent == MAIN:
                title = record.child("$set").text("summary") or title
            if record.text("id") and 0 < _time_of(record) < 1e11:
                latest[record.text("id")] = record

        messages = list(latest.values())
        entries: list[Entry] = []
        for message, following in zip(messages, [*messages[1:], Fields(None)]):
            stub = Entry(as_id(message.text("id")), "", _time_of(message), agent)
            if not only_totals:
                entries += filter(self._is_new, self._entries(stub, message, following))
            entries += self._usage(stub, message.child("tokens"))
        return Block([] if only_totals else entries, generated_title=title)

    def _is_new(self, entry: Entry) -> bool:
        is_new = hash(entry.id) not in self._told
        self._told.add(hash(entry.id))
        return is_new

    def _usage(self, stub: Entry, tokens: Fields) -> Iterator[Entry]:
        cached = tokens.number("cached")
        uncached = max(tokens.number("input") - cached, 0) + tokens.number("tool")
        counts = (uncached, tokens.number("output") + tokens.number("thoughts"), cached, 0)
        if stub.at < self._started_at:
            return
        if spent := self.counter.count(stub.agent, stub.id, counts):
            yield of_kind(stub, "usage")._replace(tokens=named(spent))

    def _entries(self, stub: Entry, message: Fields, following: Fields) -> Iterator[Entry]:
        if ending := chats.ending_in(message):
            yield of_kind(stub, "finish")._replace(problem=ending.problem, ok=False)
        elif message.text("type") == "gemini" and not _is_copied_reply(message):
            yield from self._reply(stub, message)
        elif message.text("type") == "user" and stub.agent == MAIN:
            text = _typed(message)
            is_copy = _is_copied_reply(following) and _time_of(following) - stub.at < COPIED_WITHIN
            if is_copy and "<state_snapshot>" in text:
                yield of_kind(stub, "compact")
            elif text and not is_copy:
                yield self.redactor.prompt(f"user:{stub.id}", stub.at, text)

    def _reply(self, stub: Entry, message: Fields) -> Iterator[Entry]:
        text = "".join(_parts(message, "content")).strip()
        calls = message.children("toolCalls")
        if text:
            words = len(text.split())
            yield of_kind(stub, "say")._replace(text=self.redactor.message(text), words=words)
        for call in calls:
            yield from self._call(stub._replace(id=as_id(call.text("id") or stub.id)), call)
        finish = of_kind(stub, "finish")._replace(ok=True)
        if calls:
            # Its first version has no calls yet, and may be read after this one.
            self._told.add(hash(finish.id))
        elif text:
            yield finish

    def _call(self, stub: Entry, call: Fields) -> Iterator[Entry]:
        name, arguments = call.text("name"), call.child("args")
        start = stub._replace(call=stub.id)
        end = start._replace(at=max(_time_of(call), stub.at))
        has_ended = call.text("status") in _ENDED
        if name == "complete_task" and stub.agent != MAIN:
            if call.text("status") == "success":
                yield of_kind(end, "finish")._replace(call=None, ok=True)
            return
        if name == "invoke_agent":
            yield self._order(start, call)
        else:
            action, path = ACTIONS.get(name), arguments.text("file_path")
            shown = self.redactor.path("", path) if path and action in (READ, EDIT) else None
            tool = safe_line(name, 80) or "a tool"
            yield of_kind(start, "tool")._replace(tool=tool, action=action, path=shown)
        if has_ended:
            yield of_kind(end, "results")._replace(ok=_has_succeeded(call))

    def _order(self, start: Entry, call: Fields) -> Entry:
        arguments = call.child("args")
        label = self.redactor.line(arguments.text("prompt"))
        # Only the call's end names the subagent.
        if agent_id := as_id(call.text("agentId")):
            kind = safe_line(arguments.text("agent_name"), 80) or None
            self._described.append(Agent(agent_id, start.agent, start.call, label, kind))
        text = self.redactor.message(arguments.text("prompt"))
        return of_kind(start, "order")._replace(label=label, text=text)


def _has_succeeded(call: Fields) -> bool:
    """A command that fails is a success to Gemini, which adds its exit code to the output."""
    if call.text("name") == "run_shell_command":
        responses = (part.child("functionResponse") for part in call.children("result"))
        outputs = (response.child("response").text("output") for response in responses)
        if any(_EXIT_CODE.search(output[-200:]) for output in outputs):
            return False
    return call.text("status") == "success"


def _is_copied_reply(message: Fields) -> bool:
    """After compression, what is left of the history is written again, under new ids."""
    has_own_work = message.text("model") or message.child("tokens") or "toolCalls" in message
    return message.text("type") == "gemini" and not has_own_work


def _project_of(path: str) -> str:
    """The folder that a session ran in, which is noted beside the folder of chats."""
    note = os.path.join(os.path.dirname(os.path.dirname(path)), ".project_root")
    with contextlib.suppress(OSError), open(note, "rb") as file:
        return os.fsdecode(file.read(4096)).strip()
    return ""


def _typed(message: Fields) -> str:
    """What a person typed of a message. Gemini may have joined its own to it."""
    parts = _parts(message, "displayContent") or _parts(message, "content")
    return chats.without_context("".join(part for part in parts if not _HARNESS.match(part)))


def _parts(message: Fields, name: str) -> list[str]:
    """Content is a string, or a list of parts."""
    parts = [part.text("text") for part in message.children(name) if not part.flag("thought")]
    return list(filter(None, [message.text(name), *parts]))


def _time_of(record: Fields) -> float:
    return timestamp(record.text("timestamp"))
