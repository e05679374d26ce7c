"""What a hook's event does to its session."""

from __future__ import annotations

from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.text import plain
from standup_client.relay.core import replies, rules, worktrees
from standup_client.relay.core.effects import AnswerHook, FollowTimeline
from standup_client.relay.core.events import HookHeard, ToolFile
from standup_client.relay.core.progress import MAIN, Progress, call_key
from standup_client.relay.core.session import Session
from standup_client.relay.core.state import Departure, State, departure_of
from standup_client.relay.core.whereabouts import Whereabouts
from standup_client.relay.protocol import Touch

# The same payload within this long is one event, heard through two wirings.
REPEAT_WITHIN = 1.0


def hear(state: State, heard: HookHeard) -> None:
    session = None if _is_repeat(state, heard) else _session_for(state, heard)
    if session is None:
        state.effects.append(AnswerHook(heard.reply, None))
        return
    event = heard.event
    state.last_hooks[session.session_id] = (heard.fingerprint, event.at)
    session.hear_of(heard.agent_folder, event.transcript, heard.settings, event.at)
    shown, turn = session.shown, session.turn.mark
    if event.kind is Kind.END:
        _end(state, session, heard)
    else:
        _go_on(state, session, heard)
    # No later hook repeats these, so they must outlast a crash of the relay.
    if session.ending or (shown, turn) != (session.shown, session.turn.mark):
        state.must_save = True
    state.changed(session)
    state.effects.append(FollowTimeline(state.followed(session), event))
    rules.observe(state, session, event)
    replies.hold(state, session, heard)


def _is_repeat(state: State, heard: HookHeard) -> bool:
    fingerprint, at = state.last_hooks.get(heard.event.session_id, (None, 0.0))
    return fingerprint == heard.fingerprint and abs(heard.event.at - at) < REPEAT_WITHIN


def _session_for(state: State, heard: HookHeard) -> Session | None:
    """The session that the event is about, which is made if the event begins one."""
    event = heard.event
    if not all(state.settings.login):
        return None
    known = state.sessions.get(event.session_id)
    if known and not known.ending:
        return known
    departure = departure_of(known) if known else state.departed.get(event.session_id)
    if departure and not _begins_again(departure, heard):
        return None
    if event.known_only and not departure and _has_possible_parent(state, heard):
        return None
    if not (heard.folder.root or event.kind is Kind.END):
        return None
    session = Session(event.session_id, heard.agent, Whereabouts.starting_in(heard.folder))
    session.is_on_board = bool(known and known.is_on_board)
    state.add(session)
    state.mailboxes[session.session_id].ask(greet=True)
    return session


def _has_possible_parent(state: State, heard: HookHeard) -> bool:
    """A subagent may work in any folder, and go on after its parent's turn has ended."""
    return any(other.agent == heard.agent for other in state.live())


def _begins_again(departure: Departure, heard: HookHeard) -> bool:
    """A resumed conversation is alive again. A late or repeated event revives nothing."""
    event = heard.event
    if event.kind is Kind.START and event.resumed:
        return True
    if not departure.had_hooks:
        return event.kind is not Kind.END and event.at > departure.at
    if event.implies_prompt:
        return event.turn != departure.turn
    if heard.process and heard.process.pid != departure.pid:
        return event.kind in (Kind.START, Kind.PROMPT)
    # With no process of its own, a new prompt is a session's only sign of life.
    has_own_process = departure.pid and heard.is_alone_in_process
    is_new_prompt = event.kind is Kind.PROMPT and event.turn != departure.turn
    return is_new_prompt and not has_own_process and event.at > departure.at


def _end(state: State, session: Session, heard: HookHeard) -> None:
    if heard.process is None:
        # Of several processes, polling will tell which one has gone.
        progress = session.processes[0] if len(session.processes) == 1 else None
    else:
        progress = session.progress_of(heard.process.pid) or session.progress_of(0)
    if progress:
        session.detach(progress, heard.event.at)


def _go_on(state: State, session: Session, heard: HookHeard) -> None:
    event, where = heard.event, session.where
    if heard.process and heard.is_alone_in_process and not session.progress_of(heard.process.pid):
        _end_earlier_sessions(state, heard)
    progress = session.attach(heard.process)
    root = where.root
    if event.agent_id == MAIN:
        if event.moves:
            where.change_repo(heard.folder)
        where.enter(heard.folder)
        if event.kind is Kind.TOOL_END and event.tool.edits and heard.files:
            where.move_to(where.worktree_of(heard.files[0]))
    if where.root != root:
        state.changed(session, files=True)
    files = {file: located for file in heard.files if (located := where.locate(file))}
    _ask_for_notices(state, session, progress, event, files)
    session.hear(progress, event, next((path for _, path in files.values()), ""))
    if event.kind is Kind.TOOL_END:
        _note_writes(state, session, event, list(files.values()))


def _end_earlier_sessions(state: State, heard: HookHeard) -> None:
    """`/clear` gives a process a new session, and the old one's goodbye may be lost."""
    assert heard.process is not None
    for other in state.live():
        progress = other.progress_of(heard.process.pid)
        if progress and progress.started == heard.process.started:
            other.detach(progress, heard.event.at)
            state.changed(other)


def _ask_for_notices(
    state: State,
    session: Session,
    progress: Progress,
    event: AgentEvent,
    files: dict[ToolFile, tuple[str, str]],
) -> None:
    """A file is asked about as its tool starts, so that the answer travels while the tool runs."""
    mailbox = state.mailboxes[session.session_id]
    if event.kind in (Kind.START, Kind.PROMPT, Kind.WAKE) or session.turn.is_limited:
        mailbox.ask(greet=event.kind is Kind.START)
    is_unannounced = event.kind is Kind.TOOL_END and call_key(event) not in progress.calls
    if files and (event.kind is Kind.TOOL_START or is_unannounced):
        agent_id, is_edit = event.agent_id or None, bool(event.tool.edits)
        mailbox.ask(
            touches=[
                Touch(plain(path), file.digest, agent_id, is_edit)
                for file, (_, path) in files.items()
            ]
        )


def _note_writes(
    state: State, session: Session, event: AgentEvent, files: list[tuple[str, str]]
) -> None:
    where = session.where
    if event.tool.command:
        where.ran_command_at = state.now
        for root in where.roots:
            worktrees.want(state, root)
    if event.tool.edits and not event.tool.failed:
        for root, path in files:
            where.note_edit(root, path, state.now)
            worktrees.want(state, root)
        state.changed(session, files=True)
