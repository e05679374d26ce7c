"""Recorded and invented events through the pure core: in any order, repeated and cut short."""

import json
import os

from hypothesis import given
from hypothesis import strategies as st

from board.presence.inputs import Report
from standup_client import sharing
from standup_client.agents.registry import ADAPTERS
from standup_client.api.board import encode
from standup_client.base import typed
from standup_client.git.checkout import Place
from standup_client.relay.core import effects, events, reports
from standup_client.relay.core.session import Session
from tests.support.tools import ROOT

RECORDINGS = {
    path.stem: [json.loads(line) for line in path.read_text().splitlines()]
    for path in sorted((ROOT / "tests/recordings/hooks").glob("*.jsonl"))
}


def play(relay, name, records):
    for record in records:
        relay.hear(record["payload"], agent=name if name in ADAPTERS else "claude", **record["env"])


def check(relay):
    """What must hold after any events at all."""
    relay.wait(1)
    state = relay.state
    answered = [effect for effect in relay.effects if isinstance(effect, effects.AnswerHook)]
    assert not state.held_hooks
    assert len(answered) >= state.hooks_heard
    for root in list(state.worktrees):
        relay.apply(events.PlaceFound(root, None, Place("api", "api", "/", None)))
    for session in state.sessions.values():
        assert typed.decode(Session, json.loads(json.dumps(typed.encode(session)))) == session
        if reports.is_ready(state, session):
            sent = sharing.public(reports.report(state, session, with_files=True), "full")
            assert Report.model_validate_json(encode(sent)).session_id == session.session_id


@given(st.sampled_from(list(RECORDINGS)), st.randoms(use_true_random=False))
def test_a_recording_that_is_shuffled_repeated_and_cut_short_breaks_nothing(relay, name, random):
    relay.reset()
    records = RECORDINGS[name]
    play(relay, name, random.choices(records, k=random.randint(0, len(records))))
    check(relay)
    # Whatever came before, a new prompt is a turn and its stop is the end of it.
    relay.hook("SessionStart", session_id="next")
    assert relay.hook("UserPromptSubmit", session_id="next").shown.state == "working"
    assert relay.hook("Stop", session_id="next").shown.state == "your_turn"


@given(st.sampled_from(list(RECORDINGS)), st.randoms(use_true_random=False))
def test_hearing_events_twice_shows_the_same_as_hearing_them_once(relay, name, random):
    records = RECORDINGS[name][: random.randint(1, len(RECORDINGS[name]))]

    def shown(played):
        relay.reset()
        play(relay, name, played)
        return [
            (each.shown.state, each.foremost.activity, list(each.foremost.subagents), each.title)
            for each in relay.state.live()
        ]

    repeated = [record for record in records for _ in range(random.randint(1, 3))]
    assert shown(repeated) == shown(records)


FIELDS = "session_id cwd prompt prompt_id tool_name tool_input tool_use_id file_path command description agent_id agent_type source error background_tasks id type status session_title transcript_path notification_type"
NAMES = st.sampled_from(FIELDS.split())
TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(
    ["Read", "Write", "Agent", "subagent", "running", "rate_limit", "/", os.sep * 5000]
)
VALUES = st.recursive(
    TEXT | st.none() | st.integers(),
    lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v, max_size=3),
    max_leaves=5,
)
HOOKS = st.sampled_from(
    [(name, hook) for name, adapter in ADAPTERS.items() for hook in adapter.hooks]
)


@given(heard=st.lists(st.tuples(HOOKS, st.dictionaries(NAMES, VALUES, max_size=4)), max_size=5))
def test_whatever_a_hook_says_the_board_accepts_the_report(relay, heard):
    relay.reset()
    for (agent, hook), fields in heard:
        payload = {"session_id": "a", "cwd": str(relay.machine.home), "hook_event_name": hook}
        body = json.dumps({**payload, **fields}).encode()
        relay.intake.hear({**relay.env, "agent": agent}, body, respond=bytes)
    check(relay)
