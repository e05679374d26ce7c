"""Plays the cast as their relays and verbs would, over HTTP."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import httpx
from quart import Quart

from board import __version__
from board.auth.signing import Kind
from board.core import Services, in_background
from board.demo import cast
from board.demo.cast import DemoSession
from board.host import local_url
from board.items.demo import populate
from board.presence.states import OFFLINE_AFTER
from board.timeline.demo import delegation, errand

BEAT = 3.0
# In beats: a permission is granted and asked again, and parked work is taken and parked again.
ROUND, APPROVAL, HANDOFF = 30, range(14, 20), 20


class DemoClock:
    """The board's clock, which the demo winds back to give its story a past."""

    def __init__(self) -> None:
        self.behind = 0.0

    def __call__(self) -> float:
        return time.time() - self.behind


class Demo:
    def __init__(self, board: Services, client: httpx.AsyncClient, clock: DemoClock) -> None:
        self._client = client
        self._clock = clock
        self._tokens = {
            owner: board.access.issue(Kind.TOKEN, owner, label=machine)
            for owner, machine in cast.MACHINES.items()
        }
        self._origin = local_url(board.settings)
        self._link = board.access.issue(Kind.BROWSER_CODE, cast.VIEWER)
        self._seq = itertools.count(1)
        self._since: dict[str, tuple[str, float]] = {}

    async def run(self) -> None:
        await self.set_the_scene()
        await self._add_items()
        await asyncio.gather(self._keep_acting(), self._delegate())

    async def _keep_acting(self) -> None:
        for beat in itertools.count(1):
            await asyncio.sleep(BEAT)
            await self.act(beat)

    async def _delegate(self) -> None:
        while True:
            for pause, path, body in delegation(cast.DELEGATOR.session_id, self._clock()):
                await asyncio.sleep(pause)
                await self.post(cast.DELEGATOR.owner, path, body)
            await asyncio.sleep(BEAT)

    async def set_the_scene(self) -> None:
        self._clock.behind = 5 * OFFLINE_AFTER
        for session in (cast.SILENT, cast.FINISHED):
            await self._enter(session)
        done = {"session_id": cast.FINISHED.session_id, "type": "done"}
        await self.post(cast.FINISHED.owner, "/sessions", done)
        await self._hit_the_limit()
        await self._recount(cast.DEPARTED)
        self._clock.behind = 0
        for session in cast.REGULARS:
            await self._enter(session)
        for session in (cast.ASKER, cast.PAINTER):
            await self._recount(session)
        build = {"session_id": "ci-5120", "machine": "ci", "repo": "api", "type": "runner"}
        await self.post(cast.MARTEN, "/sessions", {**build, "goal": "Test suite on main"})

    async def act(self, beat: int) -> None:
        moment = beat % ROUND
        for session in cast.REGULARS:
            approved = session is cast.ASKER and moment in APPROVAL
            await self._report(session, beat, "working" if approved else session.state)
        if moment >= HANDOFF:
            await self._report(cast.HEIR, beat, "working")
        if moment == HANDOFF:
            path = f"/sessions/parked:{cast.LIMITED.session_id}/take"
            await self.post(cast.HEIR.owner, path, {"session_id": cast.HEIR.session_id})
        elif moment == 0:
            await self._report(cast.HEIR, beat, "working", ended=True)
            await self._hit_the_limit()

    async def post(self, owner: str, path: str, body: dict[str, Any]) -> Any:
        headers = {"Authorization": f"Bearer {self._tokens[owner]}"}
        # A visitor may dismiss any row, and the play goes on whatever the board then answers.
        return (await self._client.post(path, json=body, headers=headers)).json()

    async def _add_items(self) -> None:
        """Only a person may approve, so the viewer signs in as a browser would."""

        async def as_person(path: str, body: dict[str, Any]) -> Any:
            headers = {"Origin": self._origin}
            return (await self._client.post(path, json=body, headers=headers)).json()

        await as_person("/auth/link", {"code": self._link})
        await populate(as_person, partial(self.post, cast.MARTEN), "example.com/acme/api")

    async def _enter(self, session: DemoSession) -> None:
        await self._report(session, 0, session.state)
        if session.claim:
            path = f"/sessions/{session.session_id}/claim"
            await self.post(session.owner, path, {"item": session.claim})
        story = {
            "session_id": session.session_id,
            "goal": session.goal,
            "current_step": session.step,
        }
        await self.post(session.owner, "/sessions", story)

    async def _recount(self, session: DemoSession) -> None:
        about = {"title": session.goal, "repo": session.repo, "agent": session.agent}
        upload = errand(
            about, session.files[0], self._clock() - session.age, not session.waiting_for
        )
        await self.post(session.owner, f"/sessions/{session.session_id}/timeline", upload)

    async def _hit_the_limit(self) -> None:
        await self._enter(cast.LIMITED)
        handoff = {
            "reason": "usage limit",
            "resets_at": (self._clock() // 3600 + 3) * 3600,
            "dirty": 2,
            "ref": f"refs/standup/{cast.LIMITED.session_id}",
        }
        turn = str(next(self._seq))
        await self._report(
            cast.LIMITED, 0, "working", ended=True, park=handoff, turn=turn, worked=True
        )

    async def _report(self, session: DemoSession, beat: int, state: str, **more: object) -> None:
        now = self._clock()
        last, since = self._since.get(session.session_id, (state, now - session.age))
        since = since if last == state else now
        self._since[session.session_id] = (state, since)
        path = f"/home/demo/{session.repo}/{session.branch.partition('/')[2]}"
        pull = session.pull_request and {"number": session.pull_request, "title": session.goal}
        report = {
            "session_id": session.session_id,
            "vouched": True,
            "agent": session.agent,
            "repo": session.repo,
            "repo_id": f"example.com/acme/{session.repo}",
            "path": path,
            "active_branch": session.branch,
            "active_pr": pull,
            "worktrees": [{"path": path, "branch": session.branch, "pr": pull}],
            "state": state,
            "state_age": now - since,
            "waiting_for": session.waiting_for if state == session.state else None,
            "activity": session.activities[beat % len(session.activities)]
            if session.activities
            else None,
            "subagents": [{"agent_id": label, "label": label} for label in session.subagents],
            "files": dict.fromkeys(session.files, ""),
            **more,
        }
        batch = {"relay": "demo", "seq": next(self._seq), "machine": cast.MACHINES[session.owner]}
        await self.post(
            session.owner, "/events", {**batch, "version": __version__, "sessions": [report]}
        )


@asynccontextmanager
async def layer(app: Quart, board: Services) -> AsyncIterator[None]:
    assert isinstance(board.clock, DemoClock)
    app.config["BANNER"] = "Demo: an invented team"
    async with (
        httpx.AsyncClient(
            base_url=local_url(board.settings), trust_env=False, timeout=30
        ) as client,
        in_background(Demo(board, client, board.clock).run()),
    ):
        yield
