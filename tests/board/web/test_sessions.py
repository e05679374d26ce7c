import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from board import __version__
from board.presence import inputs, ledger
from tests.support.app import Caller


async def test_an_absent_key_keeps_its_value_and_null_clears_it(ada):
    await ada.post("a", goal="Ship", current_step="Test", active_branch="main", unknown=1)
    row = await ada.call("POST", "/sessions", {"session_id": "a", "current_step": None})
    assert (row["goal"], row["current_step"], row["active_branch"]) == ("Ship", None, "main")
    assert row == await ada.row("a")


async def test_null_keeps_the_machine_repo_type_and_parent(ada):
    await ada.post("a", type="runner", parent_session_id="p")
    row = await ada.post("a", machine=None, repo=None, type=None, parent_session_id=None)
    assert [row[name] for name in ("machine", "repo", "type", "parent_session_id")] == [
        "desk",
        "api",
        "runner",
        "p",
    ]


async def test_the_owner_comes_from_the_credential(app, ada):
    await ada.post("a", owner="bo", goal="Mine")
    bo = Caller(app, "bo")
    assert await bo.call("GET", "/sessions") == {"sessions": []}
    await bo.post("a", goal="Theirs")
    await bo.call("DELETE", "/sessions/a", status=204)
    assert (await ada.row("a"))["goal"] == "Mine"


async def test_only_a_goal_or_a_step_dates_the_narrative(ada, clock):
    began = (await ada.post("a", goal="Ship"))["narrative_updated_at"]
    clock.advance(60)
    row = await ada.post("a", last_prompt="More")
    assert (row["narrative_updated_at"], row["registered_at"]) == (began, began + 60)


async def test_rows_are_listed_by_repo_then_machine_and_filtered_by_name_or_identity(ada):
    await ada.post("w", repo="web", machine="a")
    await ada.post("other", machine="c", repo_id="github.com/other/api")
    await ada.post("acme", machine="b", repo_id="github.com/acme/api")
    await ada.post("old", machine="a")
    assert list(await ada.rows()) == ["old", "acme", "other", "w"]
    assert list(await ada.rows("?repo=api")) == ["old", "acme", "other"]
    assert list(await ada.rows("?repo=github.com/acme/api")) == ["old", "acme"]
    assert list(await ada.rows("?repo=desk:/home/ada/api/.git")) == ["old"]


async def test_a_delete_takes_subagents_rows_and_leaves_the_parked_one(ada):
    await ada.post("a")
    await ada.post("a:x", parent_session_id="a")
    await ada.post("a:x:y", parent_session_id="a:x")
    await ada.act("a", "park")
    for _ in range(2):
        await ada.call("DELETE", "/sessions/a", status=204)
    assert list(await ada.rows()) == ["parked:a"]


async def test_rows_that_are_each_others_parents_can_be_deleted(ada):
    await ada.post("a", parent_session_id="b")
    await ada.post("b", parent_session_id="a")
    await ada.call("DELETE", "/sessions/a", status=204)
    assert await ada.rows() == {}


@pytest.mark.parametrize("safe", ["", "/"])
def test_any_id_that_can_be_created_can_be_deleted(user, safe):
    ids = ["a/b", "/a", "a/", "a//b", "a/take", "a/subagents/b", "?#%2F &", "会話 🙂", "x" * 200]
    for session_id in ids:
        user.post(session_id)
        assert user.request("DELETE", f"/sessions/{quote(session_id, safe)}").status_code == 204
        assert user.rows() == {}


async def test_subagent_labels_come_and_go(ada, clock):
    await ada.act("a", "subagents", 404, agent_id="x", label="Explore")
    await ada.post("a")
    await ada.act("a", "subagents", agent_id="x", label="Explore")
    clock.advance(5)
    row = await ada.act("a", "subagents", agent_id="x", label="Plan")
    assert row["subagents"] == [{"agent_id": "x", "label": "Plan", "started_at": clock() - 5}]
    await ada.call("DELETE", "/sessions/a/subagents/x", status=204)
    assert (await ada.row("a"))["subagents"] == []


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"session_id": ""}, "session_id"),
        ({"session_id": "x" * 201}, "session_id"),
        ({"session_id": "a\nb"}, "session_id"),
        ({"session_id": 7}, "session_id"),
        ({"machine": None}, "machine"),
        ({"repo": " "}, "repo"),
        ({"goal": "x" * 2001}, "goal"),
        ({"goal": "lone \ud800"}, "goal"),
        ({"goal": ["a"]}, "goal"),
        ({"parent_session_id": "a"}, "parent_session_id"),
        ({"active_pr": {"number": 1, "url": "javascript:alert(1)"}}, "active_pr.url"),
        ({"worktrees": [{"branch": "main"}]}, "worktrees.0.path"),
        ({"handoff": {"resets_at": float("nan")}}, "handoff.resets_at"),
        ({"tokens": {"input": 2**70}}, "tokens.input"),
    ],
)
async def test_a_bad_field_is_named_and_changes_nothing(ada, fields, named):
    body = {"session_id": "a", "machine": "desk", "repo": "api", **fields}
    assert (await ada.call("POST", "/sessions", body, 400))["error"].startswith(f"{named}: ")
    assert await ada.rows() == {}


@pytest.mark.parametrize(
    "body", [b"{", b"[]", b"null", b"\xff\xfe\xfd", b"[" * 100_000, b"9" * 5000], ids=len
)
async def test_a_body_that_is_no_json_object_is_refused(ada, body):
    assert (await ada.call("POST", "/sessions", body, 400))["error"].startswith("body: ")


async def test_errors_outside_any_route_are_json_too(ada):
    assert "1 MiB" in (await ada.call("POST", "/sessions", b" " * (2**20 + 1), 413))["error"]
    assert "route" in (await ada.call("GET", "/nowhere", status=404))["error"]
    assert "method" in (await ada.call("PUT", "/sessions", status=405))["error"]


async def test_control_and_bidi_characters_never_reach_a_reader(ada):
    row = await ada.post("a", goal="one\r\ntwo\x1b[2J\u202e\U000e0041 <script> 👩‍💻")
    assert row["goal"] == "one two[2J <script> 👩‍💻"


async def test_files_past_the_limit_are_counted(ada):
    row = await ada.post("a", files=[f"{number}.py" for number in range(503)])
    assert (len(row["files"]), row["files_omitted"]) == (500, 3)


async def test_an_owner_at_the_row_limit_can_still_update_and_remove(app, ada, monkeypatch):
    monkeypatch.setattr(ledger, "MAX_ROWS", 2)
    await ada.post("a")
    await ada.post("b")
    assert "limit" in (await ada.post("c", status=429))["error"]
    assert list((await ada.report("c"))["refused"]) == ["c"]
    await Caller(app, "bo").post("c")
    await ada.post("a", goal="Still here")
    await ada.call("DELETE", "/sessions/b", status=204)
    await ada.post("c")


async def test_health_and_configuration_need_no_credential(app):
    client = app.test_client()
    assert await (await client.get("/healthz")).json == {"status": "ok"}
    assert await (await client.get("/config")).json == {
        "github_client_id": None,
        "github_url": "https://github.com",
        "version": __version__,
    }
    assert (await client.get("/sessions")).status_code == 401


MODELS = [
    inputs.Post,
    inputs.Report,
    inputs.Question,
    inputs.Touch,
    inputs.Handoff,
    inputs.LabelRequest,
]
NAMES = st.sampled_from(
    sorted({"item", "owner", "number", "url"}.union(*(m.model_fields for m in MODELS)))
)
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
)
VALUES = st.recursive(
    SCALARS | st.sampled_from(["a", "b", "parked:a", "parked", "done", "CLAIMED: x", "needs_you"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)
ACTIONS = ["a/subagents", "a/claim", "a/release", "a/park", "b/claim", "parked:a/take", "%00/claim"]


@given(
    path=st.sampled_from(["", "events", *ACTIONS]),
    fields=st.dictionaries(NAMES, VALUES, max_size=3),
)
async def test_no_body_causes_a_500_or_spoils_a_read(ada, path, fields):
    body = {
        "session_id": "a",
        "machine": "desk",
        "repo": "api",
        "item": "x",
        "agent_id": "x",
        **fields,
    }
    if path == "events":
        path, body = "/events", {"relay": "r", "seq": 1, "machine": "desk", "sessions": [body]}
    else:
        path = f"/sessions/{path}".rstrip("/")
    response = await ada.client.post(path, data=json.dumps(body), headers=ada.headers)
    assert response.status_code == 200 or "error" in await response.json
    assert response.status_code < 500
    assert all(session_id.isprintable() for session_id in await ada.rows())
