"""The runner's two operations. Each is atomic, and safe to repeat."""

from typing import Annotated
from uuid import uuid4

from pydantic import Field

from board.errors import Conflict, Invalid, TooMany
from board.fields import Id, Many, Name, Text
from board.items import jobs, steps
from board.items.call import Call
from board.items.conversation import Conversation, load_messages
from board.items.fields import MAX_PROSE, CloneRequest, Number, Repo
from board.items.guards import StepContext
from board.items.jobs import JobResult
from board.items.model import Item, ItemState, RepoSettings
from board.items.operations.registry import Audience, operation
from board.items.store import rank
from board.items.views import Json
from board.presence.ledger import Ledger
from board.presence.model import Key, SessionState, name_of, new_session

VOUCH_EVERY = 10


class NextJobRequest(CloneRequest):
    runner: Annotated[Id, Field(description="The session id of its row on the board")]
    repo: Repo
    machine: Name
    running: Annotated[Many[Id], Field(max_length=200, description="Its jobs")] = ()
    has_room: Annotated[bool, Field(description="It can start another agent")] = True
    is_resting: Annotated[bool, Field(description="It starts one only if a person says so")] = False
    status: Annotated[Text | None, Field(description="For its row")] = None

    def can_start_agent_for(self, item: Item) -> bool:
        return self.has_room and (not self.is_resting or bool(item.run and item.run.urged))


class FinishJobRequest(JobResult):
    id: Annotated[Number, Field(description="The item")]
    job: Id


@operation(Audience.RUNNER)
async def next_job(call: Call, request: NextJobRequest) -> Json:
    """Take a job, and learn which running ones are `cancelled`. A job that the runner was given
    and does not list as running is given again."""
    runner, store = Key(call.owner, request.runner), call.service.store
    roster, now = call.service.board.roster, call.service.board.clock()
    await roster.recognise(call.owner, request.repo, request.clone)
    # A runner goes on with its items when their repo's identity changes under it.
    repo = roster.clones(call.owner).successor(request.repo, now, after_renames=True)
    request = request.model_copy(update={"repo": repo})
    await _vouch(call, runner, request)
    items = [item for item in store.live(call.owner).values() if item.repo == request.repo]
    current = {i.job.id: i for i in items if i.run and i.job and i.run.runner == runner}
    item = await _give_again(call, [current[id] for id in current if id not in request.running])
    if item is None and not store.repos(call.owner).get(request.repo, RepoSettings()).paused:
        is_merging = any(i.job and i.job.role == "merge" for i in current.values())
        item = await _start(call, request, items, is_merging)
    return {
        "job": item and await _job_spec(call, item),
        "cancelled": [id for id in request.running if id not in current],
    }


@operation(Audience.RUNNER)
async def finish_job(call: Call, request: FinishJobRequest) -> Json:
    """Report how a job ended. The result of one that was cancelled changes no state."""
    service = call.service
    before = await service.store.get(call.owner, request.id)
    job, context = before.job, await service.step_context(before, call.actor(None))
    if not (job and before.run and (job.id, before.run.runner.owner) == (request.job, call.owner)):
        if request.outcome == "merged" and before.state is not ItemState.MERGED:
            late = f"Commit {request.sha} had landed by the time that its merge was called off."
            await service.commit(before, steps.note(before, context, late))
        return {"accepted": False}
    if not request.fits(job.role):
        raise Invalid(f"outcome: a job to {job.role} cannot end as {request.outcome}")
    conversation = await Conversation.read(service.store, before, call.owner)
    try:
        item = jobs.finish(before, context, request, conversation.changed_during_job())
    except (Conflict, TooMany) as refusal:
        # The item changed under the job. Sending the result again would change nothing.
        why = f"The runner's result ({request.outcome}) was refused: {refusal}. What now?"
        item = steps.enter(before, context, ItemState.STUCK, why)
    await service.commit(before, item)
    return {"accepted": True}


async def _give_again(call: Call, lost: list[Item]) -> Item | None:
    """Pick an item whose job the runner has lost, unless someone else has changed its text."""
    for item in lost:
        if item.started_by == call.owner:
            return item
        await call.service.commit(item, item.replace_run(job=None))
    return None


async def _start(
    call: Call, request: NextJobRequest, items: list[Item], is_merging: bool
) -> Item | None:
    """Start the runner's next job, and return its item. Begun items come before new ones."""
    service, runner = call.service, Key(call.owner, request.runner)
    own = [
        item
        for item in items
        if item.started_by == call.owner and (item.run is None or item.run.runner == runner)
    ]
    candidates = [item for item in own if item.run or request.can_start_agent_for(item)]
    blockers = await service.store.blockers(candidates)
    for before in sorted(candidates, key=lambda item: (item.run is None, rank(item), item.id)):
        context = StepContext(
            call.actor(None), service.board.clock(), blocked_by=blockers[before.id]
        )
        role = jobs.due(before, context)
        if role is None or (role == "merge" and is_merging):
            continue
        if role != "merge":
            if not request.can_start_agent_for(before):
                continue
            conversation = await Conversation.read(service.store, before, call.owner)
            if conversation.needs_go_ahead():
                waiting = jobs.wait_for_go_ahead(before, context, runner, str(uuid4()))
                await service.commit(before, waiting)
                continue
        item = jobs.start(before, context, runner, role, str(uuid4()))
        await service.commit(before, item)
        return item
    return None


async def _job_spec(call: Call, item: Item) -> Json:
    """Return all that a job needs to know. None of it is a command or a permission."""
    assert item.run is not None
    assert item.job is not None
    store = call.service.store
    plan = None
    if item.plan:
        _, plan = await store.entry(item, item.plan.number, MAX_PROSE)
    conversation = await Conversation.read(store, item, call.owner)
    seen = conversation.seen_messages()
    messages = await load_messages(store, item, seen)
    return {
        **item.job.model_dump(),
        **item.run.model_dump(include={"news", "rejected", "behind"}),
        "item": item.model_dump(include={"id", "title", "body", "created_at"}),
        "plan": plan,
        "messages": [message._asdict() for message in messages],
        "messages_left_out": len(seen) - len(messages),
        "sha": item.tip and item.tip.sha,
    }


async def _vouch(call: Call, runner: Key, request: NextJobRequest) -> None:
    """Keep the runner's row of presence fresh. It goes offline when the runner stops asking."""
    board = call.service.board
    state = SessionState.WORKING if request.running else SessionState.IDLE
    if (row := board.roster.row(runner)) and row.session.current_step == request.status:
        is_fresh = board.clock() - row.session.registered_at < VOUCH_EVERY
        if is_fresh and row.session.state is state:
            return

    def rule(ledger: Ledger, now: float) -> None:
        known = ledger.get(runner)
        session = known or new_session(runner, request.machine, name_of(request.repo), now)
        ledger.put(
            session._replace(
                type="runner",
                repo_id=request.repo,
                goal="Work on ready items",
                current_step=request.status,
                state=state,
                state_since=session.state_since if session.state is state else now,
                vouched_at=now,
                registered_at=now,
                active_at=now,
                narrative_updated_at=now,
            )
        )

    await board.roster.change(call.owner, rule)
