"""The layer, stepped by hand, against a real board."""

import shutil

import pytest

from standup_client.agents.events import Event, Kind, Tool
from standup_client.relay.session import Session
from standup_client.relay.state import State
from standup_client.transcripts import layer as timelines
from standup_client.transcripts.layer import Timelines
from tests.support.transcripts import Writer, timeline_of, tokens_of


class Relay:
    def __init__(self, user, clock, folder):
        self.user, self.folder, self.state = user, folder, State(clock)
        self.state.config = self.state.config._replace(url=user.url, token=user.token)
        self.layer = Timelines(self.state)

    def add(self, writer, **fields):
        places = {"config_folder": str(self.folder), "transcript": str(writer.path)}
        session = Session(writer.session_id, "claude", writer.cwd, **places, **fields)
        self.state.add(session)
        return session

    def hear(self, session, kind, **fields):
        self.state.clock.advance(0.5)
        self.layer.observe(session, Event(kind, session.session_id, **fields))

    def settle(self):
        for _ in range(2):
            while self.layer.step():
                pass

    def events(self, *kinds, session_id="s"):
        self.settle()
        events = timeline_of(self.user, session_id)["events"]
        return [event for event in events if not kinds or event["kind"] in kinds]

    def texts(self, session_id="s"):
        return [event.get("text") for event in self.events("user", session_id=session_id)]


@pytest.fixture
def relays(user, clock, tmp_path):
    made = []
    yield lambda: made.append(Relay(user, clock, tmp_path)) or made[-1]
    for relay in made:
        relay.layer.close()


@pytest.fixture
def relay(relays):
    return relays()


@pytest.fixture
def main(tmp_path):
    main = Writer(tmp_path / "projects/-api/s.jsonl")
    main.prompt("One\nand more")
    main.say("Done")
    return main


def test_a_session_with_no_hooks_gets_its_title_prompt_and_tokens(relay, main):
    main.title("A title")
    session = relay.add(main, discovered=True)
    relay.settle()
    assert (session.title, session.last_prompt, session.tokens) == ("A title", "One", tokens_of(1))
    assert relay.state.unsent.pop("s") is False
    relay.settle()
    assert not relay.state.unsent


def test_a_new_relay_duplicates_nothing(relays, main, user):
    first, second = relays(), relays()
    first.add(main)
    main.tool("Read", file_path="a.py")
    before = first.events()
    cursor = timeline_of(user, "s")["next"]
    second.add(main)
    assert second.events() == before
    assert user.request("GET", f"/sessions/s/timeline?after={cursor}").json()["events"] == []


def test_lines_that_are_written_after_the_session_has_left_still_arrive(relay, main, clock):
    session = Session("s", "claude", "/", config_folder=str(relay.folder), ended_at=clock.now)
    session.transcript = str(main.path)
    relay.hear(session, Kind.END)
    relay.settle()
    main.prompt("Late")
    assert relay.texts() == ["One", "Late"]
    assert relay.layer.is_busy()
    assert not relay.state.unsent
    clock.advance(timelines.LAST_LINES + 1)
    relay.settle()
    assert not relay.layer.is_busy()


def test_a_replaced_transcript_replaces_the_timeline_and_the_tokens(relay, main):
    session = relay.add(main)
    relay.settle()
    main.path.write_bytes(main.user_line("Another"))
    assert relay.texts() == ["Another"]
    assert session.tokens == tokens_of(0)


def test_sharing_less_takes_back_what_was_shared(relay, main):
    session = relay.add(main, share="full")
    assert relay.texts() == ["One\nand more"]
    session.share, session.title = "facts", "A title"
    assert relay.texts() == [None]
    assert not session.title


def test_sharing_less_takes_back_what_hooks_told(relay, user):
    session = Session("s", "codex", "/work/api", share="full", last_prompt="PRIVATE")
    relay.state.add(session)
    relay.hear(session, Kind.PROMPT, text="PRIVATE")
    relay.hear(session, Kind.SUBAGENT_START, agent_id="a", text="PRIVATE")
    assert relay.texts() == ["PRIVATE"]
    session.share = "facts"
    relay.hear(session, Kind.PROMPT, text="PRIVATE")
    assert relay.texts() == [None]
    assert "PRIVATE" not in str(timeline_of(user, "s"))


def test_a_fork_that_does_not_mark_its_copies_counts_them_once(relay, main):
    parent = relay.add(main)
    relay.settle()
    fork = Writer(shutil.copy(main.path, main.path.with_stem("fork")), clock=main.clock)
    fork.say("Mine", output=7)
    forked = relay.add(fork)
    relay.settle()
    assert (parent.tokens, forked.tokens) == (tokens_of(1), tokens_of(1, output=7))


def test_two_folders_with_one_slug_keep_their_own_paths(relay, tmp_path):
    for name, folder in (("a", "/work/文档"), ("b", "/work/项目")):
        writer = Writer(tmp_path / f"projects/-work---/{name}.jsonl", folder)
        writer.tool("Read", file_path="/work/文档/说明.md")
        relay.add(writer)
    paths = [relay.events("tool", session_id=name)[0].get("path") for name in "ab"]
    assert paths == ["说明.md", None]


def test_a_board_that_was_away_or_lost_the_timeline_gets_all_of_it(relay, main, user, monkeypatch):
    config = relay.state.config
    relay.state.config = config._replace(token="revoked")
    session = relay.add(main)
    assert relay.texts() == []
    assert session.tokens == tokens_of(1)
    relay.state.config = config
    assert relay.texts() == ["One"]

    user.request("POST", "/sessions/s/timeline", {"reset": True})
    monkeypatch.setattr(timelines, "CONFIRM_EVERY", 0)
    assert relay.texts() == ["One"]


def test_long_messages_are_sent_in_requests_that_the_board_takes(relay, main):
    for _ in range(30):
        main.prompt("🙂" * 12_000)
    relay.add(main, share="full")
    assert [len(text) for text in relay.texts()[1:]] == [10_000] * 30


def test_another_agent_gets_a_timeline_from_its_hooks(relay, user):
    session = Session("s", "codex", "/work/api")
    relay.state.add(session)
    patch = Tool("apply_patch", edits=("a.py", "b.py"), command="COMMAND")
    relay.hear(session, Kind.PROMPT, text="Fix it\nnow")
    for _ in range(2):
        relay.hear(session, Kind.TOOL_START, tool=patch)
        relay.hear(session, Kind.TOOL_END, tool=patch)
    relay.hear(session, Kind.TOOL_START, tool=Tool("Task", delegates="Look around"))
    relay.hear(session, Kind.SUBAGENT_START, agent_id="a")
    relay.hear(session, Kind.TOOL_END, agent_id="a", tool=Tool("Shell", command="x", failed=True))
    relay.hear(session, Kind.SUBAGENT_STOP, agent_id="a")
    relay.hear(session, Kind.STOP, text="All REPLY")

    assert relay.texts() == ["Fix it"]
    beats = [(event["agent"], event["beat"]) for event in relay.events("tool")]
    assert beats[-2:] == [("", "edited 2 files"), ("a", "ran 1 command")]
    assert [event["ok"] for event in relay.events("results")] == [True, True, False]
    assert [(e["label"], e["seconds"]) for e in relay.events("report")] == [("Look around", 1)]
    page = timeline_of(user, "s")
    assert (page["source"], page["events"][-1]["kind"]) == ("hooks", "finish")
    assert "COMMAND" not in str(page)
    assert "REPLY" not in str(page)


def test_hooks_stand_in_until_a_late_transcript_appears(relay, tmp_path, clock):
    main = Writer(tmp_path / "s.jsonl")
    relay.hear(relay.add(main), Kind.PROMPT, text="By hook")
    assert relay.texts() == []
    clock.advance(10)
    assert relay.texts() == ["By hook"]
    main.prompt("By transcript")
    assert relay.texts() == ["By transcript"]
