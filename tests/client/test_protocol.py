"""The client's types of our own protocols, held against the server's."""

import dataclasses

import pytest

from board.presence import inputs, model, notices, reports
from board.timeline import inputs as timeline
from standup_client import sharing
from standup_client.git.carry import Handoff
from standup_client.git.pulls import PullRequest
from standup_client.relay import protocol
from standup_client.transcripts.entries import Agent, Entry
from standup_client.transcripts.outbox import About, as_event


def public_fields(record):
    return set(sharing.public(record(*["value"] * len(record._fields)), "full"))


@pytest.mark.parametrize(
    ("sent", "taken", "set_by_board"),
    [
        (protocol.Report, inputs.Report, ""),
        (protocol.RunningSubagent, inputs.RunningSubagent, ""),
        (protocol.Question, inputs.Question, ""),
        (protocol.Touch, inputs.Touch, ""),
        (protocol.Worktree, model.Worktree, ""),
        (PullRequest, model.PullRequest, ""),
        (Handoff, model.Handoff, "session_id upstream outdated"),
        (Agent, timeline.Agent, ""),
        (About, timeline.TimelineDetails, "share"),
    ],
)
def test_the_board_takes_each_public_field_and_expects_no_other(sent, taken, set_by_board):
    assert public_fields(sent) == taken.model_fields.keys() - set(set_by_board.split())


def test_the_board_takes_a_batch_and_a_timelines_events_as_they_are_sent():
    assert set(protocol.Batch._fields) == inputs.Batch.model_fields.keys()
    event = as_event(dict.fromkeys(public_fields(Entry)))
    assert event.keys() == timeline.Event.model_fields.keys()


@pytest.mark.parametrize(
    ("read", "answered"), [(protocol.Receipt, reports.Receipt), (protocol.Notice, notices.Notice)]
)
def test_the_relay_reads_each_field_of_the_boards_answer(read, answered):
    assert set(read._fields) == {field.name for field in dataclasses.fields(answered)}


def test_a_field_is_private_until_it_is_listed():
    class Report(protocol.Report):
        added_later = "private"

    assert sharing.public(Report("a"), "full") == {"session_id": "a"}
