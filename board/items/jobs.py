"""What a runner does next with an item, and what follows from each result."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from board.fields import Many, Name, Text
from board.items import artifacts, guards, reviews, steps
from board.items.artifacts import MAX_NOTES, Artifact
from board.items.fields import Input, LongText, Prose, Sha
from board.items.guards import StepContext
from board.items.model import Actor, ArtifactKind, Item, ItemState, Job, Role, Run
from board.presence.model import Key

MAX_FAILURES = 3
MAX_ROUNDS = 3
RETRY_AFTER = 10

_OWN_OUTCOMES = {
    "plan": ("plan", "stuck"),
    "work": ("done", "stuck"),
    "review": ("approve", "changes"),
    "merge": ("merged", "conflict", "unverified"),
}
_ANYONES_OUTCOMES = ("failed", "paused", "waiting")
_MORE_WAS_SAID = (
    "The item was edited, or more was said on it, while you worked. Read it all again, and do what "
    "is new. If that needs no change, answer `done` without a new commit."
)


class JobResult(Input):
    """How a job ended, as the runner reports it."""

    outcome: Literal[
        "plan",
        "done",
        "stuck",
        "approve",
        "changes",
        "merged",
        "conflict",
        "unverified",
        "failed",
        "paused",
        "waiting",
    ]
    text: Annotated[Prose, Field(description="The summary, plan, question, notes or cause")] = ""
    sha: Annotated[Sha | None, Field(description="The commit made, reviewed or merged")] = None
    branch: Name | None = None
    landed: Annotated[Sha | None, Field(description="The commit that the merge made")] = None
    diff: LongText = ""
    transcript: LongText = ""
    test_run: Annotated[LongText, Field(description="What RUNNER_VERIFY printed")] = ""
    denied: Annotated[Many[Text], Field(max_length=20, description="Tools refused")] = ()

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        needed = "sha" if self.outcome in ("done", "approve", "changes", "merged") else "text"
        if not getattr(self, needed):
            raise ValueError(f"{needed}: required for the outcome {self.outcome}")
        return self

    def fits(self, role: Role) -> bool:
        return self.outcome in _OWN_OUTCOMES[role] + _ANYONES_OUTCOMES


def due(item: Item, context: StepContext) -> Role | None:
    """Return the job that the item waits for, unless it waits for a person or another item."""
    if item.job or context.blocked_by or (item.run and context.now < item.run.not_before):
        return None
    if any(guards.plan_approved(item, context)):
        wanted = item.plan is None or reviews.of_plan(item).objections or item.run is None
        return "plan" if wanted and item.state in (ItemState.READY, ItemState.PLAN_REVIEW) else None
    if item.state in (ItemState.READY, ItemState.EXECUTING):
        return "work"
    if item.state not in (ItemState.IN_REVIEW, ItemState.MERGING):
        return None
    if not any(guards.entering(ItemState.MERGING, item, context)):
        return "merge"
    return None if is_reviewed(item) else "review"


def is_reviewed(item: Item) -> bool:
    review, tip = item.newest("code_review"), item.tip
    return bool(review and tip and review.number > tip.number)


def start(item: Item, context: StepContext, runner: Key, role: Role, fresh_id: str) -> Item:
    """Give the item a job. A worker keeps one session for it, and each review gets a new one."""
    session_id = item.holder.session_id if item.holder and role != "review" else fresh_id
    context = context._replace(actor=_agent(runner, session_id))
    item = _claim_for_runner(item, context, runner)
    if role == "merge" and item.state is ItemState.IN_REVIEW:
        item = steps.transition(item, context, ItemState.MERGING)
    if role != "merge":
        item = steps.log(
            item.replace_run(delay=None, needs_person=False), context, f"{role}_started"
        )
    job = Job(id=fresh_id, role=role, session_id=session_id, started_at=context.now)
    return item.replace_run(job=job, urged=False)


def wait_for_go_ahead(item: Item, context: StepContext, runner: Key, fresh_id: str) -> Item:
    """Start no job until the owner says so. The item is claimed first, so that they are alerted."""
    context = context._replace(actor=_agent(runner, fresh_id))
    return _claim_for_runner(item, context, runner).replace(started_by=None)


def finish(item: Item, context: StepContext, result: JobResult, is_outdated: bool) -> Item:
    """Apply a job's result. It `is_outdated` if a person said more after its agent had started."""
    run, job = item.run, item.job
    assert run is not None
    assert job is not None
    own = context._replace(actor=_agent(run.runner, job.session_id))
    item = item.replace_run(job=None)
    if result.denied:
        item = steps.log(item, own, "denied", body="\n".join(result.denied))
    if job.role != "merge":
        item = item.replace_run(
            denied=result.denied or (run.denied if job.role == "review" else ())
        )
    # These can recur for days, and an item has room for only so many artifacts.
    if result.outcome in ("paused", "waiting"):
        return _delay(item, own, result)
    item = _attach(item, own, "transcript", result.transcript)
    item = _attach(item, own, "test_run", result.test_run)
    if result.outcome == "failed":
        return _count_failure(item, own, job.role, result.text)
    item = item.replace_run(failures=0, delay=None, needs_person=False)
    if job.role in ("plan", "work"):
        return _finish_work(item.replace_run(news=()), own, result, is_outdated)
    if job.role == "review":
        return _finish_review(item, own, result, is_outdated)
    return _finish_merge(item, own, result)


def _claim_for_runner(item: Item, context: StepContext, runner: Key) -> Item:
    if item.run:
        return item
    return steps.claim(item, context).replace(run=Run(runner=runner))


def _finish_work(item: Item, context: StepContext, result: JobResult, is_outdated: bool) -> Item:
    if result.outcome == "stuck":
        return steps.transition(item, context, ItemState.STUCK, result.text)
    if result.outcome == "plan":
        return _attach(item, context, "plan", result.text)
    commit = Artifact(kind="commit", sha=result.sha, branch=result.branch, body=result.text)
    item = artifacts.record(item.replace_run(rejected=None, behind=False), context, commit)
    item = _attach(item, context, "diff", result.diff, result.sha)
    if is_outdated:
        return steps.tell_worker(item, context, _MORE_WAS_SAID)
    return steps.request_review(item, context)


def _finish_review(item: Item, context: StepContext, result: JobResult, is_outdated: bool) -> Item:
    approves = result.outcome == "approve"
    if approves and is_outdated:
        why = "More was said on the item during this review, so its approval does not count."
        return steps.log(item, context, "review_outdated", body=why)
    review = Artifact(
        kind="code_review",
        sha=result.sha,
        verdict="approve" if approves else "changes",
        body=result.text,
    )
    item = artifacts.record(item, context, review)
    return item if approves else _another_round(item, context, result.text)


def _finish_merge(item: Item, context: StepContext, result: JobResult) -> Item:
    if result.outcome == "merged":
        merge = Artifact(kind="merge", sha=result.sha, landed=result.landed, body=result.text)
        return steps.transition(artifacts.record(item, context, merge), context, ItemState.MERGED)
    item = steps.tell_worker(
        item, context, f"{result.text}\n{result.test_run[-MAX_NOTES:]}".strip()
    )
    item = steps.enter(item, context, ItemState.EXECUTING, result.text)
    item = item.replace_run(rejected=item.tip and item.tip.sha, behind=True)
    return _another_round(item, context, result.text)


def _another_round(item: Item, context: StepContext, why: str) -> Item:
    """Count a return to the worker, and ask a person once there have been too many."""
    assert item.run is not None
    if (rounds := item.run.rounds + 1) < MAX_ROUNDS:
        return item.replace_run(rounds=rounds)
    question = f"It was sent back {rounds} times. How should the worker go on? Last time: {why}"
    return steps.enter(item, context, ItemState.STUCK, question)


def _count_failure(item: Item, context: StepContext, role: Role, why: str) -> Item:
    assert item.run is not None
    failures = item.run.failures + 1
    item = steps.log(item.replace_run(failures=failures), context, f"{role}_failed", body=why)
    if role in ("plan", "work"):
        item = steps.tell_worker(item, context, f"Your last attempt did not count: {why}")
    if failures < MAX_FAILURES:
        return item
    question = f"The {role} failed {failures} times. Answer to try again. Last time: {why}"
    return steps.enter(item, context, ItemState.STUCK, question)


def _delay(item: Item, context: StepContext, result: JobResult) -> Item:
    """Put a job off for a cause that is not the item's fault, so that it costs no attempt."""
    assert item.run is not None
    if item.run.delay != result.text:
        item = steps.log(item, context, result.outcome, body=result.text)
    waits = result.outcome == "waiting"
    not_before = context.now + RETRY_AFTER if waits else 0
    return item.replace_run(delay=result.text, needs_person=waits, not_before=not_before)


def _attach(
    item: Item, context: StepContext, kind: ArtifactKind, body: str, sha: str | None = None
) -> Item:
    return (
        artifacts.record(item, context, Artifact(kind=kind, body=body, sha=sha)) if body else item
    )


def _agent(runner: Key, session_id: str) -> Actor:
    return Actor(owner=runner.owner, session_id=session_id, by_runner=True)
