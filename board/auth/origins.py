"""Where a request comes from and where it was sent, when a proxy may stand between."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

from werkzeug.datastructures import Headers

from board.errors import Invalid

_ORIGIN = re.compile(r"(https?)://([\w.:\[\]-]{1,260})(?:[/?#].*)?", re.ASCII | re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def origin_of(url: str | None) -> str | None:
    """As a browser would write it in `Origin`."""
    if match := _ORIGIN.fullmatch(url or ""):
        scheme, host = match[1].lower(), match[2].lower()
        return f"{scheme}://{host.removesuffix(_DEFAULT_PORTS[scheme])}"
    return None


def is_loopback(url: str) -> bool:
    """Return whether the address works only on the board's own machine."""
    try:
        name = urlsplit(url).hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    except ValueError:
        return False


def browser_origin(scheme: str, headers: Headers) -> str:
    """The browser's word comes first: a proxy with default settings passes on no other."""
    from_page = headers.get("Sec-Fetch-Site", "same-origin") == "same-origin"
    origin = (from_page and _source(headers)) or _addressed(scheme, headers)
    if origin is None:
        raise Invalid("Host: not the name of a host")
    return origin


def is_foreign(scheme: str, headers: Headers, known_origin: str | None) -> bool:
    """Whether another site sent the browser here. Over plain http, it omits `Sec-Fetch-Site`."""
    if site := headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    if "Origin" not in headers and "Referer" not in headers:
        return False
    source = _source(headers)
    return source is None or source not in (known_origin, _addressed(scheme, headers))


def client_behind(peer: str, headers: Headers) -> str:
    """The address that the nearest proxy saw. A peer on the open internet is no proxy of ours."""
    try:
        address = ip_address(peer)
    except ValueError:
        return peer
    if (getattr(address, "ipv4_mapped", None) or address).is_global:
        return peer
    chain = ",".join(headers.getlist("X-Forwarded-For")) or headers.get("X-Real-IP", peer)
    return chain.rpartition(",")[2].strip()[:45]


def _source(headers: Headers) -> str | None:
    return origin_of(headers.get("Origin") or headers.get("Referer"))


def _addressed(scheme: str, headers: Headers) -> str | None:
    def forwarded(name: str, otherwise: str) -> str:
        return headers.get(f"X-Forwarded-{name}", otherwise).partition(",")[0].strip()

    return origin_of(f"{forwarded('Proto', scheme)}://{forwarded('Host', headers.get('Host', ''))}")
