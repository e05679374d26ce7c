"""Whether a credential is good right now, and how one is earned and ended."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from board.auth.devices import Devices
from board.auth.people import People
from board.auth.signing import MAX_LABEL, Credential, Identity, Kind, Signer
from board.auth.throttle import Throttle
from board.errors import Unauthorized, Unavailable
from board.loops import repeat
from board.storage.credentials import CredentialStore, Device

SAVE_USE_EVERY = 30
# No credential is longer, and what is longer must not sit in the cache.
MAX_LENGTH = 4096

_USED = "this invite was already used"
_SIGNED_OUT = "this browser was signed out"
_NAMES = {
    Kind.TOKEN: "a client token",
    Kind.COOKIE: "a browser's cookie",
    Kind.BROWSER_CODE: "a sign-in link for a browser",
    Kind.MACHINE_CODE: "a code for `standup login`",
    Kind.STATE: "the start of a sign-in with GitHub",
    Kind.HOST: "a pass for `standup people`",
}
_DEVICE_KINDS = (Kind.TOKEN, Kind.COOKIE)


class Access:
    def __init__(
        self,
        signer: Signer,
        store: CredentialStore,
        clock: Callable[[], float],
        allowed_logins: frozenset[str] | None,
    ) -> None:
        self.throttle = Throttle(clock)
        self.devices = Devices(store, clock)
        self.people = People(store, clock, allowed_logins)
        self._signer = signer
        self._read = lru_cache(maxsize=4096)(signer.read)
        self._store = store
        self._clock = clock
        self._spent: set[str] = set()

    async def load(self) -> None:
        await self.devices.load(self._signer.mark)
        await self.people.load()
        self._spent = await self._store.spent()
        await self.save_use()

    def issue(self, kind: Kind, owner: str, login: str | None = None, label: str = "") -> str:
        return self._signer.issue(kind, owner, self._clock(), login, label)

    def invite(self, kind: Kind, guest: Identity, inviter: str | None = None) -> str:
        """Return a code that makes its holder `guest`, and that ends with its inviter's access."""
        return self._signer.sign(self._new(kind, guest)._replace(inviter=inviter))

    async def grant_token(self, holder: Identity, machine: str) -> str:
        """Return a new token, which its owner can see and revoke before it is ever used."""
        token = self._new(Kind.TOKEN, holder)._replace(label=machine[:MAX_LABEL])
        return await self._grant(token, machine)

    async def grant_cookie(
        self, holder: Identity, origin: str, browser: str, held: Credential | None
    ) -> str:
        """Return a new cookie, in place of the one that the browser `held`."""
        cookie = self._new(Kind.COOKIE, holder)._replace(label=origin)
        if held and held.owner == holder.owner:
            # Under the same id, the browser is listed once and its other tabs' streams go on.
            cookie = cookie._replace(id=held.id)
        elif held:
            await self.devices.revoke(held.owner, held.id)
        return await self._grant(cookie, browser)

    def admit(self, kind: Kind, text: str) -> Credential:
        credential = self._read(text) if len(text) <= MAX_LENGTH else None
        if credential is None:
            raise Unauthorized("this board did not issue this credential, or its secret changed")
        if credential.kind is not kind:
            raise Unauthorized(f"this is {_NAMES[credential.kind]}, not {_NAMES[kind]}")
        self.check(credential)
        if kind in _DEVICE_KINDS:
            self.devices.note_use(credential)
            self._note_login(credential)
        return credential

    def check(self, credential: Credential) -> None:
        """Raise if a credential that was signed here is no longer good."""
        if credential.kind is not Kind.HOST:
            refusal = self.people.refusal(credential.owner, credential.issued_at)
            if refusal:
                raise refusal
        if credential.inviter and self.people.refusal(credential.inviter, credential.issued_at):
            raise Unauthorized(f"{credential.inviter}, who made this invite, has lost access")
        if self.devices.is_revoked(credential.id):
            raise Unauthorized(_SIGNED_OUT if credential.is_person else "this token was revoked")
        if credential.id in self._spent:
            raise Unauthorized(_SIGNED_OUT if credential.is_person else _USED)
        if self._clock() > credential.expires_at:
            raise Unauthorized(f"this is {_NAMES[credential.kind]} that has expired")
        if credential.login and not self.people.allows(credential.login):
            raise Unauthorized(f"{credential.login} is no longer on this board's allowlist")

    def owner_named_in(self, text: str) -> str | None:
        """Return whom this board signed a credential for, whether or not it is still good."""
        credential = self._signer.read(text)
        return credential.owner if credential else None

    async def redeem(self, invite: Credential) -> None:
        """Spend an invite that was admitted, which ends any removal of its owner."""
        if not await self._store.spend(invite.id, invite.expires_at, self._clock()):
            raise Unauthorized(_USED)
        self.check(invite)  # Its owner may have been removed during the write.
        self.people.readmit(invite.owner)

    def devices_of(self, owner: str) -> list[Device]:
        """Return the machines and browsers by which the owner has access now."""
        return [
            device
            for device in self.devices.held_by(owner)
            if not self.people.refusal(owner, device.created_at)
        ]

    async def has_known(self, owner: str) -> bool:
        """Return whether anyone has had this name here, under any secret."""
        return owner in self.devices.owners() or await self._store.knows(owner)

    async def remove(self, owner: str) -> None:
        """End every credential that the owner has been given, for good."""
        # A credential may be dated later than now, if the clock was set back since.
        dates = [device.created_at for device in self.devices.held_by(owner)]
        await self.people.remove(owner, max([self._clock(), *dates]))

    async def save_use(self) -> None:
        with suppress(Unavailable):  # The next use is saved instead.
            await self.devices.save()
            await self.people.save()

    async def keep_saving_use(self) -> None:
        await repeat(SAVE_USE_EVERY, self.save_use)

    def _new(self, kind: Kind, holder: Identity) -> Credential:
        credential = self._signer.draft(kind, holder.owner, self._clock())
        return credential._replace(login=holder.login, owner_is_certain=holder.is_certain)

    async def _grant(self, credential: Credential, device_name: str) -> str:
        self.devices.add(credential, device_name)
        self._note_login(credential)
        await self.save_use()
        return self._signer.sign(credential)

    def _note_login(self, credential: Credential) -> None:
        if credential.login:
            self.people.note_login(credential.owner, credential.login)
