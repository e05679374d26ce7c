"""Whom the host has shut out: by removing them, or by taking them off GitHub's allowlist.

Credentials are signed and not stored, so the board cannot list all that a person holds. It keeps
the time at which they were shut out, and refuses whatever was issued to them until then.
"""

from collections.abc import Callable

from board.errors import Unauthorized, Unavailable
from board.storage.credentials import CredentialStore, Person


class People:
    def __init__(
        self,
        store: CredentialStore,
        clock: Callable[[], float],
        allowed_logins: frozenset[str] | None,
    ) -> None:
        self._store = store
        self._clock = clock
        self._allowed_logins = allowed_logins
        self._by_owner: dict[str, Person] = {}
        self._unsaved: set[str] = set()

    async def load(self) -> None:
        """Read the people, and note who has left the allowlist or is back on it."""
        self._by_owner = {person.owner: person for person in await self._store.people()}
        for person in list(self._by_owner.values()):
            is_listed = person.login is None or self.allows(person.login)
            if is_listed and person.unlisted_at is not None:
                self._update(person._replace(unlisted_at=None))
            elif not is_listed and person.unlisted_at is None:
                self._update(person._replace(unlisted_at=self._clock()))

    def allows(self, login: str) -> bool:
        return self._allowed_logins is None or login.lower() in self._allowed_logins

    def refusal(self, owner: str, issued_at: float) -> Unauthorized | None:
        """Return why a credential that the owner was given at that time is dead, if it is."""
        person = self._by_owner.get(owner)
        if person is None:
            return None
        if person.removed_at is not None and issued_at <= person.removed_at:
            return Unauthorized(f"{owner} was removed from this board", reason="removed")
        if person.unlisted_at is not None and issued_at <= person.unlisted_at:
            return Unauthorized(f"{person.login} is no longer on this board's allowlist")
        return None

    def removed(self) -> set[str]:
        """Return the owners who were removed, and have used no invite since."""
        return {person.owner for person in self._by_owner.values() if person.is_removed}

    def is_removed(self, owner: str, login: str) -> bool:
        """Return whether a GitHub user was removed, under this email or an earlier one."""
        return any(
            person.is_removed and (person.owner == owner or person.login == login)
            for person in self._by_owner.values()
        )

    def note_login(self, owner: str, login: str) -> None:
        """Remember an owner's GitHub login, so that the allowlist also ends what invites gave."""
        person = self._get(owner)
        if person.login != login:
            self._update(person._replace(login=login, unlisted_at=None))

    async def remove(self, owner: str, at: float) -> None:
        before = self._get(owner)
        # In memory first, or a credential issued during the write would outlive the removal.
        self._update(before._replace(removed_at=max(at, before.removed_at or 0), is_removed=True))
        try:
            await self.save()
        except Unavailable:
            self._update(before)
            raise

    def readmit(self, owner: str) -> None:
        """Let the owner sign in with GitHub again. What they held before stays dead."""
        person = self._get(owner)
        if person.is_removed:
            self._update(person._replace(is_removed=False))

    async def save(self) -> None:
        owners = set(self._unsaved)
        if not owners:
            return
        self._unsaved.clear()
        try:
            await self._store.save_people(self._by_owner[owner] for owner in owners)
        except Unavailable:
            self._unsaved |= owners
            raise

    def _get(self, owner: str) -> Person:
        return self._by_owner.get(owner) or Person(owner)

    def _update(self, person: Person) -> None:
        self._by_owner[person.owner] = person
        self._unsaved.add(person.owner)
