"""The machines and browsers that hold a credential, and when each was last used."""

from collections.abc import Callable

from board.auth.signing import COOKIE_LIFETIME, MAX_LABEL, Credential, Kind
from board.errors import NotFound
from board.storage.credentials import CredentialStore, Device

UNNAMED_BROWSER = "A browser"


class Devices:
    def __init__(self, store: CredentialStore, clock: Callable[[], float]) -> None:
        self._store = store
        self._clock = clock
        self._by_id: dict[str, Device] = {}
        self._unsaved: set[str] = set()

    async def load(self, mark: str) -> None:
        self._by_id = {device.id: device for device in await self._store.devices(mark)}

    def add(self, credential: Credential, label: str) -> None:
        now = self._clock()
        self._by_id[credential.id] = Device(
            id=credential.id,
            owner=credential.owner,
            label=label[:MAX_LABEL],
            created_at=credential.issued_at,
            last_used_at=now,
            revoked_at=None,
            kind=credential.kind.value,
        )
        self._unsaved.add(credential.id)

    def note_use(self, credential: Credential) -> None:
        """Record a use. It may be the first that the board learns of this credential."""
        device = self._by_id.get(credential.id)
        if device is None:
            self.add(credential, UNNAMED_BROWSER if credential.is_person else credential.label)
        else:
            self._by_id[device.id] = device._replace(last_used_at=self._clock())
            self._unsaved.add(device.id)

    def is_revoked(self, device_id: str) -> bool:
        device = self._by_id.get(device_id)
        return device is not None and device.revoked_at is not None

    def owners(self) -> set[str]:
        return {device.owner for device in self._by_id.values()}

    def held_by(self, owner: str) -> list[Device]:
        """Return the owner's devices that are neither revoked nor expired."""
        oldest_cookie = self._clock() - COOKIE_LIFETIME
        return [
            device
            for device in self._by_id.values()
            if device.owner == owner
            and device.revoked_at is None
            and (device.kind == Kind.TOKEN.value or device.created_at >= oldest_cookie)
        ]

    async def revoke(self, owner: str, device_id: str) -> None:
        device = self._by_id.get(device_id)
        if device is None or device.owner != owner:
            raise NotFound("id: you have no such token")
        revoked = device._replace(revoked_at=self._clock())
        await self._store.save_devices([revoked], durable=True)
        self._by_id[device_id] = revoked

    async def save(self) -> None:
        ids, self._unsaved = self._unsaved, set()
        if ids:
            await self._store.save_devices(self._by_id[id] for id in ids)
