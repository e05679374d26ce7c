"""Whether a credential is good right now."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from board.auth.signing import MAX_LABEL, Credential, Kind, Signer
from board.auth.throttle import Throttle
from board.errors import NotFound, Unauthorized, Unavailable
from board.storage.credentials import CredentialStore, TokenRecord

SAVE_USE_EVERY = 30
# No credential is longer, and what is longer must not sit in the cache.
MAX_LENGTH = 4096

_USED = "this invite was already used"
_NAMES = {
    Kind.TOKEN: "a client token",
    Kind.COOKIE: "a browser's cookie",
    Kind.BROWSER_CODE: "a sign-in link for a browser",
    Kind.MACHINE_CODE: "a code for `standup login`",
    Kind.STATE: "the start of a sign-in with GitHub",
}


class Access:
    def __init__(
        self,
        signer: Signer,
        store: CredentialStore,
        clock: Callable[[], float],
        allowed_logins: frozenset[str] | None,
    ) -> None:
        self.throttle = Throttle(clock)
        self._signer = signer
        self._read = lru_cache(maxsize=4096)(signer.read)
        self._store = store
        self._clock = clock
        self._allowed_logins = allowed_logins
        self._tokens: dict[str, TokenRecord] = {}
        self._unsaved: set[str] = set()
        self._spent: set[str] = set()

    async def load(self) -> None:
        records = await self._store.tokens(self._signer.mark)
        self._tokens = {record.id: record for record in records}
        self._spent = await self._store.spent()

    def issue(self, kind: Kind, owner: str, login: str | None = None, label: str = "") -> str:
        return self._signer.issue(kind, owner, self._clock(), login, label)

    async def grant(self, owner: str, login: str | None, machine: str) -> str:
        """A new token, which its owner can see and revoke before it is ever used."""
        token = self.issue(Kind.TOKEN, owner, login, machine[:MAX_LABEL])
        self.admit(Kind.TOKEN, token)
        await self.save_use()
        return token

    def admit(self, kind: Kind, text: str) -> Credential:
        credential = self._read(text) if len(text) <= MAX_LENGTH else None
        if credential is None:
            raise Unauthorized("this board did not issue this credential, or its secret changed")
        if credential.kind is not kind:
            raise Unauthorized(f"this is {_NAMES[credential.kind]}, not {_NAMES[kind]}")
        self.check(credential)
        if kind is Kind.TOKEN:
            self._note_use(credential)
        return credential

    def check(self, credential: Credential) -> None:
        """Raises if a credential that was signed here is no longer good."""
        record = self._tokens.get(credential.id)
        if record and record.revoked_at is not None:
            raise Unauthorized("this token was revoked")
        if credential.id in self._spent:
            raise Unauthorized("this browser was signed out" if credential.is_person else _USED)
        if self._clock() > credential.expires_at:
            raise Unauthorized(f"this is {_NAMES[credential.kind]} that has expired")
        if credential.login and not self.allows(credential.login):
            raise Unauthorized(f"{credential.login} is no longer on this board's allowlist")

    def allows(self, login: str) -> bool:
        return self._allowed_logins is None or login.lower() in self._allowed_logins

    async def redeem(self, kind: Kind, code: str) -> Credential:
        invite = self.admit(kind, code.strip())
        if not await self._store.spend(invite.id, invite.expires_at, self._clock()):
            raise Unauthorized(_USED)
        return invite

    async def sign_out(self, cookie: Credential) -> None:
        await self._store.spend(cookie.id, cookie.expires_at, self._clock())
        self._spent.add(cookie.id)

    def tokens_of(self, owner: str) -> list[TokenRecord]:
        return [
            record
            for record in self._tokens.values()
            if record.owner == owner and record.revoked_at is None
        ]

    async def revoke(self, owner: str, token_id: str) -> None:
        record = self._tokens.get(token_id)
        if record is None or record.owner != owner:
            raise NotFound("id: you have no such token")
        revoked = record._replace(revoked_at=self._clock())
        await self._store.save_tokens([revoked], durable=True)
        self._tokens[token_id] = revoked

    async def save_use(self) -> None:
        ids, self._unsaved = self._unsaved, set()
        if ids:
            with suppress(Unavailable):  # The token's next use is saved instead.
                await self._store.save_tokens(self._tokens[id] for id in ids)

    async def keep_saving_use(self) -> None:
        while True:
            await asyncio.sleep(SAVE_USE_EVERY)
            await self.save_use()

    def _note_use(self, token: Credential) -> None:
        record = self._tokens.get(token.id) or TokenRecord(
            token.id, token.owner, token.label, token.issued_at
        )
        self._tokens[token.id] = record._replace(last_used_at=self._clock())
        self._unsaved.add(token.id)
