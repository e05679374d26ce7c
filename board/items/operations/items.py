"""Making, reading and moving items."""

from contextlib import suppress
from enum import StrEnum
from functools import partial
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from board.errors import Invalid, NotFound, Unavailable
from board.fields import Count, Many, Name, as_name
from board.items import artifacts, holders, repos, steps, views
from board.items.artifacts import Artifact
from board.items.call import Call
from board.items.fields import (
    MAX_LONG_TEXT,
    ChangeRequest,
    CloneRequest,
    ItemRequest,
    NonBlankProse,
    Number,
    Prose,
    SessionRequest,
)
from board.items.model import Item, ItemState, MergeAuthority, Priority, RepoSettings
from board.items.operations.registry import Audience, operation
from board.items.views import Json
from board.presence.model import Key

Title = Annotated[str, Field(max_length=200, description="One line"), AfterValidator(as_name)]
Dependencies = Annotated[
    Many[Number],
    Field(max_length=100, description="Items that must be done first"),
    AfterValidator(lambda ids: tuple(dict.fromkeys(ids))),
]
TypedRepo = Annotated[Name | None, Field(description="A repo's identity, name or clone URL")]
# One enum, since the error of a union names only its first member's choices.
StateOrAll = StrEnum("StateOrAll", [*ItemState, "all"])  # type: ignore[misc]


class ItemFields(SessionRequest, CloneRequest):
    body: Annotated[Prose | None, Field(description="What is to be done")] = None
    priority: Annotated[Priority | None, Field(description="At first, normal")] = None
    depends_on: Dependencies | None = None
    needs_plan: Annotated[bool | None, Field(description="A plan must be approved first")] = None
    merge_authority: Annotated[
        MergeAuthority | None,
        Field(description="At first, needs_approval. Only a person loosens it"),
    ] = None

    def given(self) -> dict[str, Any]:
        others = {"id", "session_id", "version", "repo", "clone"}
        return self.model_dump(exclude_none=True, exclude=others)


class CreateItemRequest(ItemFields):
    title: Title
    repo: TypedRepo = None


class UpdateItemRequest(ItemFields, ChangeRequest):
    title: Title | None = None
    repo: TypedRepo = None


class GetItemRequest(ItemRequest):
    before: Annotated[Number | None, Field(description="Page back from this entry")] = None
    limit: Annotated[int, Field(ge=1, le=200, description="Entries of history")] = 15


class ListItemsRequest(SessionRequest, CloneRequest):
    repo: TypedRepo = None
    state: Annotated[StateOrAll | None, Field(description="By default, all that is unfinished")] = (
        None
    )
    cursor: Annotated[
        str | None, Field(pattern="^[0-9]{1,16}-[0-9]{1,16}$", description="From the last page")
    ] = None
    limit: Annotated[int, Field(ge=1, le=200)] = 25


class GetArtifactRequest(ItemRequest):
    artifact: Annotated[Number, Field(description="Its number in the item's history")]
    offset: Annotated[Count, Field(le=MAX_LONG_TEXT, description="In characters")] = 0
    limit: Annotated[int, Field(ge=1, le=MAX_LONG_TEXT, description="Characters")] = 20_000


class OptionalTextRequest(ChangeRequest):
    text: Prose = ""


class TextRequest(ChangeRequest):
    text: NonBlankProse


class TransitionRequest(ChangeRequest):
    to: ItemState
    reason: Annotated[Prose, Field(description="Required for stuck and closed")] = ""
    dry_run: Annotated[bool, Field(description="Only check the guards")] = False


class RecordArtifactRequest(Artifact, ChangeRequest):
    pass


@operation()
async def create_item(call: Call, request: CreateItemRequest) -> Json:
    """Add an item to the backlog. Without `repo`, it is in the session's own."""
    service, fields = call.service, request.given()
    await service.board.roster.recognise(call.owner, request.repo, request.clone)
    blank = Item(
        id=service.store.last_id + 1,
        owner=call.owner,
        repo=_repo_for(call, request),
        title=request.title,
        created_at=service.board.clock(),
    )
    await service.store.check_dependencies(call.owner, blank.id, request.depends_on or ())
    item = steps.create(
        blank, await service.step_context(blank, call.actor(request.session_id)), fields
    )
    await service.commit(None, item)
    return {**await call.describe(item), "body": item.body}


@operation()
async def update_item(call: Call, request: UpdateItemRequest) -> Json:
    """Change the fields that are given."""
    service, fields = call.service, request.given()
    await service.board.roster.recognise(call.owner, request.repo, request.clone)
    await service.store.check_dependencies(call.owner, request.id, request.depends_on or ())
    before = await service.store.get(call.owner, request.id)
    if request.repo and request.repo != before.repo:
        fields["repo"] = service.repos.resolve(call.owner, request.repo)
    switches = service.store.repos(call.owner)[before.repo]
    rule = partial(repos.update, fields=fields, switches=switches)
    item = await call.apply(request, rule, as_holder=False)
    is_unused = item.repo != before.repo and not await service.owners_in(call.owner, before.repo)
    if is_unused and switches == RepoSettings():
        with suppress(Unavailable):  # The edit is saved, and an empty repo does no harm.
            await service.move(call.owner, before.repo, item.repo)
    return {**await call.describe(item), "body": item.body}


@operation(writes=False)
async def get_item(call: Call, request: GetItemRequest) -> Json:
    """Read an item, its newest history, and in `next` what its next step lacks. An entry whose
    `size` is more than its `body` shows is whole in get_artifact."""
    item = await call.service.store.get(call.owner, request.id)
    before = min(request.before or item.version + 1, item.version + 1)
    history = await call.service.store.history(item, before, request.limit, views.EXCERPT)
    return {
        **await call.describe(item),
        "body": item.body,
        "question": item.question,
        "artifacts": {entry.kind: entry.number for entry in item.artifacts},
        "history": [views.entry(entry, body) for entry, body in history],
    }


@operation(writes=False)
async def list_items(call: Call, request: ListItemsRequest) -> Json:
    """List items by priority and then age, with finished ones last and newest first."""
    store = call.service.store
    await call.service.board.roster.recognise(call.owner, request.repo, request.clone)
    repo = call.service.repos.as_filter(call.owner, request.repo)
    page = await store.page(call.owner, repo, request.state, request.cursor, request.limit)
    blockers = await store.blockers(page.items)
    cards = [views.card(item, blockers[item.id]) for item in page.items]
    return {"items": cards, "cursor": page.cursor}


@operation(writes=False)
async def get_artifact(call: Call, request: GetArtifactRequest) -> Json:
    """Read the text of a plan, diff, review or any other entry of an item's history."""
    store, number = call.service.store, request.artifact
    item = await store.get(call.owner, request.id)
    if number > item.version:
        raise NotFound(f"artifact: item {item.id} has no entry {number}")
    entry, body = await store.entry(item, number, request.limit, request.offset)
    end = request.offset + len(body)
    return {**views.entry(entry, body), "next_offset": end if end < entry.size else None}


@operation(Audience.AGENT)
async def claim_item(call: Call, request: ChangeRequest) -> Json:
    """Take an item and start on it, or take over one whose holder has gone."""
    if request.session_id is None:
        raise Invalid("session_id: required, because an item is held by a session")
    item = await call.apply(request, steps.claim)
    if holders.row_of(call.service.board.roster, item) != item.holder:
        # It held the item already, but its row was gone, done or parked.
        await call.service.commit_with_rows(item, item.replace(unsaved=()))
    return await call.describe(item)


@operation()
async def release_item(call: Call, request: OptionalTextRequest) -> Json:
    """Let go of an item. It stays in its state, for the next session that claims it."""
    return await call.describe(await call.apply(request, partial(steps.release, text=request.text)))


@operation()
async def record_artifact(call: Call, request: RecordArtifactRequest) -> Json:
    """Record a plan, commit, diff, test run or merge as the holder, or review another's plan or
    commit. A new plan or commit voids the approval of the last."""
    rule = partial(artifacts.record, artifact=request)
    return await call.describe(await call.apply(request, rule))


@operation(Audience.AGENT)
async def request_review(call: Call, request: OptionalTextRequest) -> Json:
    """Ask for a review of the newest recorded commit. Someone else gives it, later."""
    rule = partial(steps.request_review, text=request.text)
    return await call.describe(await call.apply(request, rule))


@operation()
async def transition(call: Call, request: TransitionRequest) -> Json:
    """Move an item to another state. A refusal lists each guard that failed, with its remedy."""
    rule = partial(steps.transition, to=request.to, reason=request.reason)
    return await call.describe(await call.apply(request, rule, dry_run=request.dry_run))


@operation()
async def note(call: Call, request: TextRequest) -> Json:
    """Add a remark to an item's history."""
    rule = partial(steps.note, text=request.text)
    return await call.describe(await call.apply(request, rule, as_holder=False))


@operation()
async def ask(call: Call, request: TextRequest) -> Json:
    """Put a question to a person. The item is stuck until the answer is in its history."""
    rule = partial(steps.transition, to=ItemState.STUCK, reason=request.text)
    return await call.describe(await call.apply(request, rule))


@operation(Audience.PERSON)
async def answer(call: Call, request: TextRequest) -> Json:
    """Answer a stuck item's question, which returns it to the state that it was in."""
    return await call.describe(await call.apply(request, partial(steps.answer, text=request.text)))


def _repo_for(call: Call, request: CreateItemRequest) -> str:
    if request.repo is not None:
        return call.service.repos.resolve(call.owner, request.repo)
    if row := call.service.board.roster.row(Key(call.owner, request.session_id or "")):
        return row.session.repo_id or call.service.repos.resolve(call.owner, row.session.repo)
    raise Invalid("repo: required, unless session_id names a session on the board")
