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
from board.core import Board, in_background
from board.demo import cast
from board.demo.cast import Actor
from board.host import local_url
from board.items.demo import populate
from board.presence.states import OFFLINE_AFTER
from board.timeline.demo import delegation, errand

BEAT = 3.0
# In beats: a permission is granted and asked again, and parked work is taken and parked again.
ROUND, APPROVAL, HANDOFF = 30, range(14, 20), 20


class Clock:
    """The board's clock, which the demo winds back to give its story a past."""

    def __init__(self) -> None:
        self.behind = 0.0

    def __call__(self) -> float:
        return time.time() - self.behind


class Play:
    def __init__(self, board: Board, client: httpx.AsyncClient, clock: Clock) -> None:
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
        for actor in (cast.SILENT, cast.FINISHED):
            await self._enter(actor)
        done = {"session_id": cast.FINISHED.session_id, "type": "done"}
        await self.post(cast.FINISHED.owner, "/sessions", done)
        await self._hit_the_limit()
        await self._recount(cast.DEPARTED)
        self._clock.behind = 0
        for actor in cast.REGULARS:
            await self._enter(actor)
        for actor in (cast.ASKER, cast.PAINTER):
            await self._recount(actor)
        build = {"session_id": "ci-5120", "machine": "ci", "repo": "api", "type": "runner"}
        await self.post(cast.MARTEN, "/sessions", {**build, "goal": "Test suite on main"})

    async def act(self, beat: int) -> None:
        moment = beat % ROUND
        for actor in cast.REGULARS:
            approved = actor is cast.ASKER and moment in APPROVAL
            await self._report(actor, beat, "working" if approved else actor.state)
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

    async def _enter(self, actor: Actor) -> None:
        await self._report(actor, 0, actor.state)
        if actor.claim:
            path = f"/sessions/{actor.session_id}/claim"
            await self.post(actor.owner, path, {"item": actor.claim})
        story = {"session_id": actor.session_id, "goal": actor.goal, "current_step": actor.step}
        await self.post(actor.owner, "/sessions", story)

    async def _recount(self, actor: Actor) -> None:
        about = {"title": actor.goal, "repo": actor.repo, "agent": actor.agent}
        upload = errand(about, actor.files[0], self._clock() - actor.age, not actor.waiting_for)
        await self.post(actor.owner, f"/sessions/{actor.session_id}/timeline", upload)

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

    async def _report(self, actor: Actor, beat: int, state: str, **more: object) -> None:
        now = self._clock()
        last, since = self._since.get(actor.session_id, (state, now - actor.age))
        since = since if last == state else now
        self._since[actor.session_id] = (state, since)
        path = f"/home/demo/{actor.repo}/{actor.branch.partition('/')[2]}"
        pull = actor.pull_request and {"number": actor.pull_request, "title": actor.goal}
        report = {
            "session_id": actor.session_id,
            "vouched": True,
            "agent": actor.agent,
            "repo": actor.repo,
            "repo_id": f"example.com/acme/{actor.repo}",
            "path": path,
            "active_branch": actor.branch,
            "active_pr": pull,
            "worktrees": [{"path": path, "branch": actor.branch, "pr": pull}],
            "state": state,
            "state_age": now - since,
            "waiting_for": actor.waiting_for if state == actor.state else None,
            "activity": actor.activities[beat % len(actor.activities)]
            if actor.activities
            else None,
            "subagents": [{"agent_id": label, "label": label} for label in actor.subagents],
            "files": dict.fromkeys(actor.files, ""),
            **more,
        }
        batch = {"relay": "demo", "seq": next(self._seq), "machine": cast.MACHINES[actor.owner]}
        await self.post(
            actor.owner, "/events", {**batch, "version": __version__, "sessions": [report]}
        )


@asynccontextmanager
async def layer(app: Quart, board: Board) -> AsyncIterator[None]:
    assert isinstance(board.clock, Clock)
    app.config["BANNER"] = "Demo: an invented team"
    async with (
        httpx.AsyncClient(
            base_url=local_url(board.settings), trust_env=False, timeout=30
        ) as client,
        in_background(Play(board, client, board.clock).run()),
    ):
        yield
