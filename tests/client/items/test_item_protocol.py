"""The client's records agree with what the board sends, and `--json` loses none of it."""

import json

import pytest

from standup_client.base.errors import Unconfirmed
from standup_client.items import protocol
from standup_client.items.calls import PAGE_SIZE, read
from tests.support.items import A, Party, Person


def filled_fields(record):
    """Each field that has a value in this record or one within it, as (type, name)."""
    if hasattr(record, "_fields"):
        for name, value in record._asdict().items():
            if value:
                yield type(record), name
                yield from filled_fields(value)
    elif isinstance(record, list | tuple):
        for each in record:
            yield from filled_fields(each)


async def test_every_field_that_the_client_reads_is_one_that_the_board_fills(app):
    person, agent = Party(app, person=True), Party(app, "author")
    id = await person.add(body="Soon")
    blocked = await person.add(depends_on=[id], needs_plan=True)
    ready = await person.transition(blocked, to="ready")
    await agent.claim_item(id)
    await agent.submit(id)
    await Party(app, "reviewer").review(id, body="Fine")
    item = await agent.get_item(id)
    catalogue = read(protocol.Catalogue, await agent.caller.call("GET", "/ops"))
    history = read(protocol.HistoryPage, item)

    records = [
        *(read(kind, each) for kind in (protocol.Card, protocol.Details) for each in (item, ready)),
        read(protocol.CardPage, await agent.list_items(limit=1)),
        history,
        *(read(protocol.Entry, entry) for entry in history.history),
        read(protocol.Entry, await agent.get_artifact(id, artifact=1)),
        read(protocol.Refusal, await agent.transition(id, to="merged", status=409)),
        catalogue,
        *(read(protocol.InputSchema, tool.inputSchema) for tool in catalogue.tools),
    ]
    kinds = [kind for kind in vars(protocol).values() if hasattr(kind, "_fields")]
    declared = {(kind, name) for kind in kinds for name in kind._fields}
    assert set(filled_fields(records)) == declared


def test_an_answer_of_another_shape_is_refused_by_the_name_of_its_field():
    with pytest.raises(Unconfirmed, match="items: must be a list"):
        read(protocol.CardPage, {"items": 3})


def test_the_bridge_passes_on_all_that_the_board_says_of_a_tool(desk, user):
    listed = desk.standup("mcp", input='{"id": 1, "method": "tools/list"}').stdout
    expected = user.request("GET", "/ops").json()["tools"]
    for schema in (tool["inputSchema"] for tool in expected):
        schema["required"] = [name for name in schema["required"] if name != "session_id"]
    assert json.loads(listed)["result"]["tools"] == expected


def test_json_output_has_every_field_and_the_whole_history(desk, user):
    person, agent = Person(user), desk.agent("author", desk.repo())

    def item(*arguments):
        return json.loads(agent.standup("item", *arguments, "--json").stdout)

    id = item("add", "Fix login")["id"]
    assert item("claim", id).items() < person.do("get_item", id).items()
    item("record", id, "commit", "--sha", A, "--body", "x" * 30_000)
    commit = person.do("get_artifact", id, artifact=4, limit=30_000)
    assert item("show", id, "--entry", 4) == commit
    assert item("show", id) == person.do("get_item", id)
    assert item("list") == {"items": person.do("list_items")["items"]}

    for number in range(PAGE_SIZE):
        person.do("note", id, text=f"Note {number}")
    [exported] = item("export")["items"]
    assert exported.keys() == person.do("get_item", id).keys()
    assert [entry["number"] for entry in exported["history"]] == list(range(1, PAGE_SIZE + 5))
    assert exported["history"][3] == commit
