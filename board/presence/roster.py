"""The roster: rules applied in memory, committed in groups, and only then shown."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from board.errors import StartupError, Unavailable
from board.loops import repeat
from board.presence import expiry, following, reports
from board.presence.clones import Clones, KnownClone
from board.presence.held_items import Transfer
from board.presence.inputs import Batch
from board.presence.item_layer import ExtraWrites, ItemLayer
from board.presence.ledger import Ledger
from board.presence.model import Clone, Key, Session
from board.presence.rows import Row, encode, encode_unlisted
from board.presence.states import Lifetimes, shown_state_of
from board.presence.writer import Writer
from board.storage.sessions import SessionStore, clone_statements

T = TypeVar("T")
Rule = Callable[[Ledger, float], T]
Listener = Callable[[Row | None, Row | None], None]
BatchListener = Callable[[str, Batch], Awaitable[None]]

TEAM = ""
SWEEP_EVERY = 1.0
MAX_RELAYS = 10_000
# A healthy board serves a write within this many seconds.
CHECK_TIMEOUT = 3.0

log = logging.getLogger(__name__)


class _Job(NamedTuple):
    scope: str
    rule: Rule[Any]
    # Gives other writes for the same transaction, from what the rule returned.
    extra_writes: Callable[[Any, float], ExtraWrites] | None = None


class Roster:
    """Rules work on ledgers, which run ahead of the database. Readers get rows, which never do."""

    def __init__(
        self, store: SessionStore, clock: Callable[[], float], lifetimes: Lifetimes, team: bool
    ) -> None:
        self._store = store
        self._clock = clock
        self._lifetimes = lifetimes
        self._team = team
        self.items = ItemLayer()
        self._ledgers: defaultdict[str, Ledger] = defaultdict(Ledger)
        self._rows: defaultdict[str, dict[Key, Row]] = defaultdict(dict)
        self._sorted: dict[str, list[Row]] = {}
        self._listeners: list[Listener] = []
        self._batch_listeners: list[BatchListener] = []
        self._writer = Writer(self._commit)
        # Scopes whose ledgers may differ from the database, because a commit was cut short.
        self._out_of_sync: set[str] = set()
        # Rows that could not be encoded. Each sweep tries them again.
        self._unpublished: set[Key] = set()
        self._latest_batch: dict[tuple[str, str], int] = {}

    async def load(self) -> None:
        for scope, sessions in (await self._read()).items():
            self._restore(scope, sessions)
        for data in await self._store.load_clones():
            known = KnownClone.model_validate_json(data)
            self.clones(known.owner).put(known)

    def scope(self, owner: str) -> str:
        """Names the set of owners who see each other."""
        return TEAM if self._team else owner

    def listen(self, listener: Listener) -> None:
        """It is called with a row before and after each committed change."""
        self._listeners.append(listener)

    def listen_to_batches(self, listener: BatchListener) -> None:
        """It is awaited with the owner and each batch, and the batch fails if it does."""
        self._batch_listeners.append(listener)

    def row(self, key: Key) -> Row | None:
        return self._rows[self.scope(key.owner)].get(key)

    def rows(self, owner: str, repo: str | None = None) -> list[Row]:
        """What this owner may see, by repo and then machine. Later changes leave the list alone."""
        scope = self.scope(owner)
        if scope not in self._sorted:
            self._sorted[scope] = sorted(self._rows[scope].values(), key=_listing_order)
        rows = self._sorted[scope]
        return rows if repo is None else [row for row in rows if row.is_in(repo)]

    def clones(self, owner: str) -> Clones:
        return self._ledgers[self.scope(owner)].clones

    def render(self, session: Session) -> Row:
        """A session that is no longer listed, as a row."""
        return encode_unlisted(session, self._clock())

    async def change(
        self,
        owner: str,
        rule: Rule[T],
        extra_writes: Callable[[T, float], ExtraWrites] | None = None,
    ) -> T:
        """Applies the rule atomically, and returns once its changes are committed and pushed."""
        outcome: T = await self._writer.submit(_Job(self.scope(owner), rule, extra_writes))
        return outcome

    async def transfer(self, owner: str, rule: Rule[tuple[T, Transfer]]) -> T:
        """As `change`, for a rule that passes work items on. They are in the same transaction."""

        def extra_writes(outcome: tuple[T, Transfer], now: float) -> ExtraWrites:
            return self.items.transferring(outcome[1], now)

        result, _ = await self.items.in_turn(self.change(owner, rule, extra_writes))
        return result

    async def write(self, owner: str, rule: Rule[Key]) -> Row:
        """As `change`, for a rule that names the row which it wrote."""
        session = await self.change(owner, lambda ledger, now: ledger.require(rule(ledger, now)))
        if session.clone:
            with suppress(Unavailable):  # The row is written, and its next write tries again.
                await self.recognise(owner, session.repo_id, session.clone)
        row = self.row(session.key)
        if row and row.session is session:
            return row
        # A later rule has changed the row again, or removed it.
        return self.render(self._ledgers[self.scope(owner)].with_items(session))

    async def recognise(self, owner: str, repo_id: str | None, clone: Clone | None) -> None:
        """Notes what a clone calls its repo. If that has changed, the repo's work follows."""
        if repo_id and clone and self.clones(owner).is_news(owner, repo_id, clone, self._clock()):
            seen = KnownClone(owner=owner, repo_id=repo_id, clone=clone, seen_at=self._clock())
            await self.items.in_turn(self._follow(seen))

    async def receive(self, owner: str, batch: Batch) -> reports.Receipt:
        """A batch that a later one has overtaken is dropped: it would bring old state back."""
        for report in batch.sessions:
            if report.clone:
                await self.recognise(owner, report.repo_id, report.clone)
        relay = (owner, batch.relay)
        if batch.seq < self._latest_batch.get(relay, 0):
            return reports.Receipt()
        self._latest_batch.pop(relay, None)
        self._latest_batch[relay] = batch.seq
        if len(self._latest_batch) > MAX_RELAYS:
            del self._latest_batch[next(iter(self._latest_batch))]
        for listener in self._batch_listeners:
            await listener(owner, batch)
        return await self.change(
            owner, lambda ledger, now: reports.receive(ledger, owner, batch, now)
        )

    async def sweep(self) -> None:
        """Removes what has expired, and pushes the changes of state that only time causes."""
        await asyncio.gather(*(self.change(scope, self._age(scope)) for scope in self._ledgers))

    async def check(self) -> None:
        """Raises `Unavailable` unless the writer serves a job promptly."""
        try:
            async with asyncio.timeout(CHECK_TIMEOUT):
                await self.change(TEAM, lambda ledger, now: None)
        except TimeoutError:
            raise Unavailable(f"the board served no write in {CHECK_TIMEOUT:g} s") from None

    async def keep_sweeping(self) -> None:
        await repeat(SWEEP_EVERY, self.sweep)

    async def keep_writing(self) -> None:
        await self._writer.run()

    async def _follow(self, seen: KnownClone) -> None:
        """Records the clone, and moves rows and items from its old identities, all at once."""
        owner, repo_id = seen.owner, seen.repo_id
        ledger = self._ledgers[self.scope(owner)]
        if not ledger.clones.is_news(owner, repo_id, seen.clone, seen.seen_at):
            return  # Another request brought the same news while this one waited.
        seen, old_ids = await following.plan(ledger, seen, self.items, self._team)
        moving = await self.items.moving(owner, old_ids, repo_id)
        surplus = [known for known in ledger.clones.surplus(owner) if known.key != seen.key]
        saving = clone_statements(
            seen.key, seen.model_dump_json(), [known.key for known in surplus]
        )

        def on_commit(ledger: Ledger) -> None:
            ledger.clones.put(seen)
            for known in surplus:
                ledger.clones.remove(known)
            moving.on_commit(ledger)

        await self.change(
            owner,
            lambda ledger, now: following.move(ledger, old_ids, repo_id, now),
            lambda _, now: ExtraWrites([*saving, *moving.statements], on_commit),
        )
        await self.items.file_strays(owner)

    async def _read(self) -> defaultdict[str, list[Session]]:
        """The sessions in the database, by scope."""
        adapter = TypeAdapter(Session)
        scopes = defaultdict(list)
        for data in await self._store.load():
            try:
                session = adapter.validate_python(from_json(data))
            except (ValueError, TypeError):
                raise StartupError(
                    "a session in the database is damaged; restore a backup, or move the file away"
                ) from None
            scopes[self.scope(session.owner)].append(session)
        return scopes

    def _restore(self, scope: str, sessions: list[Session]) -> None:
        self._ledgers[scope] = self._ledgers[scope].with_sessions(sessions)
        keys = [*self._rows[scope], *(session.key for session in sessions)]
        self._publish(scope, keys, self._clock())

    def _age(self, scope: str) -> Rule[None]:
        def rule(ledger: Ledger, now: float) -> None:
            expiry.sweep(ledger, now, self._lifetimes)
            rows = self._rows[scope]
            for session in ledger:
                row = rows.get(session.key)
                if row and row.shown != shown_state_of(session, now):
                    ledger.stale_rows.add(session.key)
            ledger.stale_rows.update(key for key in self._unpublished if ledger.get(key))

        return rule

    async def _commit(self, jobs: list[_Job]) -> list[Any]:
        if self._out_of_sync:
            stored = await self._read()
            for scope in self._out_of_sync:
                self._restore(scope, stored[scope])
            self._out_of_sync.clear()
        try:
            return await self._apply(jobs)
        except Exception:
            self._out_of_sync.update(job.scope for job in jobs)
            raise

    async def _apply(self, jobs: list[_Job]) -> list[Any]:
        now = self._clock()
        extras: list[tuple[str, ExtraWrites]] = []
        outcomes = [self._attempt(job, now, extras) for job in jobs]
        ledgers = {job.scope: self._ledgers[job.scope] for job in jobs}
        changed = {scope: dict(ledger.journal).keys() for scope, ledger in ledgers.items()}
        sessions = (
            (*key, _stored(ledgers[scope].stored(key)))
            for scope, keys in changed.items()
            for key in keys
        )
        records = [statement for _, extra in extras for statement in extra.statements]
        try:
            await self._store.save(sessions, records)
        except Exception as error:
            # Every outcome, refusals too, may rest on a change that is now undone.
            outcomes = [error] * len(jobs)
            for ledger in ledgers.values():
                ledger.undo()
        else:
            for scope, extra in extras:
                extra.on_commit(ledgers[scope])
        for scope, ledger in ledgers.items():
            ledger.journal.clear()
            self._publish(scope, changed[scope], now)
        return outcomes

    def _attempt(self, job: _Job, now: float, extras: list[tuple[str, ExtraWrites]]) -> Any:
        """Returns the rule's result or its exception, and adds to `extras` if it succeeds."""
        ledger = self._ledgers[job.scope]
        checkpoint = len(ledger.journal)
        try:
            outcome = job.rule(ledger, now)
            if job.extra_writes:
                extras.append((job.scope, job.extra_writes(outcome, now)))
        except Exception as error:
            ledger.undo(checkpoint)
            return error
        return outcome

    def _publish(self, scope: str, keys: Iterable[Key], now: float) -> None:
        """Shows what is committed. A row that fails holds up no other, and fails no write."""
        ledger = self._ledgers[scope]
        due = dict.fromkeys((*keys, *ledger.stale_rows))
        ledger.stale_rows.clear()
        for key in due:
            try:
                self._publish_row(scope, key, now)
            except Exception:
                if key not in self._unpublished:
                    log.exception("a row could not be shown, and will be tried again")
                self._unpublished.add(key)
            else:
                self._unpublished.discard(key)

    def _publish_row(self, scope: str, key: Key, now: float) -> None:
        ledger, rows = self._ledgers[scope], self._rows[scope]
        before, after = rows.get(key), None
        if session := ledger.get(key):
            after = encode(ledger, session, now)
            rows[key] = after
        elif before:
            del rows[key]
        if before is after or (before and after and before.looks_like(after)):
            return
        self._sorted.pop(scope, None)
        self._tell(before, after)

    def _tell(self, before: Row | None, after: Row | None) -> None:
        for listener in self._listeners:
            try:
                listener(before, after)
            except Exception:
                log.exception("a listener failed")  # It must not stop the board's only writer.


def _stored(session: Session | None) -> bytes | None:
    return None if session is None else to_json(session._asdict())


def _listing_order(row: Row) -> tuple[str, str, float, str]:
    session = row.session
    return session.repo, session.machine, session.started_at, session.session_id
