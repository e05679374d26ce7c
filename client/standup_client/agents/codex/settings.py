"""A session's own `STANDUP_` settings.

Interactive sessions share one background server. Their hooks and commands get its environment,
which is that of whichever terminal started it.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping

from standup_client import sharing
from standup_client.agents.codex import notes, running, terminals
from standup_client.agents.codex.notes import Note, Pid
from standup_client.agents.codex.running import Running
from standup_client.agents.events import AgentEvent, Kind
from standup_client.base import config, processes

MAX_REMEMBERED = 1000

_BOARD = ("STANDUP_URL", "STANDUP_TOKEN")
_SHARE, _CARRY, _MACHINE = "STANDUP_SHARE", "STANDUP_CARRY", "STANDUP_MACHINE"

# By session. None for one that has a process of its own.
_remembered: dict[str, Note | None] = {}


def for_hook(event: AgentEvent, env: Mapping[str, str]) -> Mapping[str, str]:
    """Looks at processes only as a turn begins, which is when another terminal may take over."""
    session_id = event.session_id
    is_typed = event.kind in (Kind.START, Kind.PROMPT) and not event.compacted
    if is_typed or session_id not in _remembered:
        if len(_remembered) >= MAX_REMEMBERED:
            _remembered.clear()
        _remembered[session_id] = _look_up(event, env, is_typed)
    if event.kind is Kind.END:
        notes.remove(session_id)
    note = _remembered[session_id]
    return note.settings if note else env


def for_command(env: Mapping[str, str]) -> dict[str, str]:
    """The settings for a verb that the agent runs. What the command itself has set stays."""
    given = _settings_in(env)
    session_id = env.get("CODEX_SESSION_ID") or env.get("CODEX_THREAD_ID", "")
    note = notes.read(session_id) or _note_without_hooks(session_id, env)
    if note is None:
        return given
    changed = {
        name: value
        for name, value in given.items()
        if notes.checksum(value) != note.inherited.get(name)
    }
    return {**note.settings, **changed}


def _look_up(event: AgentEvent, env: Mapping[str, str], is_typed: bool) -> Note | None:
    session_id = event.session_id
    server = _server_behind(env)
    if server is None:
        notes.remove(session_id)
        return None
    known = notes.read(session_id)
    if known and known.server != Pid.of(server.process):
        known = None
    if known and not is_typed:
        return known
    note = _work_out(event, server, None if event.resumed else known, env)
    if note != known:
        # With a full disk, the relay's memory must do.
        with contextlib.suppress(OSError):
            notes.write(session_id, note)
    return note


def _server_behind(env: Mapping[str, str]) -> Running | None:
    """The background server, if it ran this hook."""
    if runner := running.behind_hook(env):
        return runner if runner.is_server else None
    # The hook has gone, so only its settings can show whose it was.
    servers = (each for each in running.sharing_home(env) if each.is_server)
    return next((each for each in servers if _settings_in(each.env).items() <= env.items()), None)


def _note_without_hooks(session_id: str, env: Mapping[str, str]) -> Note | None:
    if not running.has_used_server(env):
        return None
    ancestors = map(running.describe, processes.lineage(os.getppid()))
    runner = next(filter(None, ancestors), None)
    if runner is None or not runner.is_server:
        return None
    event = AgentEvent(Kind.TOOL_START, session_id, cwd=os.getcwd())
    return _work_out(event, runner, None, runner.env)


def _work_out(
    event: AgentEvent, server: Running, known: Note | None, env: Mapping[str, str]
) -> Note:
    session_id = event.session_id
    in_sight = [each for each in running.sharing_home(env) if each.uses_server]
    nearby = terminals.near(in_sight, event.cwd)
    named = terminals.naming(in_sight, session_id)
    earlier = [each for each in in_sight if known and Pid.of(each.process) in known.terminals]
    if known and (earlier or not (named or nearby)):
        # No hook tells when a second terminal opens a session, so its level counts too.
        openers = named or [each for each in nearby if each.opens_old_sessions]
        return known._replace(settings=_at_strictest(known.settings, [e.env for e in openers]))

    is_new = known is None and not event.resumed
    makers = terminals.possible_makers(nearby, session_id, running.home(env)) if is_new else []
    owners = named or makers or nearby
    choices = [_settings_in(owner.env) for owner in owners]
    if known and not all(owner.opens_old_sessions for owner in owners):
        # Its terminal has closed, and this prompt may have been queued and not typed in another.
        choices.append(known.settings)
    settings = _agreed(choices) if choices else _without_terminal(in_sight, env)
    inherited = {name: notes.checksum(value) for name, value in _settings_in(env).items()}
    return Note(settings, inherited, Pid.of(server.process), [Pid.of(e.process) for e in owners])


def _agreed(choices: list[dict[str, str]]) -> dict[str, str]:
    """What is safe whichever of these terminals is the session's. The env file gives the rest."""
    first = choices[0]
    settings = {
        name: value
        for name, value in first.items()
        if all(choice.get(name) == value for choice in choices)
    }
    if any(choice.get(name) != first.get(name) for choice in choices for name in _BOARD):
        # A token must not go to another board than its own, nor a level meant for one.
        settings = {name: settings[name] for name in settings.keys() - {*_BOARD, _SHARE}}
    if any(_CARRY in choice and not config.is_on(choice[_CARRY]) for choice in choices):
        settings[_CARRY] = "0"
    return _at_strictest(settings, [*choices])


def _without_terminal(in_sight: list[Running], env: Mapping[str, str]) -> dict[str, str]:
    machine = {_MACHINE: env[_MACHINE]} if _MACHINE in env else {}
    return _at_strictest(machine, [env, *(terminal.env for terminal in in_sight)])


def _at_strictest(settings: dict[str, str], others: list[Mapping[str, str]]) -> dict[str, str]:
    """The settings, with their level lowered to the strictest of these environments'."""
    own = _level(settings)
    level = sharing.strictest(own, *map(_level, others))
    return settings if level == own else {**settings, _SHARE: level}


def _level(env: Mapping[str, str]) -> str:
    share = env.get(_SHARE, "").strip()
    return config.share_level(share) if share else sharing.machine_level()


def _settings_in(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name.startswith("STANDUP_")}
