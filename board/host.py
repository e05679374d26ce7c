"""What a person on the server's own host can do, with nothing but the secret."""

import os
import shlex
import socket
import time
from contextlib import suppress
from typing import NamedTuple

from board.auth.origins import origin_of
from board.auth.signing import MAX_LABEL, Kind, Signer, load_signer
from board.errors import StartupError
from board.fields import one_line
from board.settings import LOCAL_OWNER, Settings

_EVERYWHERE = ("0.0.0.0", "::")
_GUESSED = (
    "If that name does not reach this host, put its address in the link: any address works. "
    "STANDUP_PUBLIC_URL sets it for good."
)


class Invite(NamedTuple):
    link: str
    command: str


def token(settings: Settings, owner: str | None, label: str) -> str:
    label = one_line(label).encode(errors="replace").decode()[:MAX_LABEL]
    return _boards_signer(settings).issue(Kind.TOKEN, _owner(owner), time.time(), label=label)


def owner_of(settings: Settings, client_token: str) -> str | None:
    """Whose token this is, if this board signed it."""
    credential = load_signer(settings).read(client_token)
    return credential.owner if credential else None


def invite(settings: Settings, owner: str | None, url: str) -> Invite:
    signer, now, owner = _boards_signer(settings), time.time(), _owner(owner)
    code = signer.issue(Kind.MACHINE_CODE, owner, now)
    return Invite(
        f"{url}/#{signer.issue(Kind.BROWSER_CODE, owner, now)}",
        shlex.join(["standup", "login", "--url", url, "--code", code]),
    )


def local_url(settings: Settings) -> str:
    return _url("127.0.0.1" if settings.host in _EVERYWHERE else settings.host, settings.port)


def public_url(settings: Settings) -> str:
    """The best guess at the address by which other machines reach the board."""
    name = socket.gethostname() if settings.host in _EVERYWHERE else settings.host
    return (
        settings.standup_public_url
        or origin_of(settings.oauth_redirect_url)
        or _url(name, settings.port)
    )


def advice(settings: Settings) -> list[str]:
    """What to say beside a link whose address is only a guess."""
    if settings.standup_public_url or settings.oauth_redirect_url:
        return []
    return [_GUESSED] if settings.host in _EVERYWHERE else []


def remember_url(settings: Settings) -> None:
    """For `standup invite`, which cannot see the flags that `standup serve` was given."""
    with suppress(OSError):
        (settings.folder / "url").write_text(public_url(settings), "utf-8")


def last_url(settings: Settings) -> str:
    try:
        return (settings.folder / "url").read_text("utf-8").strip()
    except OSError:
        return public_url(settings)


def _boards_signer(settings: Settings) -> Signer:
    """A board that has run here and left no secret was given one. A new one would be no use."""
    has_run = os.path.exists(settings.folder / "url")
    if has_run and not settings.secret_key and not os.path.exists(settings.secret_file):
        raise StartupError("the board here runs with SECRET_KEY; set the same for this command")
    return load_signer(settings)


def _url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _owner(name: str | None) -> str:
    if name is None:
        return LOCAL_OWNER
    name = name.strip().lower()
    if not 0 < len(name) <= 200 or not name.isprintable():
        raise StartupError("an owner is a name or an email of 1 to 200 printable characters")
    return name
