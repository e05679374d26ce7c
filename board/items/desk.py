"""Changes to items: one at a time, on disk, and only then shown."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json

from board.auth.signing import Credential
from board.core import Board
from board.errors import Refusal
from board.items import holders, steps, views
from board.items.fields import Change
from board.items.guards import Step
from board.items.model import HELD, Actor, Item, State
from board.items.shelf import Shelf
from board.presence.model import PARKED, Key, name_of
from board.presence.rows import Row
from board.storage.items import ItemStore
from board.web.hub import frame

T = TypeVar("T")
Rule = Callable[[Item, Step], Item]


class Desk:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.shelf = Shelf(ItemStore(board.database), board.roster.scope)
        self._lock = asyncio.Lock()
        self._tasks: set[asyncio.Task[Any]] = set()

    async def open(self) -> None:
        items = await self.shelf.load()
        for item in items:
            self._alert(item)
        for owner in {item.owner for item in items}:
            for row in self.board.roster.rows(owner):
                self._notice_resume(None, row)
        self.board.roster.listen(self._notice_resume)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def in_turn(self, work: Awaitable[T]) -> asyncio.Future[T]:
        """Runs alone, and to its end even if the caller hangs up between disk and memory."""

        async def alone() -> T:
            async with self._lock:
                return await work

        task = asyncio.create_task(alone())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return asyncio.shield(task)

    async def step(self, item: Item, actor: Actor, version: int | None = None) -> Step:
        now, blockers = self.board.clock(), await self.shelf.blockers([item])
        attended = holders.is_attended(self.board.roster, item, now)
        return Step(actor, now, version, blockers[item.id], attended)

    async def commit(self, before: Item | None, item: Item) -> None:
        if item == before:
            return
        await self.shelf.save(item)
        blockers = await self.shelf.blockers([item])
        self.push(item.owner, item.repo, "item", item.id, views.card(item, blockers[item.id]))
        self._alert(item)
        if before and item.state is State.MERGED and before.state is not State.MERGED:
            news = f"Merged in {item.repo_name}: #{item.id} {item.title}"
            self.board.alerts.announce(views.responsible(before), news)
        if before and (before.holder, before.job) != (item.holder, item.job):
            await self.mirror(before, item)

    async def mirror(self, before: Item, item: Item) -> None:
        with suppress(Refusal):  # The item is the record, and it is saved already.
            await self.board.roster.change(
                item.owner, lambda ledger, now: holders.mirror(ledger, before, item, now)
            )

    def push(self, owner: str, repo: str, event: str, key: Hashable, data: object) -> None:
        message = frame(event, to_json(data))
        for viewer in self.board.hub.viewers(self.board.roster.scope(owner)):
            if viewer.repo in (None, repo, name_of(repo)):
                viewer.offer((event, key), message)

    def _alert(self, item: Item) -> None:
        if alert := views.alert(item):
            self.board.alerts.put(alert)
        else:
            self.board.alerts.clear(item.owner, item.claim)

    def _notice_resume(self, before: Row | None, after: Row | None) -> None:
        if after and after.session.claims and after.session.type != PARKED:
            session = after.session
            for id in holders.claimed(session) & self.shelf.live(session.owner).keys():
                if self.shelf.live(session.owner)[id].holder != session.key:
                    self.in_turn(self._follow_claim(id, session.key))

    async def _follow_claim(self, id: int, heir: Key) -> None:
        """Presence has moved the claim, so the item goes with it."""
        item, row = await self.shelf.get(heir.owner, id), self.board.roster.row(heir)
        if item.state not in HELD or item.holder == heir or row is None:
            return
        step = await self.step(item, holders.agent(self.board.roster, heir))
        if id in holders.claimed(row.session) and not step.is_attended:
            await self.commit(item, steps.hand_over(item, step))


class Call(NamedTuple):
    """One caller's use of the desk."""

    desk: Desk
    credential: Credential

    @property
    def owner(self) -> str:
        return self.credential.owner

    def actor(self, session_id: str | None, item: Item | None = None) -> Actor:
        """A token that names no session is the item's live holder, if that is its owner's."""
        roster, holder = self.desk.board.roster, item.holder if item else None
        if self.credential.is_person:
            return Actor(owner=self.owner, is_person=True)
        if session_id:
            return holders.agent(roster, Key(self.owner, session_id))
        if holder and holder.owner == self.owner and roster.row(holder):
            return holders.agent(roster, holder)
        return Actor(owner=self.owner)

    async def apply(
        self, request: Change, rule: Rule, as_holder: bool = True, dry_run: bool = False
    ) -> Item:
        """Only within `Desk.in_turn`."""
        before = await self.desk.shelf.get(self.owner, request.id)
        actor = self.actor(request.session_id, before if as_holder else None)
        item = rule(before, await self.desk.step(before, actor, request.version))
        if dry_run:
            return before
        await self.desk.commit(before, item)
        return item

    async def describe(self, item: Item) -> views.Json:
        step = await self.desk.step(item, self.actor(None))
        return {**views.card(item, step.blocked_by), "next": views.next_step(item, step)}
