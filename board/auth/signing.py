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
HOST_PASS_LIFETIME = 5 * 60
MAX_LABEL = 60


class Kind(Enum):
    TOKEN = "token"
    COOKIE = "cookie"
    BROWSER_CODE = "link"
    MACHINE_CODE = "code"
    # Ties a browser that comes back from GitHub to the one that went there.
    STATE = "state"
    # Shows that `standup people` can read the board's secret.
    HOST = "host"

    @property
    def prefix(self) -> str:
        return f"standup_{self.value}_"

    def is_claimed_by(self, text: str) -> bool:
        return text.startswith(self.prefix)


_LIFETIMES = {
    Kind.COOKIE: COOKIE_LIFETIME,
    Kind.BROWSER_CODE: INVITE_LIFETIME,
    Kind.MACHINE_CODE: INVITE_LIFETIME,
    Kind.STATE: STATE_LIFETIME,
    Kind.HOST: HOST_PASS_LIFETIME,
}


class Identity(NamedTuple):
    """What a credential passes on to those that are made from it."""

    owner: str
    login: str | None = None
    is_certain: bool = True


class Credential(NamedTuple):
    kind: Kind
    id: str
    owner: str
    issued_at: float
    # The GitHub login that earned it, which the allowlist is checked against on every use.
    login: str | None
    # A token's name for people, the origin at which a cookie was given, or where a sign-in began.
    label: str
    # Release 0.1.0 signed a teammate in under the name of whoever invited them. Its credentials
    # lack this field, and whatever is made from one inherits the doubt.
    owner_is_certain: bool = False
    # The admin who made an invite for someone else.
    inviter: str | None = None

    @property
    def identity(self) -> Identity:
        return Identity(self.owner, self.login, self.owner_is_certain)

    @property
    def expires_at(self) -> float:
        return self.issued_at + _LIFETIMES.get(self.kind, float("inf"))

    @property
    def is_person(self) -> bool:
        """Agents hold tokens, and people hold cookies."""
        return self.kind is Kind.COOKIE

    @property
    def may_administer_or_answer(self) -> bool:
        """Whether this is surely its owner in person, and no agent or mistaken teammate."""
        return self.is_person and self.owner_is_certain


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
        return self.sign(self.draft(kind, owner, now)._replace(login=login, label=label))

    def draft(self, kind: Kind, owner: str, now: float) -> Credential:
        """Return a credential with a new id, which is yet to be signed."""
        id = self.mark + secrets.token_hex(8)
        return Credential(kind, id, owner, now, login=None, label="", owner_is_certain=True)

    def sign(self, credential: Credential) -> str:
        kind = credential.kind
        return kind.prefix + self._serializers[kind].dumps(credential[1:])

    def read(self, text: str) -> Credential | None:
        for kind, serializer in self._serializers.items():
            if kind.is_claimed_by(text) and text.isascii():
                with suppress(BadData):
                    return Credential(kind, *serializer.loads(text.removeprefix(kind.prefix)))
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
