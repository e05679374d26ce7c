"""Claude Code's refusals and teammates, where hooks alone would give a wrong state."""

import os

import pytest

from standup_client.base import processes
from tests.support.transcripts import writer_for

THROTTLE = "API error: rate limit"
REFUSALS = [
    ("API Error: Request rejected (429) · Slow down", THROTTLE),
    ("API Error: Server is temporarily limiting requests (not your usage limit)", THROTTLE),
    ("You've hit your 5-hour limit · resets 6:37pm (UTC)", "usage limit"),
    ("API Error: Rate limit reached", "usage limit"),
]
TEAMMATE = {"id": "t1", "type": "teammate", "status": "running", "description": "Read"}


@pytest.fixture
def transcript(machine, clock):
    transcript = writer_for(machine, "a", machine.home)
    transcript.clock = clock
    return transcript


@pytest.mark.parametrize(("explanation", "reason"), REFUSALS)
def test_a_429_parks_unless_the_transcript_shows_no_limit(relay, transcript, explanation, reason):
    transcript.refusal(explanation)
    session = relay.hook("StopFailure", error="rate_limit", transcript_path=str(transcript.path))
    assert session.foremost.waiting_for == reason
    assert bool(session.parking) == (reason == "usage limit")


@pytest.mark.parametrize(("explanation", "reason"), REFUSALS)
def test_a_429_is_told_apart_without_hooks_too(relay, transcript, explanation, reason):
    relay.follow()
    transcript.prompt("Go")
    started = processes.look_up(os.getpid()).started
    relay.status("busy", procStart=started)
    transcript.refusal(explanation)
    relay.status("idle", procStart=started)
    session = relay.state.sessions["a"]
    assert session.foremost.waiting_for == reason
    assert bool(session.parking) == (reason == "usage limit")


def test_a_teammate_outlasts_its_leads_stop_but_not_being_killed(relay):
    helper = {"id": "helper", "type": "subagent", "status": "running", "description": "Help"}
    relay.hook("UserPromptSubmit", prompt="Go")
    relay.hook("SubagentStart", agent_id="reader")
    relay.hook("Stop", background_tasks=[TEAMMATE, helper])
    session = relay.hook("Stop", background_tasks=[TEAMMATE])
    assert (session.shown.state, list(session.foremost.subagents)) == ("waiting", ["reader"])
    relay.status("idle")
    assert session.shown.state == "your_turn"
