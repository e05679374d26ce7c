"""The app in this process, on a clock that the test moves."""

import asyncio
import json
from contextlib import asynccontextmanager

from board.app import open_app
from board.auth.signing import Kind
from board.settings import Settings
from standup_client.api.sse import Decoder
from tests.support.server import SECRET

ORIGIN = "http://localhost"


class OwnSettings(Settings):
    """Deaf to the environment of whoever runs the tests."""

    @classmethod
    def settings_customise_sources(cls, settings_cls, init_settings, **_):
        return (init_settings,)


def app_with(clock, **settings):
    defaults = {"secret_key": SECRET, "standup_db_path": ":memory:"}
    return open_app(OwnSettings(**{**defaults, **settings}), clock)


class Caller:
    """An agent with a token, or a person with a cookie."""

    def __init__(self, app, owner="ada", person=False):
        self.app, self.owner, self._seq = app, owner, 0
        self.client = app.test_client(use_cookies=False)
        issue = app.board.access.issue
        if person:
            cookie = issue(Kind.COOKIE, owner, label=ORIGIN)
            self.headers = {
                "Cookie": f"standup_{app.board.settings.port}={cookie}",
                "Origin": ORIGIN,
            }
        else:
            self.headers = {"Authorization": f"Bearer {issue(Kind.TOKEN, owner)}"}

    async def call(self, method, path, body=None, status=200):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        response = await self.client.open(path, method=method, data=data, headers=self.headers)
        text = await response.get_data(as_text=True)
        assert response.status_code == status, text
        return json.loads(text) if text else None

    async def post(self, session_id, status=200, **fields):
        body = {"session_id": session_id, "machine": "desk", "repo": "api", **fields}
        return await self.call("POST", "/sessions", body, status)

    async def act(self, session_id, action, /, status=200, **body):
        return await self.call("POST", f"/sessions/{session_id}/{action}", body, status)

    async def report(self, session_id, machine="desk", seq=None, **fields):
        """As a relay would."""
        self._seq += 1
        report = {"session_id": session_id, "repo": "api", "repo_id": "github.com/acme/api"}
        report.update({"path": f"/work/{session_id}", "vouched": True, **fields})
        batch = {"relay": "r", "seq": seq or self._seq, "machine": machine, "sessions": [report]}
        return await self.call("POST", "/events", batch)

    async def rows(self, query=""):
        listing = await self.call("GET", f"/sessions{query}")
        return {row["session_id"]: row for row in listing["sessions"]}

    async def row(self, session_id):
        return (await self.rows())[session_id]

    @asynccontextmanager
    async def stream(self, path="/stream"):
        async with self.client.request(path, headers=self.headers) as connection:
            await connection.send_complete()
            try:
                yield Stream(connection)
            finally:
                await connection.disconnect()


class Stream:
    def __init__(self, connection):
        self._connection, self._decoder, self._messages = connection, Decoder(), []

    async def next(self):
        async with asyncio.timeout(10):
            while not self._messages:
                self._messages = self._decoder.feed(await self._connection.receive())
        event, data = self._messages.pop(0)
        return event, json.loads(data)
