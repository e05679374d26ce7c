"""Credentials are signed statements. Each kind has its own salt, so none serves as another."""

import hashlib
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from itsdangerous import BadData, URLSafeSerializer

from board.errors import StartupError
from board.settings import Settings

INVITE_LIFETIME = 15 * 60
COOKIE_LIFETIME = 30 * 24 * 3600
STATE_LIFETIME = 10 * 60
MAX_LABEL = 60


class Kind(Enum):
    TOKEN = "token"
    COOKIE = "cookie"
    BROWSER_CODE = "link"
    MACHINE_CODE = "code"
    # Ties a browser that comes back from GitHub to the one that went there.
    STATE = "state"


_LIFETIMES = {
    Kind.COOKIE: COOKIE_LIFETIME,
    Kind.BROWSER_CODE: INVITE_LIFETIME,
    Kind.MACHINE_CODE: INVITE_LIFETIME,
    Kind.STATE: STATE_LIFETIME,
}


class Credential(NamedTuple):
    kind: Kind
    id: str
    owner: str
    issued_at: int
    # The GitHub login that earned it, which the allowlist is checked against on every use.
    login: str | None
    # A token's name for people, or the origin at which a cookie was given.
    label: str

    @property
    def expires_at(self) -> float:
        return self.issued_at + _LIFETIMES.get(self.kind, float("inf"))

    @property
    def is_person(self) -> bool:
        """Agents hold tokens, and people hold cookies."""
        return self.kind is Kind.COOKIE


class Signer:
    def __init__(self, secret: str) -> None:
        key, options = os.fsencode(secret), {"digest_method": hashlib.sha256}
        self._serializers = {
            kind: URLSafeSerializer(key, salt=kind.value, signer_kwargs=options) for kind in Kind
        }
        # It starts every id, so that a record shows whether its token died with an older secret.
        self.mark = hmac.new(key, b"mark", hashlib.sha256).hexdigest()[:8]

    def issue(
        self, kind: Kind, owner: str, now: float, login: str | None = None, label: str = ""
    ) -> str:
        fields = [self.mark + secrets.token_hex(8), owner, int(now), login, label]
        return f"standup_{kind.value}_{self._serializers[kind].dumps(fields)}"

    def read(self, text: str) -> Credential | None:
        for kind, serializer in self._serializers.items():
            prefix = f"standup_{kind.value}_"
            if text.startswith(prefix) and text.isascii():
                with suppress(BadData):
                    return Credential(kind, *serializer.loads(text.removeprefix(prefix)))
        return None


def load_signer(settings: Settings) -> Signer:
    if settings.secret_key:
        return Signer(settings.secret_key.get_secret_value())
    path = settings.secret_file
    try:
        if not path.exists():
            _generate(path)
        secret = path.read_text("utf-8-sig").strip()
    except OSError as error:
        raise StartupError(
            f"cannot keep the secret in {path}: {error.strerror}; "
            "set STANDUP_DB_PATH to a place that you can write"
        ) from None
    except UnicodeError:
        raise StartupError(f"{path} is not UTF-8 text; restore it, or set SECRET_KEY") from None
    if not secret:
        raise StartupError(f"{path} is empty; restore it, or remove it to sign everyone out")
    return Signer(secret)


def _generate(path: Path) -> None:
    """Linked into place whole, so that `serve` and `token` racing here agree on one secret."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        print(secrets.token_urlsafe(48), file=draft, flush=True)
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(draft.name)
