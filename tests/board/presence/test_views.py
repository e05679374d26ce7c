"""The groups, order, counts and words that the board gives to every view."""

import json
import random

import pytest

from board.alerts import Alert
from board.presence.counts import Counts
from board.presence.ledger import Ledger
from board.presence.rows import encode
from standup_client.api.feed import EVENTS, BoardSnapshot, Ping
from standup_client.api.records import read
from standup_client.api.replica import Replica
from tests.support.app import Caller

API = "github.com/acme/api"


async def layout(caller):
    rows = (await caller.call("GET", "/snapshot"))["sessions"]
    rows.sort(key=lambda row: row["view"]["order"])
    return [(row["view"]["group"]["id"], row["session_id"]) for row in rows]


async def test_rows_are_by_repo_then_start_with_subagents_after_their_parents(ada, clock):
    for session_id, fields in {
        "runner": {"type": "runner"},
        "parked:p": {"type": "parked"},
        "w": {"repo": "web"},
        "z": {"repo_id": API},
        "a": {"repo": "API"},
        "z:tests": {"parent_session_id": "z"},
    }.items():
        clock.advance(1)
        await ada.post(session_id, **fields)
    assert await layout(ada) == [
        (f"repo {API}", "z"),
        (f"repo {API}", "z:tests"),
        (f"repo {API}", "a"),
        ("repo named web", "w"),
        ("parked", "parked:p"),
        ("other", "runner"),
    ]


async def test_a_row_with_no_identity_joins_neither_of_two_repos_of_its_name(ada):
    await ada.post("a")
    await ada.post("b", repo_id=API)
    await ada.post("c", repo_id="github.com/fork/api")
    assert ("repo named api", "a") in await layout(ada)
    await ada.call("DELETE", "/sessions/c", status=204)
    assert (f"repo {API}", "a") in await layout(ada)


async def test_only_your_own_turns_are_counted_and_no_runner_is(team):
    ada, bo = Caller(team, "ada"), Caller(team, "bo")
    for caller in (ada, bo):
        await caller.post("asking", state="needs_you", files=["x.py"])
        await caller.post("finished", state="your_turn")
        await caller.post("busy")
    await ada.post("runner", type="runner")
    team.board.alerts.put(Alert("item 1", "ada", "api", API, "Ship", "review", 1, ""))
    counts = (await ada.call("GET", "/snapshot"))["counts"]
    counted = {name: number for name, number in counts.items() if number}
    assert counted == {"needs_you": 2, "your_turn": 1, "working": 2, "overlaps": 1}


async def change_something(team, clock, dice):
    caller, session_id = Caller(team, dice.choice(["ada", "bo"])), dice.choice("abcd")
    action = dice.choice(["post"] * 6 + ["remove", "park", "rename", "wait", "alert"])
    if action == "remove":
        await caller.call("DELETE", f"/sessions/{session_id}", status=204)
    elif action == "wait":
        clock.advance(dice.choice([1, 2000, 15_000]))
        await team.board.roster.sweep()
    elif action == "alert":
        team.board.alerts.clear("ada", f"item {dice.choice('ab')}")
        team.board.alerts.put(Alert(f"item {session_id}", "ada", "api", API, "Go", "plan", 1, ""))
    else:
        await caller.post(
            session_id,
            **dice.choice([{"repo": "web"}, {"repo_id": None}, {"repo_id": API}, {"repo": "API"}]),
            type=dice.choice(["agent"] * 4 + ["done", "runner"]),
            state=dice.choice(["working", "needs_you", "your_turn"]),
            files=dice.sample(["x", "y", "z"], 1),
            title=dice.choice([None, "A title"]),
            goal=dice.choice([None, "Ship"]),
            parent_session_id=dice.choice([None, *"abcd".replace(session_id, "")]),
        )
    if action == "park":
        await caller.act(session_id, "park")
    elif action == "rename":
        await caller.act(session_id, "name", name=dice.choice([None, "Ship", "A title"]))


def afresh(team, now, repo):
    """Ada's views and counts, as a board that has just started would give them."""
    ledger = Ledger(row.session for row in team.board.roster.rows("ada"))
    rows = [encode(ledger, session, now) for session in ledger]
    views = {
        row.session.key: json.loads(row.with_view(row.session.owner == "ada"))["view"]
        for row in rows
        if row.is_in(repo)
    }
    alerts = team.board.alerts.seen_by("ada", repo)
    return views, Counts("ada", repo, rows).as_json(len(alerts))


@pytest.mark.parametrize(("seed", "repo"), [(1, None), (2, None), (3, API)])
async def test_a_live_view_equals_one_that_is_worked_out_afresh(team, clock, seed, repo):
    query = f"?repo={repo}" if repo else ""
    ada, dice, live = Caller(team, "ada"), random.Random(seed), Replica()
    async with ada.stream(f"/stream{query}") as stream, ada.stream(f"/stream{query}") as twin:
        live.apply(read(BoardSnapshot, (await stream.next())[1]))
        await twin.next()
        for _ in range(150):
            await change_something(team, clock, dice)
            team.board.hub.ping()
            event = None
            while not isinstance(event, Ping):
                name, data = await stream.next()
                event = read(EVENTS[name], data)
                live.apply(event)
            views, counts = afresh(team, clock(), repo)
            assert {row.key: row.raw["view"] for row in live.rows.values()} == views
            assert live.counts._asdict() == counts
    reloaded = Replica()
    reloaded.apply(read(BoardSnapshot, await ada.call("GET", f"/snapshot{query}")))
    assert (live.rows, live.alerts, live.counts) == (
        reloaded.rows,
        reloaded.alerts,
        reloaded.counts,
    )
