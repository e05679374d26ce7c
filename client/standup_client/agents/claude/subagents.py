"""Where Claude Code keeps its subagents' transcripts, and what it notes of each."""

from __future__ import annotations

import os
import re

from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line, summary
from standup_client.transcripts.entries import Agent, as_id
from standup_client.transcripts.lines import BLOCK, open_within

_TRANSCRIPT = re.compile(r"agent-(.+)\.jsonl")


class SubagentFolder:
    def __init__(self, claude_folder: str, transcript: str) -> None:
        self._claude_folder = claude_folder
        self._folder = os.path.join(transcript.removesuffix(".jsonl"), "subagents")
        self._listed: set[str] = set()
        # The name of each subagent's `.meta.json`, until that has been read.
        self._undescribed: dict[str, str] = {}

    def new_files(self) -> dict[str, str]:
        try:
            names = set(os.listdir(self._folder)) - self._listed
        except OSError:
            return {}
        self._listed |= names
        found = {}
        for match in filter(None, map(_TRANSCRIPT.fullmatch, sorted(names))):
            agent_id = as_id(match[1])
            found[agent_id] = os.path.join(self._folder, match[0])
            self._undescribed[agent_id] = f"agent-{match[1]}.meta.json"
        return found

    def newly_described(self) -> list[Agent]:
        described = []
        for agent_id, name in list(self._undescribed.items()):
            # One that reads as empty may be half written.
            if name in self._listed and (meta := self._read(name)):
                del self._undescribed[agent_id]
                described.append(_agent(agent_id, meta))
        return described

    def _read(self, name: str) -> Fields:
        try:
            with open_within(self._claude_folder, os.path.join(self._folder, name)) as file:
                return Fields.parse(file.read(BLOCK))
        except OSError:
            return Fields(None)


def _agent(agent_id: str, meta: Fields) -> Agent:
    return Agent(
        agent_id,
        parent=as_id(meta.text("parentAgentId")),
        call=as_id(meta.text("toolUseId")) or None,
        label=summary(meta.text("description")) or None,
        type=safe_line(meta.text("agentType"), 80) or None,
        background=meta.text("requestShape") == "background",
    )
