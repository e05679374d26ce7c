"""Where Claude Code keeps its subagents' transcripts, and what it notes of each.

| Release   | A subagent's lines                                           | Whose it is          |
| 1.0       | In the session's own file                                    | Not recorded         |
| 2.0       | `agent-ID.jsonl`, beside the session's file                  | In its call's result |
| Early 2.1 | `SESSION/subagents/agent-ID.jsonl`                           | In its call's result |
| Later     | The same, or under `subagents/workflows/RUN` for a workflow  | `agent-ID.meta.json` |
"""

from __future__ import annotations

import os
import re

from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line, summary
from standup_client.transcripts.entries import SIDE_CALLS, Agent, as_id
from standup_client.transcripts.lines import BLOCK, open_within

# One agent stands for all the subagents whose lines are in the session's own file.
INLINE = Agent("inline", label="Subagents")

_TRANSCRIPT = re.compile(r"agent-(.+)\.jsonl")
_SESSION_ID = re.compile(rb'"sessionId": ?"([^"]+)"')


class Subagents:
    def __init__(self, boundary: str, transcript: str) -> None:
        """Nothing outside the folder `boundary` is read."""
        self._boundary = boundary
        self._project, name = os.path.split(transcript)
        self._session_id = name.removesuffix(".jsonl")
        self._folder = os.path.join(self._project, self._session_id, "subagents")
        self._listed: dict[str, set[str]] = {}
        self._looks_beside = True
        self._has_files_beside = False
        self._known: dict[str, Agent] = {}
        self._changed: set[str] = set()
        # A fork's history and a teammate in a pane name subagents whose lines are elsewhere.
        self._with_lines = {INLINE.id}
        # The folder and name of each subagent's `.meta.json`, until that has been read.
        self._undescribed: dict[str, tuple[str, str]] = {}

    def new_files(self) -> dict[str, str]:
        # Most sessions have no such folder, and failing to list one costs more than asking.
        found = self._new_in_folder() if os.access(self._folder, os.F_OK) else {}
        if self._looks_beside:
            found.update(self._new_beside())
        self._with_lines.update(found)
        return found

    def newly_described(self) -> list[Agent]:
        for agent_id, (folder, name) in list(self._undescribed.items()):
            if name not in self._listed[folder]:
                continue
            # One that reads as empty may be half written.
            if meta := Fields.parse(self._head(os.path.join(folder, name), BLOCK)):
                del self._undescribed[agent_id]
                known = self._known.get(agent_id, Agent(agent_id))
                self.note(_described(known, meta))
        news = self._changed & self._with_lines
        self._changed -= news
        return [self._known[agent_id] for agent_id in sorted(news)]

    def note(self, agent: Agent) -> None:
        if self._known.get(agent.id) != agent:
            self._known[agent.id] = agent
            self._changed.add(agent.id)

    def link(self, agent_id: str, call: str, in_background: bool) -> None:
        """Takes in which call started a subagent, for those whose `.meta.json` does not say."""
        known = self._known.get(agent_id, Agent(agent_id))
        if not known.call:
            self.note(known._replace(call=call, background=in_background))
            self._looks_beside = True

    def _new_in_folder(self) -> dict[str, str]:
        found = self._new_in(self._folder)
        folders = self._listed[self._folder]
        if "workflows" in folders:
            workflows = os.path.join(self._folder, "workflows")
            for run in _names_in(workflows):
                found.update(self._new_in(os.path.join(workflows, run)))
        if "model-calls" in folders:
            model_calls = os.path.join(self._folder, "model-calls")
            if "calls.jsonl.record" in self._new_names(model_calls):
                found[SIDE_CALLS] = os.path.join(model_calls, "calls.jsonl.record")
        return found

    def _new_names(self, folder: str) -> list[str]:
        listed = self._listed.setdefault(folder, set())
        names = [name for name in _names_in(folder) if name not in listed]
        listed.update(names)
        return sorted(names)

    def _new_in(self, folder: str) -> dict[str, str]:
        found = {}
        for match in filter(None, map(_TRANSCRIPT.fullmatch, self._new_names(folder))):
            agent_id = as_id(match[1])
            found[agent_id] = os.path.join(folder, match[0])
            self._undescribed[agent_id] = (folder, f"agent-{match[1]}.meta.json")
        return found

    def _new_beside(self) -> dict[str, str]:
        """All of a project's sessions share this folder, so it is watched only if it was of use."""
        found = {}
        for match in filter(None, map(_TRANSCRIPT.fullmatch, self._new_names(self._project))):
            path = os.path.join(self._project, match[0])
            owner = _SESSION_ID.search(self._head(path, 4096))
            if owner is None:
                self._listed[self._project].remove(match[0])  # It may not be written yet.
            elif owner[1] == os.fsencode(self._session_id):
                found[as_id(match[1])] = path
                self._has_files_beside = True
        self._looks_beside = self._has_files_beside
        return found

    def _head(self, path: str, size: int) -> bytes:
        try:
            with open_within(self._boundary, path) as file:
                return file.read(size)
        except OSError:
            return b""


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _described(agent: Agent, meta: Fields) -> Agent:
    in_background = meta.text("requestShape") == "background" or meta.flag("inWorkflowRun")
    return agent._replace(
        parent=as_id(meta.text("parentAgentId")),
        call=as_id(meta.text("toolUseId")) or agent.call,
        label=summary(meta.text("description")) or None,
        type=safe_line(meta.text("agentType"), 80) or None,
        background=in_background or agent.background,
    )
