"""The timelines' thread, stepped by hand, against a real board."""

import shutil

import pytest

from standup_client.agents.events import AgentEvent, Kind, Tool
from standup_client.relay.core.effects import Followed, FollowTimeline
from standup_client.relay.core.events import Login
from standup_client.relay.sinks.connections import Connections
from standup_client.relay.timelines import thread as timelines
from standup_client.sharing import Consent
from tests.support.transcripts import Writer, timeline_of, tokens_of


class Relay:
    def __init__(self, user, clock, folder):
        self.user, self.clock, self.folder = user, clock, folder
        self.connections, self.emitted = Connections(), []
        self.layer = timelines.Timelines(self.emitted.append, self.connections, clock)

    def add(self, writer=None, share="summary", **fields):
        """A session of Claude Code with this transcript, or else one of Cursor with none."""
        login = Login(self.user.url, self.user.token)
        session = Followed("s", "cursor", "", "", login, "desk", Consent("/work/api", share), share)
        if writer:
            session = session._replace(
                session_id=writer.session_id,
                agent="claude",
                agent_folder=str(self.folder),
                transcript=str(writer.path),
                consent=Consent(writer.cwd, share),
            )
        session = session._replace(**fields)
        self.layer.follow(FollowTimeline(session))
        return session

    def hear(self, session, kind, **fields):
        self.clock.advance(0.5)
        event = AgentEvent(kind, session.session_id, self.clock(), **fields)
        self.layer.follow(FollowTimeline(session, event))

    def read(self, session_id="s"):
        """What the relay's core was last told of the transcript."""
        return [event for event in self.emitted if event.session_id == session_id][-1]

    def settle(self):
        for _ in range(3):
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
        relay.connections.close()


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
    relay.add(main)
    relay.settle()
    _, titles, tokens = relay.read()
    assert (titles.best, titles.last_prompt, tokens) == ("A title", "One", tokens_of(1))
    relay.emitted.clear()
    relay.settle()
    assert relay.emitted == []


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
    relay.hear(relay.add(main, is_over=True), Kind.END)
    relay.settle()
    main.prompt("Late")
    assert relay.texts() == ["One", "Late"]
    assert relay.layer.is_busy
    clock.advance(timelines.LAST_LINES + 1)
    relay.settle()
    assert not relay.layer.is_busy


def test_a_replaced_transcript_replaces_the_timeline_and_the_tokens(relay, main):
    relay.add(main)
    relay.settle()
    main.path.write_bytes(main.user_line("Another"))
    assert relay.texts() == ["Another"]
    assert relay.read().tokens == tokens_of(0)


def test_sharing_less_takes_back_what_was_shared(relay, main):
    relay.add(main, share="full")
    assert relay.texts() == ["One\nand more"]
    relay.add(main, share="facts", title="A title")
    assert relay.texts() == [None]
    assert timeline_of(relay.user, "s")["title"] is None


def test_sharing_less_takes_back_what_hooks_told(relay, user):
    session = relay.add(share="full", title="PRIVATE")
    relay.hear(session, Kind.PROMPT, text="PRIVATE")
    relay.hear(session, Kind.SUBAGENT_START, agent_id="a", description="PRIVATE")
    assert relay.texts() == ["PRIVATE"]
    session = relay.add(share="facts", title="PRIVATE")
    relay.hear(session, Kind.PROMPT, text="PRIVATE")
    assert relay.texts() == [None]
    assert "PRIVATE" not in str(timeline_of(user, "s"))


def test_a_fork_that_does_not_mark_its_copies_counts_them_once(relay, main):
    relay.add(main)
    relay.settle()
    fork = Writer(shutil.copy(main.path, main.path.with_stem("fork")), clock=main.clock)
    fork.say("Mine", output=7)
    relay.add(fork)
    relay.settle()
    assert (relay.read().tokens, relay.read("fork").tokens) == (
        tokens_of(1),
        tokens_of(1, output=7),
    )


def test_two_folders_with_one_slug_keep_their_own_paths(relay, tmp_path):
    for name, folder in (("a", "/work/文档"), ("b", "/work/项目")):
        writer = Writer(tmp_path / f"projects/-work---/{name}.jsonl", folder)
        writer.tool("Read", file_path="/work/文档/说明.md")
        relay.add(writer)
    paths = [relay.events("tool", session_id=name)[0].get("path") for name in "ab"]
    assert paths == ["说明.md", None]


def test_a_board_that_was_away_or_lost_the_timeline_gets_all_of_it(relay, main, user, monkeypatch):
    relay.add(main, login=Login(user.url, "revoked"))
    assert relay.texts() == []
    assert relay.read().tokens == tokens_of(1)
    relay.add(main)
    assert relay.texts() == ["One"]

    user.request("POST", "/sessions/s/timeline", {"reset": True})
    monkeypatch.setattr(timelines, "CONFIRM_EVERY", -1)
    assert relay.texts() == ["One"]


def test_long_messages_are_sent_in_requests_that_the_board_takes(relay, main):
    for _ in range(30):
        main.prompt("🙂" * 12_000)
    relay.add(main, share="full")
    assert [len(text) for text in relay.texts()[1:]] == [10_000] * 30


def test_another_agent_gets_a_timeline_from_its_hooks(relay, user):
    session = relay.add()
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
