"""Claude Code's records, as entries. Each line stands alone, so lines can come in any order."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from standup_client.agents.claude.messages import chosen_title, failure, reports_in, typed_prompt
from standup_client.agents.claude.skim import counts_in, skim
from standup_client.agents.claude.subagents import INLINE, Subagents
from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.errors import Failure
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line
from standup_client.base.text import short_id
from standup_client.transcripts.entries import (
    EDIT,
    MAIN,
    READ,
    RUN,
    SEARCH,
    SIDE_CALLS,
    Agent,
    Entry,
    as_id,
)
from standup_client.transcripts.reader import Block, Opening, Reader, timestamp
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.tokens import named

_TITLES = ("custom-title", "ai-title")
_ACTIONS = {
    "Read": READ,
    **dict.fromkeys(("Edit", "MultiEdit", "Write", "NotebookEdit"), EDIT),
    **dict.fromkeys(("Bash", "PowerShell"), RUN),
    **dict.fromkeys(("Grep", "Glob", "WebSearch"), SEARCH),
}
_FOR_TOTALS = frozenset(name.encode() for name in ("assistant", *_TITLES))
_FOR_ENTRIES = _FOR_TOTALS | {b"user", b"system", b"queued_command"}
_SLASH_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)")


class ClaudeReader(Reader):
    def __init__(self, folder: str, path: str, redactor: Redactor) -> None:
        super().__init__(_boundary(folder, path), path, redactor)
        self._subagents = Subagents(self.folder, path)

    @classmethod
    def opening(cls, path: str, lines: Iterable[bytes]) -> Opening | None:
        for record in map(Fields.parse, lines):
            if record.text("type") not in ("user", "assistant") or not record.text("timestamp"):
                continue
            if "message" not in record.raw:
                continue  # Other agents' records have these types too.
            if record.flag("isSidechain"):
                raise Failure(f"{path} is a subagent's; replay {_session_file(path, record)}")
            # A file that still has its UUID for a name may begin with another session's history.
            name = os.path.basename(path).removesuffix(".jsonl")
            session_id = name if short_id(name) != name else record.text("sessionId") or name
            return Opening(session_id, record.text("cwd"))
        return None

    def new_subagent_files(self) -> dict[str, str]:
        return self._subagents.new_files()

    def new_subagents(self) -> list[Agent]:
        return self._subagents.newly_described()

    def read(self, agent: str, lines: Iterable[bytes], only_totals: bool = False) -> Block:
        if agent == SIDE_CALLS:
            return Block(list(self._side_calls(lines)))
        if only_totals:
            lines = skim(lines, _FOR_TOTALS, self.counter, agent)
        else:
            lines = skim(lines, _FOR_ENTRIES)
        entries: list[Entry] = []
        given_title = generated_title = ""
        for line in lines:
            record = Fields.parse(line)
            if not record:
                self.damaged += bool(line.strip())
                continue
            kind = record.text("type")
            if kind in _TITLES:
                given_title = chosen_title(record.text("customTitle")) or given_title
                generated_title = record.text("aiTitle") or generated_title
                continue
            speaker = agent
            if agent == MAIN and record.flag("isSidechain"):
                speaker = INLINE.id
                self._subagents.note(INLINE)
            spent = self._count(speaker, record) if kind == "assistant" else None
            if not only_totals:
                entries += self._entries(speaker, kind, record, spent)
        return Block(entries, given_title, generated_title)

    def _side_calls(self, lines: Iterable[bytes]) -> Iterator[Entry]:
        """Counts the calls that are no part of the conversation, such as a compaction's."""
        for record in map(Fields.parse, skim(lines, {b"model_call"})):
            usage = record.child("attachment").child("came").child("usage")
            at, name = timestamp(record.text("timestamp")), as_id(record.text("uuid"))
            spent = self.counter.count(MAIN, name, counts_in(usage))
            if spent and 0 < at < 1e11:
                yield Entry(f"usage:{name}", "usage", at, MAIN, tokens=named(spent))

    def _count(self, agent: str, record: Fields) -> Iterable[int] | None:
        """A fork begins with a copy of its parent's messages, which the parent has counted."""
        asked_in = record.raw.get("requestSessionId")
        if "forkedFrom" in record or (asked_in and asked_in != record.raw.get("sessionId")):
            return None
        message = record.child("message")
        message_id = message.text("id") or record.text("uuid")
        return self.counter.count(agent, message_id, counts_in(message.child("usage")))

    def _entries(
        self, agent: str, kind: str, record: Fields, spent: Iterable[int] | None
    ) -> Iterator[Entry]:
        at = timestamp(record.text("timestamp"))
        if not 0 < at < 1e11:
            return
        line = _Line(agent, at, as_id(record.text("uuid") or f"{agent}{at}"))
        if kind == "assistant":
            yield from self._reply(line, record, spent)
        elif kind == "user":
            yield from self._input(line, record)
        elif kind == "attachment" and record.child("attachment").text("type") == "queued_command":
            yield from self._typed(line, _text(record.child("attachment"), "prompt"))
        elif kind == "system" and record.text("subtype") == "compact_boundary":
            yield Entry(f"compact:{line.id}", "compact", at, agent)
        elif kind == "system" and record.text("subtype") == "turn_duration":
            yield line.finish()

    def _reply(self, line: _Line, record: Fields, spent: Iterable[int] | None) -> Iterator[Entry]:
        if record.flag("isApiErrorMessage"):
            explanation = _text(record.child("message"), "content")
            failed = failure(AgentEvent(Kind.FAIL, ""), record.text("error"), explanation)
            yield line.finish(failed.text)
            return
        message = record.child("message")
        blocks = message.children("content")
        if text := _joined(blocks).strip():
            shared, words = self.redactor.message(text), len(text.split())
            yield Entry(f"say:{line.id}", "say", line.at, line.agent, shared, words)
        for block in blocks:
            if block.text("type") == "tool_use" and block.text("id"):
                yield self._call(line, block, record.text("cwd"))
        if spent:
            name = as_id(message.text("id") or line.id)
            yield Entry(f"usage:{name}", "usage", line.at, line.agent, tokens=named(spent))
        if text and message.text("stop_reason") in ("end_turn", "stop_sequence"):
            yield line.finish()

    def _call(self, line: _Line, block: Fields, cwd: str) -> Entry:
        redactor, arguments = self.redactor, block.child("input")
        name, call = block.text("name"), as_id(block.text("id"))
        if name in ("Agent", "Task"):
            text = redactor.message(arguments.text("prompt"))
            label = redactor.line(arguments.text("description"))
            order = Entry(f"order:{call}", "order", line.at, line.agent, call=call)
            return order._replace(text=text, label=label)
        action = _ACTIONS.get(name)
        path = arguments.text("file_path") or arguments.text("notebook_path")
        return Entry(
            *(f"tool:{call}", "tool", line.at, line.agent),
            call=call,
            tool=safe_line(name, 80) or "a tool",
            action=action,
            path=redactor.path(cwd, path) if path and action in (READ, EDIT) else None,
        )

    def _input(self, line: _Line, record: Fields) -> Iterator[Entry]:
        message = record.child("message")
        results = [block for block in message.children("content") if block.text("tool_use_id")]
        for block in results:
            yield self._result(line, block, record.child("toolUseResult"))
        if not results and not record.flag("isCompactSummary"):
            yield from self._typed(line, _text(message, "content"), record.flag("isMeta"))

    def _result(self, line: _Line, block: Fields, details: Fields) -> Entry:
        """An order to the background returns at once, as a launch. Its report comes later."""
        call, agent_id = as_id(block.text("tool_use_id")), details.text("agentId")
        is_teammate = details.text("status") == "teammate_spawned"
        is_launch = (
            is_teammate
            or details.flag("isAsync")
            or _text(block, "content").startswith("Async agent launched")
        )
        # Other tools' results name an agent too, but only an order's repeats its prompt.
        if agent_id and "prompt" in details:
            self._subagents.link(as_id(agent_id), call, is_launch)
        if is_launch:
            handle = details.text("name") if is_teammate else agent_id
            return Entry(f"launch:{call}", "launch", line.at, line.agent, call=call, handle=handle)
        ok = not block.flag("is_error")
        return Entry(f"results:{call}", "results", line.at, line.agent, call=call, ok=ok)

    def _typed(self, line: _Line, text: str, by_harness: bool = False) -> Iterator[Entry]:
        if text.startswith("[Request interrupted by user"):
            yield line.finish("interrupted")
        elif text.startswith("<local-command-std"):
            yield line.finish()
        elif by_harness or typed_prompt(text) is None:
            for task, call, ok in reports_in(text):
                name = f"report:{as_id(line.id + (call or task))}"
                report = Entry(name, "report", line.at, line.agent, ok=ok)
                yield report._replace(call=as_id(call), handle=task)
        # A subagent's prompt is its order, and `<bash-input>` is a command line.
        elif line.agent == MAIN and not text.lstrip().startswith("<bash-"):
            if text.startswith("<command-"):
                text = " ".join(_SLASH_COMMAND.findall(text))
            if (prompt := typed_prompt(text)) is not None:
                yield self.redactor.prompt(f"user:{line.id}", line.at, prompt)


class _Line:
    """What the entries of one record have in common."""

    def __init__(self, agent: str, at: float, id: str) -> None:
        self.agent, self.at, self.id = agent, at, id

    def finish(self, problem: str = "") -> Entry:
        entry = Entry(f"finish:{self.id}", "finish", self.at, self.agent)
        return entry._replace(problem=problem or None, ok=not problem)


def _boundary(folder: str, transcript: str) -> str:
    """The folder outside which nothing is read. People link `projects`, or one project, away."""
    projects, project = os.path.join(folder, "projects"), os.path.dirname(transcript)
    is_a_project = os.path.realpath(os.path.dirname(project)) == os.path.realpath(projects)
    if is_a_project and os.path.islink(project):
        return project
    return projects if is_a_project else folder


def _session_file(subagent_file: str, record: Fields) -> str:
    session, found, _ = subagent_file.rpartition("/subagents/")
    if not found:
        session = os.path.join(os.path.dirname(subagent_file), record.text("sessionId"))
    return f"{session}.jsonl"


def _text(holder: Fields, name: str) -> str:
    """Content is a string, or a list of blocks."""
    return holder.text(name) or _joined(holder.children(name))


def _joined(blocks: list[Fields]) -> str:
    return "\n".join([block.text("text") for block in blocks if "text" in block])
