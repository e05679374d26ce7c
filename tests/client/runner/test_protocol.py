"""The runner's types agree with what the board sends and accepts, and with older journals."""

import json

from board.items.operations import runner as operations
from standup_client.base.typed import decode, encode
from standup_client.runner import protocol
from standup_client.runner.home import Home
from standup_client.runner.job import Job
from tests.support.items import REPO, A, B, Party

REQUEST = protocol.NextJobRequest("runner:1", REPO, None, "desk", (), True, False, "Idle")


async def test_a_job_and_its_result_have_the_same_fields_on_both_sides(app):
    person, runner = Party(app, person=True), Party(app)
    id = await person.add(body="Soon")
    await person.note(id, text="Use decimals")
    await person.transition(id, to="ready")

    assert set(REQUEST._fields) == set(operations.NextJobRequest.model_fields)
    reply = await runner.caller.call("POST", "/ops/next_job", encode(REQUEST))
    assert set(reply) == set(protocol.NextJobReply._fields)
    assert set(reply["job"]) == set(protocol.JobSpec._fields)
    assert set(reply["job"]["item"]) == set(protocol.Item._fields)
    assert set(reply["job"]["messages"][0]) == set(protocol.Message._fields)
    spec = decode(protocol.NextJobReply, reply).job
    assert (spec.role, spec.item.id, spec.item.body) == ("work", id, "Soon")
    assert spec.messages == (protocol.Message("note", "Use decimals", "ada"),)

    result = protocol.Result("done", "Did it", A, "b", B, "+1", "Hi", "Ok", ("Bash",), 5.0)
    request = protocol.finish_job_request(spec, result)
    assert set(request) == set(operations.FinishJobRequest.model_fields)
    assert await runner.finish_job(**request) == {"accepted": True}


def test_the_journal_of_the_first_release_is_read_and_a_damaged_one_is_no_boards(tmp_path):
    home = Home(str(tmp_path))
    item = {"id": 7, "title": "Fix login", "body": "", "created_at": 1.5}
    spec = {"id": "j", "role": "work", "session_id": "s", "started_at": 2.5, "item": item}
    spec |= {"rejected": None, "behind": False, "news": [], "plan": None, "sha": None}
    files = {
        "a/order.json": json.dumps({**spec, "board": "http://localhost:1"}),
        "a/result.json": json.dumps({"outcome": "paused", "sha": None, "rest_until": 9}),
        "b/order.json": '{"id": "k", "board": "http://local',
    }
    for name, text in files.items():
        (home.jobs / name).parent.mkdir(parents=True, exist_ok=True)
        (home.jobs / name).write_text(text)

    old, damaged = Job.read_journals(home)
    assert (old.board_url, old.item.id, old.spec.messages) == ("http://localhost:1", 7, ())
    assert old.result == protocol.Result("paused", rest_until=9)
    assert (damaged.board_url, damaged.folder.name) == ("", "b")
