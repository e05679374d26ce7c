"""A new format needs a fixture, from `record.py`. Those of earlier formats never change."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from board.storage.database import migrations
from tests.support.app import Caller, app_with


def as_then(now, then):
    """Less the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        if "remedy" in then:  # Its words are not stored, and may change.
            now = {**now, "remedy": then["remedy"]}
        return {name: as_then(now[name], then[name]) for name in then}
    if isinstance(then, list) and isinstance(now, list):
        return [as_then(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("version", range(1, len(migrations()) + 1))
async def test_a_database_of_each_format_opens_whole(version, tmp_path, clock):
    here, path = Path(__file__).parent, tmp_path / "standup.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript((here / f"{version}.sql").read_text("utf-8"))
    answers = (here / f"{version}.json").read_text()
    async with app_with(clock, standup_db_path=str(path)) as app:
        person = Caller(app, person=True)
        for (method, route, body, *owner), then in json.loads(answers):
            reader = Caller(app, *owner, person=True)
            assert as_then(await reader.call(method, route, body), then) == then
        await person.call("POST", "/ops/create_item", {"title": "New", "repo": "api"})
