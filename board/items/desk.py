"""Changes to items: one at a time, on disk, and only then shown."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic_core import to_json

from board.auth.signing import Credential
from board.core import Board
from board.items import holders, steps, views
from board.items.fields import Change
from board.items.guards import Step
from board.items.model import Actor, Item, State
from board.items.repos import Relocation, Repos
from board.items.shelf import Shelf
from board.presence.held_items import Transfer
from board.presence.identities import is_qualified
from board.presence.item_layer import Enclosure, ItemLayer
from board.presence.ledger import Ledger
from board.presence.model import Key, name_of
from board.presence.rows import Row
from board.storage.database import Statement
from board.storage.items import ItemStore
from board.web.hub import frame

T = TypeVar("T")
Rule = Callable[[Item, Step], Item]


class Desk(ItemLayer):
    def __init__(self, board: Board) -> None:
        self.board = board
        self.shelf = Shelf(ItemStore(board.database), board.roster.scope)
        self.repos = Repos(board, self.shelf)
        self._lock = asyncio.Lock()
        self._has_turn: asyncio.Task[Any] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    async def open(self) -> None:
        items = await self.shelf.load()
        for item in items:
            self._alert(item)
        for owner in {item.owner for item in items}:
            await self._show_holders(owner, [item for item in items if item.owner == owner])
        for owner in self.shelf.owners:
            await self.file_strays(owner)
        self.board.roster.items = self
        self.board.roster.listen(self._notice_repo)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def in_turn(self, work: Awaitable[T]) -> Awaitable[T]:
        """Runs alone, and to its end even if the caller hangs up between disk and memory."""
        if asyncio.current_task() is self._has_turn:
            return work

        async def alone() -> T:
            async with self._lock:
                self._has_turn = asyncio.current_task()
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
        if before and (before.holder, before.job) != (item.holder, item.job):
            await self.commit_with_rows(before, item)
        elif before and holders.for_presence(before) != holders.for_presence(item):
            await self._show_holders(item.owner, [item], self.shelf.saving(item))
        else:
            await self.shelf.save(item)
        await self.announce(item, before.repo if before else None)
        if before and item.state is State.MERGED and before.state is not State.MERGED:
            news = f"Merged in {item.repo_name}: #{item.id} {item.title}"
            self.board.alerts.announce(views.responsible(before), news)

    async def commit_with_rows(self, before: Item, item: Item) -> None:
        """Writes the item and the rows of those who work on it, in one transaction."""
        await self.board.roster.change(
            item.owner,
            lambda ledger, now: holders.arrange_rows(ledger, before, item, now),
            lambda _, now: self._enclosure([item], self.shelf.saving(item)),
        )

    def transferring(self, transfer: Transfer, now: float) -> Enclosure:
        roster, changed = self.board.roster, []
        for held in transfer.items:
            item = self.shelf.live(held.holder.owner)[held.id]
            step = Step(holders.agent(roster, transfer.heir or held.holder), now)
            if item.run and (transfer.heir is None or holders.is_attended(roster, item, now)):
                continue  # A runner takes its own work up again.
            if transfer.heir is None:
                changed.append(steps.release(item, step, ""))
            elif transfer.heir != item.holder:
                changed.append(steps.hand_over(item, step))
        enclosure = self._enclosure(changed, self.shelf.saving(*changed))

        def on_commit(ledger: Ledger) -> None:
            enclosure.on_commit(ledger)
            for item in changed:
                self.in_turn(self._announce_latest(item))

        return enclosure._replace(on_commit=on_commit)

    async def owners_in(self, owner: str, repo_id: str) -> set[str]:
        return await self.shelf.owners_in(owner, repo_id)

    async def moving(self, owner: str, old_ids: Collection[str], repo_id: str) -> Enclosure:
        move = await self.repos.relocation(owner, old_ids, repo_id)
        if move is None:
            return Enclosure()
        switches = self.shelf.moving_switches(owner, move.old_repos, repo_id, move.settings)
        enclosure = self._enclosure(move.items, [*self.shelf.saving(*move.items), *switches])

        def on_commit(ledger: Ledger) -> None:
            enclosure.on_commit(ledger)
            self._announce_move(move)

        return enclosure._replace(on_commit=on_commit)

    async def move(self, owner: str, old_repo: str, repo: str) -> None:
        """Moves all the items and the switches of one repo into another."""
        enclosure = await self.moving(owner, [old_repo], repo)
        await self.board.roster.change(owner, lambda ledger, now: None, lambda _, now: enclosure)

    async def file_strays(self, owner: str) -> None:
        for stray, repo in self.repos.strays(owner).items():
            await self.move(owner, stray, repo)

    async def announce(self, item: Item, former_repo: str | None = None) -> None:
        """Tells viewers of a committed item, and those of the repo that it was in."""
        blockers = await self.shelf.blockers([item])
        card = views.card(item, blockers[item.id])
        for repo in {item.repo, former_repo or item.repo}:
            self.push(item.owner, repo, "item", item.id, card)
        self._alert(item)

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

    def _announce_move(self, move: Relocation) -> None:
        switches = self.shelf.repos(move.owner)
        switches[move.repo] = move.settings
        for old in move.old_repos:
            del switches[old]
        for old in move.old_repos:
            for repo in (old, move.repo):
                self.push(move.owner, repo, "item_repo_moved", old, {"repo": old, "to": move.repo})
        settings = {"repo": move.repo, **move.settings.model_dump()}
        self.push(move.owner, move.repo, "item_repo", move.repo, settings)
        for item in move.items:
            self._alert(item)

    def _notice_repo(self, before: Row | None, after: Row | None) -> None:
        """A session in a repo that is new to the board may show what a short name meant."""
        if after is None or (before and before.session.repo_id == after.session.repo_id):
            return
        owner = after.session.owner
        if after.session.repo_id and not all(map(is_qualified, self.shelf.repos(owner))):
            self.in_turn(self.file_strays(owner))

    async def _announce_latest(self, item: Item) -> None:
        await self.announce(await self.shelf.get(item.owner, item.id))

    async def _show_holders(
        self, owner: str, items: list[Item], statements: Sequence[Statement] = ()
    ) -> None:
        """Tells presence who holds these items, in the transaction of the statements."""
        await self.board.roster.change(
            owner,
            lambda ledger, now: holders.reserve_names(ledger, items),
            lambda _, now: self._enclosure(items, statements),
        )

    def _enclosure(self, items: list[Item], statements: Sequence[Statement]) -> Enclosure:
        def on_commit(ledger: Ledger) -> None:
            self.shelf.remember(*items)
            for item in items:
                ledger.note_holder(item.id, holders.for_presence(item))

        return Enclosure(statements, on_commit)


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
