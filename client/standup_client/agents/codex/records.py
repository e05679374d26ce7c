"""Codex's records, as entries."""

from __future__ import annotations

import math
import os
import re
import zlib
from collections.abc import Iterable, Iterator

from standup_client.agents.codex import rollout, tools
from standup_client.agents.codex.rollout import Copy, Header
from standup_client.agents.patches import patched_files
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

MAX_PATHS = 50

_SHELLS = ("exec_command", "shell_command", "shell")
_FAILED = re.compile(r"^(?:(?:Process exited with code|Exit code:) -?[1-9]|aborted by user)", re.M)
_USAGE = re.compile(rb'"type":"(token_usage_record)"|"type":"token_count","info":\{')
_NOTIFICATION = re.compile(r"\s*<subagent_notification>(.*)</subagent_notification>", re.DOTALL)
# An editor puts its open files and its selection before what was typed.
_EDITOR_CONTEXT = re.compile(r"\A\s*# Context from my IDE.*## My request[^\n]*\n", re.DOTALL)


class CodexReader(Reader):
    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        if folder == os.path.dirname(path):
            # A replay is given the folder of one day, and a subagent may have begun on the next.
            folder = rollout.sessions_folder(path) or folder
        super().__init__(folder, path, redactor)
        with open_within(self.folder, path) as file:
            first_usage = _USAGE.search(file.read(4 * BLOCK))
        # Newer releases record each reply's usage. Older ones have only the running total.
        self._has_usage_records = bool(first_usage[1]) if first_usage else None
        self._paths = {MAIN: path}
        self._unsearched = rollout.folders_since(path)
        self._subagents: dict[str, Agent] = {}
        self._copies: dict[str, Copy | None] = {}
        self._labels: dict[str, str | None] = {}

    @classmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        header = Header.of(Fields.parse(next(iter(lines), b"")))
        if header.parent_id:
            raise Failure(f"{path} is a subagent's; replay the file of {header.session_id}")
        return Opening(header.id, header.cwd) if header.id else None

    def new_subagent_files(self) -> dict[str, str]:
        folders, self._unsearched = self._unsearched or rollout.current_folders(self.path), []
        children = rollout.subagents(self.path, folders).items()
        found = {as_id(header.id): path for path, header in children}
        new = {agent: path for agent, path in found.items() if agent not in self._paths}
        self._paths.update(new)
        return new

    def new_subagents(self) -> list[Agent]:
        described = []
        for agent_id, path in self._paths.items():
            known, label = self._subagents.get(agent_id), self._labels.get(agent_id)
            if agent_id == MAIN or (known and known.label == label):
                continue
            header = rollout.header(path)
            parent = MAIN if header.parent_id == header.session_id else as_id(header.parent_id)
            role = safe_line(header.role, 80) or None
            # Its own id stands for the call that started it, which its file does not name.
            agent = Agent(agent_id, parent, agent_id, label, role, background=True)
            self._subagents[agent_id] = agent
            described.append(agent)
        return described

    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        header = rollout.header(self._paths[agent])
        copy = self._copy_in(agent) if header.has_unmarked_copy else Copy()
        entries: list[Entry] = []
        for line in lines:
            if only_totals and not _USAGE.search(line, 0, 200):
                continue
            record = Fields.parse(line)
            self.damaged += bool(not record and line.strip())
            at = timestamp(record.text("timestamp"))
            is_copy = record.number("ordinal") < header.own_from or at < copy.until
            if is_copy or not 0 < at < 1e11:
                continue
            # Not every release gives a record an id or a number, but its bytes never change.
            stub = Entry(f"{zlib.crc32(line.strip()):x}{at:.3f}", "", at, agent)
            entries += self._usage(stub, record, header, copy)
            if not only_totals:
                entries += self._entries(stub, record, header.cwd)
        name = rollout.name_of(self.path, header.id) if agent == MAIN else ""
        return Block([] if only_totals else entries, generated_title=name)

    def _copy_in(self, agent: str) -> Copy:
        copy = self._copies.get(agent) or rollout.unmarked_copy(self._paths[agent])
        self._copies[agent] = copy
        return copy or Copy(until=math.inf)

    def _usage(self, stub: Entry, record: Fields, header: Header, copy: Copy) -> Iterator[Entry]:
        payload = record.child("payload")
        total = rollout.running_total(payload)
        if record.text("type") == "token_usage_record" and self._has_usage_records is not False:
            self._has_usage_records = True
            reply, usage = payload.text("response_id") or stub.id, payload.child("usage")
        elif total and not self._has_usage_records:
            if header.continues_file or total == copy.total_tokens:
                return  # It repeats the last reply of the session that this is a fork of.
            self._has_usage_records = False
            # The line is repeated, and only a new total shows a new reply.
            reply, usage = f"{header.id}:{total}", payload.child("info").child("last_token_usage")
        else:
            return
        cached = usage.number("cached_input_tokens")
        written = usage.number("cache_write_input_tokens")
        uncached = max(usage.number("input_tokens") - cached - written, 0)
        counts = (uncached, usage.number("output_tokens"), cached, written)
        if spent := self.counter.count(stub.agent, reply, counts):
            yield stub._replace(id=f"usage:{as_id(reply)}", kind="usage", tokens=named(spent))

    def _entries(self, stub: Entry, record: Fields, cwd: str) -> Iterator[Entry]:
        payload = record.child("payload")
        kind = payload.text("type")
        item = payload.child("item")
        if record.text("type") == "compacted":
            yield of_kind(stub, "compact")
        elif kind == "user_message" or item.text("type") == "UserMessage":
            typed = _EDITOR_CONTEXT.sub("", payload.text("message") or _text(item))
            if stub.agent == MAIN:
                yield self.redactor.prompt(f"user:{stub.id}", stub.at, typed)
            else:
                # A subagent's prompt is its order.
                self._labels.setdefault(stub.agent, self.redactor.line(typed))
        elif kind == "agent_message" or item.text("type") == "AgentMessage":
            if text := payload.text("message") or _text(item):
                words = len(text.split())
                yield of_kind(stub, "say")._replace(text=self.redactor.message(text), words=words)
        elif kind in rollout.CALLS:
            yield from self._call(stub, payload, cwd)
        elif kind in rollout.OUTPUTS:
            yield from self._result(stub, record)
        elif kind == "web_search_call":
            yield of_kind(stub, "tool")._replace(call=stub.id, tool="web_search", action=SEARCH)
            yield of_kind(stub, "results")._replace(call=stub.id, ok=True)
        elif item.text("tool") == "spawn_agent":
            yield from self._order(stub, item.texts("receiver_thread_ids"), item.text("prompt"))
        elif kind == "message" and payload.text("role") == "user":
            yield from self._report(stub, _text(payload))
        elif kind in ("task_complete", "turn_aborted"):
            problem = rollout.problem_of(payload)
            yield of_kind(stub, "finish")._replace(problem=problem or None, ok=not problem)

    def _call(self, stub: Entry, payload: Fields, cwd: str) -> Iterator[Entry]:
        name, call = payload.text("name"), as_id(payload.text("call_id") or stub.id)
        if name == "spawn_agent":
            return  # Its order follows, once the subagent has an id.
        action = None
        paths: tuple[str, ...] = ()
        if name == "apply_patch":
            action, paths = EDIT, patched_files(payload.text("input"))
        elif name in _SHELLS:
            arguments = _parsed(payload.text("arguments"))
            cwd = os.path.join(cwd, arguments.text("workdir"))
            paths = tools.files_read(arguments.text("cmd") or arguments.text("command"), cwd)
            # As its hooks call it.
            name, action = "Bash", READ if paths else RUN
        tool = safe_line(name, 80) or "a tool"
        shown = [self.redactor.path(cwd, path) for path in paths[:MAX_PATHS]]
        for number, path in enumerate(shown or [None]):
            entry = stub._replace(id=f"tool:{call}:{number}", kind="tool", call=call)
            yield entry._replace(tool=tool, action=action, path=path)

    def _result(self, stub: Entry, record: Fields) -> Iterator[Entry]:
        payload = record.child("payload")
        call, output = as_id(payload.text("call_id") or stub.id), payload.text("output")
        if not output.startswith('{"agent_id"'):
            preamble = output[:300].partition("Output:")[0]
            ok = not _FAILED.search(preamble)
            yield stub._replace(id=f"results:{call}", kind="results", call=call, ok=ok)
        elif "ordinal" not in record:
            # Older releases record a subagent's start in no other way.
            agent_id = as_id(_parsed(output).text("agent_id") or stub.id)
            yield stub._replace(id=f"order:{agent_id}", kind="order", call=agent_id)

    def _order(self, stub: Entry, agent_ids: list[str], prompt: str) -> Iterator[Entry]:
        for agent_id in filter(None, map(as_id, agent_ids)):
            label = self._labels[agent_id] = self.redactor.line(prompt)
            order = stub._replace(id=f"order:{agent_id}", kind="order", call=agent_id)
            yield order._replace(label=label, text=self.redactor.message(prompt))

    def _report(self, stub: Entry, text: str) -> Iterator[Entry]:
        if match := _NOTIFICATION.match(text):
            notice = _parsed(match[1])
            call = as_id(notice.text("agent_path") or notice.text("agent_id") or stub.id)
            yield of_kind(stub, "report")._replace(
                call=call, ok="completed" in notice.child("status")
            )


def _text(message: Fields) -> str:
    return "\n".join(part.text("text") for part in message.children("content")).strip()


def _parsed(text: str) -> Fields:
    return Fields.parse(text.encode(errors="replace"))
