"""The one way in which the relay's state changes: an event in, and effects out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from standup_client.relay.core import (
    events,
    hooks,
    parking,
    polling,
    posts,
    replies,
    rules,
    sending,
    settings,
    verbs,
    worktrees,
)
from standup_client.relay.core.effects import Effect, FollowTimeline, Save
from standup_client.relay.core.state import State


def apply(state: State, event: events.Event, now: float) -> list[Effect]:
    """Changes the state by one event, and returns what must be done about it, in order."""
    state.now = now
    _RULES[type(event)](state, event)

    touched, state.touched = state.touched, set()
    for session in filter(None, map(state.sessions.get, sorted(touched))):
        worktrees.survey_new(state, session)
        parking.gather_if_wanted(state, session)
        state.effects.append(FollowTimeline(state.followed(session)))
    replies.release(state)
    sending.send_if_due(state)
    parking.push_snapshots(state)
    rules.refresh(state)
    polling.poll_if_due(state)

    effects, state.effects = state.effects, []
    if state.must_save:
        effects.insert(0, Save(state.unsaved))
        state.unsaved = set()
        state.must_save = False
    return effects


def next_deadline(state: State) -> float:
    """When a `Tick` is due, if no other event comes first."""
    polled_at = state.now if state.is_polling else state.polled_at
    next_poll = polled_at + polling.POLL_EVERY
    return min([next_poll, *replies.deadlines(state), *sending.deadlines(state)])


def _transcript_read(state: State, event: events.TranscriptRead) -> None:
    session = state.sessions.get(event.session_id)
    if session is None:
        return
    before = (session.titles, session.tokens)
    session.read_transcript(event.titles, event.tokens)
    if (session.titles, session.tokens) != before:
        state.changed(session)


_RULES: dict[type, Callable[[State, Any], None]] = {
    events.Tick: lambda state, event: None,
    events.SettingsRead: settings.settings_read,
    events.HookHeard: hooks.hear,
    events.VerbCalled: verbs.answer,
    events.PollEnded: polling.poll_ended,
    events.PlaceFound: worktrees.place_found,
    events.WorktreeRemoved: worktrees.worktree_removed,
    events.FilesListed: worktrees.files_listed,
    events.BranchDescribed: worktrees.branch_described,
    events.SurveyEnded: worktrees.survey_ended,
    events.TranscriptRead: _transcript_read,
    events.HandoffGathered: parking.handoff_gathered,
    events.SnapshotPushed: parking.snapshot_pushed,
    events.PostDelivered: posts.delivered,
    events.BatchDelivered: sending.delivered,
    events.BatchFailed: sending.failed,
    events.RulesChecked: rules.checked,
}
