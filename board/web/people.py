"""Who has access: invites, the list of people with their machines and browsers, and removal."""

from typing import Annotated

from pydantic import AfterValidator
from quart import Blueprint, Response, request

from board import host
from board.auth.origins import is_loopback
from board.auth.signing import INVITE_LIFETIME, Credential, Identity, Kind
from board.errors import Conflict, Forbidden
from board.fields import Value
from board.presence.removal import remove_owner
from board.settings import LOCAL_OWNER, owner_name
from board.web.context import board, body, caller, json_response, no_content, person
from board.web.credentials import authenticate, bearer_token
from board.web.signin import uncached

people = Blueprint("people", __name__, url_prefix="/auth")
people.after_request(uncached)

Owner = Annotated[str, AfterValidator(owner_name)]


class InviteRequest(Value):
    owner: Owner | None = None


class RemovalRequest(Value):
    owner: Owner


@people.get("/me")
async def me() -> Response:
    credential, settings = caller(), board().settings
    answer = {
        "owner": credential.owner,
        "person": credential.is_person,
        "team": settings.standup_team,
        "admin": _may_administer(credential),
        "old_sign_in": credential.is_person and not credential.may_administer_or_answer,
    }
    if credential.owner == LOCAL_OWNER:
        answer["program"] = host.program()
    return json_response(answer)


@people.get("/tokens")
async def tokens() -> Response:
    me = person()
    machines, browsers = _devices(me.owner, Kind.TOKEN), _devices(me.owner, Kind.COOKIE)
    return json_response({"tokens": machines, "browsers": browsers, "current": me.id})


@people.delete("/tokens/<token_id>")
async def revoke(token_id: str) -> Response:
    """A person revokes any of their machines and browsers. A token revokes only itself."""
    if token_id == "current":
        await board().access.devices.revoke(caller().owner, caller().id)
    else:
        await board().access.devices.revoke(person().owner, token_id)
    board().hub.recheck()
    return no_content()


@people.post("/invites")
async def invite() -> Response:
    me = person()
    owner = (await body(InviteRequest)).owner or me.owner
    if owner == me.owner:
        guest, inviter = me.identity, None
    else:
        await _check_guest(me, owner)
        guest, inviter = Identity(owner), me.owner
    access = board().access
    access.check(me)  # A removal may have come while this request waited.
    browser_code = access.invite(Kind.BROWSER_CODE, guest, inviter)
    machine_code = access.invite(Kind.MACHINE_CODE, guest, inviter)
    url = host.configured_url(board().settings) or me.label
    program = host.program_for(url) if me.owner == LOCAL_OWNER else "standup"
    invitation = host.Invite.of(owner, url, browser_code, machine_code, program)
    return json_response(
        {
            **invitation._asdict(),
            "browser_code": browser_code,
            "machine_code": machine_code,
            "expires_in": INVITE_LIFETIME,
            "qr": invitation.qr_code().svg_data_uri(light="#fff"),
            "local_only": is_loopback(url),
        }
    )


@people.get("/people")
async def listing() -> Response:
    _administrator()
    access, admins = board().access, board().settings.admins
    removed = access.people.removed()
    entries = []
    for owner in sorted(access.devices.owners() | removed):
        machines, browsers = _devices(owner, Kind.TOKEN), _devices(owner, Kind.COOKIE)
        entries.append(
            {
                "owner": owner,
                "admin": owner in admins,
                # The host may have given a removed owner a new `standup token`.
                "removed": owner in removed and not machines,
                "machines": machines,
                "browsers": browsers,
            }
        )
    return json_response({"now": board().clock(), "people": entries})


@people.post("/removals")
async def remove() -> Response:
    admin = _administrator()
    owner = (await body(RemovalRequest)).owner
    if admin.is_person and owner in (admin.owner, LOCAL_OWNER):
        raise Forbidden("owner: the page removes neither you nor the board's host")
    known = await board().access.has_known(owner)
    # In its turn it runs to the end, so an admin who hangs up leaves no removal half done.
    await board().roster.items.in_turn(_remove(owner))
    return json_response({"owner": owner, "known": known})


async def _remove(owner: str) -> None:
    """End the owner's access first, or their relay would put their rows back."""
    await board().access.remove(owner)
    board().hub.recheck()
    await board().roster.transfer(owner, lambda ledger, now: (None, remove_owner(ledger, owner)))


def _devices(owner: str, kind: Kind) -> list[dict[str, object]]:
    devices = board().access.devices_of(owner)
    return [device._asdict() for device in devices if device.kind == kind.value]


def _may_administer(credential: Credential) -> bool:
    return credential.may_administer_or_answer and credential.owner in board().settings.admins


def _administrator() -> Credential:
    """Return the caller, who must be an admin on the page, or `standup people` with the secret."""
    if Kind.HOST.is_claimed_by(bearer_token(request.scope) or ""):
        return authenticate(board(), request.scope, bearer=Kind.HOST)
    credential = person()
    if _may_administer(credential):
        return credential
    if credential.owner in board().settings.admins:
        raise Forbidden(
            "this browser's sign-in dates from before invites had names; "
            "to manage people, sign in again with GitHub or a link from the board's host"
        )
    raise Forbidden("only the board's host, and those whom STANDUP_ADMINS names, manage people")


async def _check_guest(me: Credential, owner: str) -> None:
    """Refuse an invite by which its maker could become someone else, and read their prompts."""
    _administrator()
    access = board().access
    is_taken = owner == LOCAL_OWNER or await access.has_known(owner)
    # The host holds the secret, and so gains nothing by inviting a removed person back.
    is_invited_back = me.owner == LOCAL_OWNER and owner in access.people.removed()
    if is_taken and not is_invited_back:
        raise Conflict(
            f"{owner} is already a name on this board. They add machines and browsers under their "
            f"own Settings, or the board's host runs: {host.invite_command(owner)}"
        )
