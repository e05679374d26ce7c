"""Calling operations, in this process and over a socket."""

import httpx

from board.auth.signing import Kind
from tests.support.app import Caller
from tests.support.waiting import eventually

REPO = "github.com/acme/api"
A, B, C = "a" * 40, "b" * 40, "c" * 40


class Party:
    """A person, or an agent's session. Each operation is a method that takes the item first."""

    def __init__(self, app, session_id=None, owner="ada", person=False):
        self.caller = Caller(app, owner, person)
        self.signature = {"session_id": session_id} if session_id else {}

    def __getattr__(self, name):
        def operate(id=None, status=200, **fields):
            body = {**({"id": id} if id else {}), **self.signature, **fields}
            return self.caller.call("POST", f"/ops/{name}", body, status)

        return operate

    async def add(self, title="Fix login", **fields):
        return (await self.create_item(**{"title": title, "repo": REPO, **fields}))["id"]

    async def submit(self, id, sha=A):
        await self.record_artifact(id, kind="commit", sha=sha)
        return await self.request_review(id)

    def review(self, id, verdict="approve", sha=A, **fields):
        return self.record_artifact(id, kind="code_review", sha=sha, verdict=verdict, **fields)

    async def refused(self, name, id, **fields):
        """The guards that failed, each with its remedy."""
        refusal = await getattr(self, name)(id, status=409, **fields)
        return {guard["name"]: guard["remedy"] for guard in refusal["guards"]}

    async def state(self, id):
        return (await self.get_item(id))["state"]


class Person:
    """A user who is signed in on the page of a running board."""

    def __init__(self, user):
        self.user, self._client = user, httpx.Client(trust_env=False, verify=False, timeout=20)
        code = user.server.issue(Kind.BROWSER_CODE, user.owner)
        self._client.headers.update({"Origin": user.url, "Connection": "close"})
        self._client.post(f"{user.url}/auth/link", json={"code": code}).raise_for_status()

    def do(self, name, id=None, **fields):
        body = {"id": id, **fields} if id else fields
        response = self._client.post(f"{self.user.url}/ops/{name}", json=body)
        assert response.status_code == 200, response.text
        return response.json()

    def add(self, title="Fix login", repo=REPO, **fields):
        return self.do("create_item", title=title, repo=repo, **fields)["id"]

    def history(self, id, *kinds):
        entries = self.do("get_item", id, limit=200)["history"]
        return [entry for entry in entries if not kinds or entry["kind"] in kinds]

    def expect(self, id, timeout=30, **fields):
        """Waits for the item to have these values, or ones that these functions accept."""

        def matching():
            item = self.do("get_item", id)
            fits = (w(item[k]) if callable(w) else item[k] == w for k, w in fields.items())
            return all(fits) and item

        return eventually(
            matching, timeout, lambda: f"wanted {fields} in {self.do('get_item', id)}"
        )
