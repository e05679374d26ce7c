"""From a hook's payload to an event, with all that has to be read from disk."""

from __future__ import annotations

import os
from collections.abc import Mapping

from standup_client.agents.adapter import Adapter
from standup_client.agents.events import AgentEvent, Kind
from standup_client.base import config
from standup_client.git.actions import Action, actions_of
from standup_client.git.changes import digest
from standup_client.git.checkout import enclosing_checkout, find_checkout
from standup_client.relay.core.events import Folder, HookHeard, HookReply, OwnSettings, ToolFile

MAX_PATHS = 50


def heard(
    adapter: Adapter, event: AgentEvent, env: Mapping[str, str], fingerprint: int, reply: HookReply
) -> HookHeard:
    return HookHeard(
        adapter.name,
        event,
        reply,
        folder_of(event.cwd),
        process=adapter.process(env),
        is_alone_in_process=adapter.one_session_per_process,
        is_answered=adapter.is_answered(event),
        fingerprint=fingerprint,
        agent_folder=adapter.folder(env),
        settings=_own_settings(env),
        files=_files(event),
        actions=_actions(adapter, event),
    )


def folder_of(cwd: str) -> Folder:
    if not cwd:
        return Folder("")
    checkout = find_checkout(cwd)
    return Folder(checkout.root if checkout else os.path.realpath(cwd), checkout)


def is_sound(event: AgentEvent) -> bool:
    """Whether its ids are ones that the board takes, and its paths ones that the system does."""
    ids = [event.session_id, *(event.background or ())]
    if event.agent_id:
        ids.append(event.agent_id)
    paths = (event.cwd, event.transcript, *event.tool.reads, *event.tool.edits)
    return all(map(is_id, ids)) and all(map(_is_path, paths)) and event.cwd[:1] in ("", "/")


def is_id(text: str) -> bool:
    return 0 < len(text) <= 200 and text.isprintable()


def _is_path(path: str) -> bool:
    try:
        return len(path) < 4096 and b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def _own_settings(env: Mapping[str, str]) -> OwnSettings:
    share = env.get("STANDUP_SHARE", "").strip()
    carry = env.get("STANDUP_CARRY", "").strip()
    return OwnSettings(
        share=config.share_level(share) if share else "",
        carry=config.is_on(carry) if carry else None,
        is_runners=bool(env.get("STANDUP_ROLE")),
    )


def _files(event: AgentEvent) -> tuple[ToolFile, ...]:
    files = []
    for named in (event.tool.reads + event.tool.edits)[:MAX_PATHS]:
        path = os.path.join(event.cwd, named)
        if os.path.isabs(path):
            path = os.path.realpath(path)
            files.append(ToolFile(path, enclosing_checkout(os.path.dirname(path)), digest(path)))
    return tuple(files)


def _actions(adapter: Adapter, event: AgentEvent) -> tuple[Action, ...]:
    if event.kind is Kind.STOP:
        return (Action("stop"),)
    if event.kind is not (Kind.TOOL_START if adapter.announces_tools else Kind.TOOL_END):
        return ()
    if event.tool.edits:
        return (Action("edit"),)
    return tuple(dict.fromkeys(actions_of(event.tool.command, event.cwd or "/")))
