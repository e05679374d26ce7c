"""Writes this format's fixture: a database as SQL, and what the board answered while it had it.

python -m tests.formats.record
"""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from board.storage.database import migrations
from tests.support.app import Caller, app_with
from tests.support.waiting import Clock

VERSION = len(migrations())
SHA = "a" * 40


async def presence(ada, person):
    await ada.report("a", files={"x.py": "1"}, edited=["x.py"], tokens={"input": 3})
    await ada.report("b", files={"x.py": "2"}, subagents=[{"agent_id": "s", "label": "Plan"}])
    await ada.post("a", goal="Fix the 登录", active_pr={"number": 7, "url": "https://a.test/7"})
    await ada.post("b:docs", parent_session_id="b")
    await ada.act("a", "claim", item="login")
    await ada.act("a", "park", handoff={"reason": "lunch", "dirty": 1})
    return [["GET", "/sessions", None], ["GET", "/auth/tokens", None]]


async def timeline(ada, person):
    events = [{"id": "1", "kind": "user", "at": 1, "text": "Go"}]
    upload = {"events": events, "agents": [{"id": "s", "label": "Plan"}], "about": {"title": "T"}}
    await ada.call("POST", "/sessions/b/timeline", upload)
    return [["GET", "/sessions/b/timeline", None]]


async def items(ada, person):
    def operate(caller, name, **fields):
        return caller.call("POST", f"/ops/{name}", fields)

    repo = "github.com/acme/api"
    await operate(person, "create_item", title="By hand", repo=repo, body="All of it")
    await operate(ada, "claim_item", id=1, session_id="b")
    await operate(ada, "record_artifact", id=1, kind="commit", sha=SHA)
    await operate(ada, "request_review", id=1)
    await operate(person, "record_artifact", id=1, kind="code_review", sha=SHA, verdict="approve")
    await operate(person, "create_item", title="By the runner", repo=repo)
    await operate(person, "transition", id=2, to="ready")
    await operate(ada, "next_job", runner="runner:1", repo=repo, machine="desk")
    await operate(person, "configure_repo", repo=repo, enforce=True)
    reads = [["POST", "/ops/get_item", {"id": id}] for id in (1, 2)]
    return [*reads, ["POST", "/ops/overview", {}]]


async def people(ada, person):
    host = Caller(ada.app, "local", person=True)
    await Caller(ada.app, "grace").call("GET", "/auth/me")
    await host.call("POST", "/auth/removals", {"owner": "grace"})
    return [["GET", "/auth/people", None, "local"]]


async def clones(ada, person):
    clone = {"id": "c", "former_ids": ["desk:/work/api/.git"], "has_origin": True}
    await ada.report("c", clone=clone)
    return []


async def read(app, method, path, body, owner="ada"):
    """Less the browsers, since whoever reads the fixture is one more."""
    answer = await Caller(app, owner, person=True).call(method, path, body)
    for holder in (answer, *answer.get("people", ())):
        holder.pop("browsers", None)
        holder.pop("current", None)
    return answer


async def record(path):
    async with app_with(Clock(), standup_db_path=path) as app:
        ada, person = Caller(app), Caller(app, person=True)
        layers = [presence, timeline, items, people, clones][:VERSION]
        reads = [read for fill in layers for read in await fill(ada, person)]
        return [[each, await read(app, *each)] for each in reads]


with tempfile.TemporaryDirectory() as folder:
    answers = asyncio.run(record(f"{folder}/standup.db"))
    with closing(sqlite3.connect(f"{folder}/standup.db")) as database:
        pragmas = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        sql = "\n".join([*pragmas, *database.iterdump(), ""])
here = Path(__file__).parent
(here / f"{VERSION}.sql").write_text(sql, "utf-8")
(here / f"{VERSION}.json").write_text(json.dumps(answers) + "\n")
