"""What a person on the server's own host can do, with nothing but the secret."""

import os
import shlex
import shutil
import socket
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, Self

from board.auth.origins import is_loopback, origin_of
from board.auth.signing import MAX_LABEL, Kind, Signer, load_signer
from board.errors import StartupError
from board.fields import one_line
from board.settings import LOCAL_OWNER, Settings, owner_name

if TYPE_CHECKING:
    from segno import QRCode

_EVERYWHERE = ("0.0.0.0", "::")
_GUESSED = (
    "If that name does not reach this host, put its address in the link: any address works. "
    "STANDUP_PUBLIC_URL sets it for good."
)


class Invite(NamedTuple):
    owner: str
    link: str
    command: str

    @classmethod
    def of(cls, owner: str, url: str, browser_code: str, machine_code: str, program: str) -> Self:
        arguments = shlex.join(["login", "--url", url, "--code", machine_code])
        return cls(owner, f"{url}/#{browser_code}", f"{program} {arguments}")

    def qr_code(self) -> "QRCode":
        """Return the link, for a phone's camera."""
        import segno  # It would slow every start.

        return segno.make_qr(self.link)


def program() -> str:
    """Return how to run `standup` in a shell here. `make run` does not put it on the PATH."""
    if shutil.which("standup"):
        return "standup"
    if os.path.basename(sys.argv[0]) == "standup":
        return shlex.quote(os.path.abspath(sys.argv[0]))
    return shlex.join([sys.executable, "-m", "standup_client"])


def program_for(url: str) -> str:
    """Return how to run `standup` on a machine that reaches the board at this address."""
    return program() if is_loopback(url) else "standup"


def invite_command(owner: str) -> str:
    """Return what the host runs to invite this owner."""
    separator = ["--"] if owner.startswith("-") else []
    return shlex.join(["standup", "invite", *separator, owner])


def token(settings: Settings, owner: str | None, label: str) -> str:
    label = one_line(label).encode(errors="replace").decode()[:MAX_LABEL]
    return _boards_signer(settings).issue(Kind.TOKEN, _owner(owner), time.time(), label=label)


def owner_of(settings: Settings, client_token: str) -> str | None:
    """Whose token this is, if this board signed it."""
    credential = load_signer(settings).read(client_token)
    return credential.owner if credential else None


def invite(settings: Settings, owner: str | None, url: str) -> Invite:
    signer, now, owner = _boards_signer(settings), time.time(), _owner(owner)
    browser_code = signer.issue(Kind.BROWSER_CODE, owner, now)
    machine_code = signer.issue(Kind.MACHINE_CODE, owner, now)
    return Invite.of(owner, url, browser_code, machine_code, program_for(url))


def host_pass(settings: Settings) -> str:
    """Return a credential with which to list and remove people, for a few minutes."""
    if not settings.secret_key and not os.path.exists(settings.secret_file):
        raise StartupError(
            f"there is no board's secret in {settings.folder}; run this on the board's host, "
            "with the server's SECRET_KEY or STANDUP_DB_PATH if it has either"
        )
    return load_signer(settings).issue(Kind.HOST, LOCAL_OWNER, time.time())


def local_url(settings: Settings) -> str:
    return _url("127.0.0.1" if settings.host in _EVERYWHERE else settings.host, settings.port)


def configured_url(settings: Settings) -> str | None:
    """Return the address by which other machines reach the board, if a setting gives it."""
    return settings.standup_public_url or origin_of(settings.oauth_redirect_url)


def public_url(settings: Settings) -> str:
    """The best guess at the address by which other machines reach the board."""
    name = socket.gethostname() if settings.host in _EVERYWHERE else settings.host
    return configured_url(settings) or _url(name, settings.port)


def advice(settings: Settings) -> list[str]:
    """What to say beside a link whose address is only a guess."""
    is_guess = settings.host in _EVERYWHERE and not configured_url(settings)
    return [_GUESSED] if is_guess else []


def remember_urls(settings: Settings) -> None:
    """For `invite` and `people`, which cannot see the flags that `standup serve` was given."""
    with suppress(OSError):
        (settings.folder / "url").write_text(public_url(settings), "utf-8")
        (settings.folder / "local-url").write_text(local_url(settings), "utf-8")


def last_url(settings: Settings) -> str:
    return _remembered(settings, "url") or public_url(settings)


def last_local_url(settings: Settings) -> str:
    return _remembered(settings, "local-url") or local_url(settings)


def _remembered(settings: Settings, name: str) -> str | None:
    try:
        return (settings.folder / name).read_text("utf-8").strip()
    except OSError:
        return None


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
    try:
        return owner_name(name)
    except ValueError as error:
        raise StartupError(f"an owner {error}") from None
