"""What a view needs to draw a row, so that the page and the terminal decide nothing themselves."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypedDict

from board.presence import names
from board.presence.model import AGENT, PARKED, Session, SessionState, name_of


class Placement(NamedTuple):
    """The part of a row's place on the board that depends on other rows."""

    # The identity of the repo that it is listed under, if it has none of its own.
    joined_repo_id: str | None = None
    # The sort keys of the rows that it is nested under, from the top.
    ancestry: str = ""


# The placement of most rows.
BY_ITSELF = Placement()


class Group(TypedDict):
    id: str
    kind: Literal["repo", "parked", "other"]
    title: str
    aside: str


class RowView(TypedDict):
    group: Group
    # Rows that are sorted by this are in their groups, with subagents after their parents.
    order: str
    # Whether it is also listed under "Needs you", for this viewer.
    needs_you: bool
    named_by: names.Source
    # In lower case. A filter searches these and the row's files, which are too many to repeat.
    words: str


_PARKED = Group(id="parked", kind="parked", title="Parked", aside="")
_OTHER = Group(id="other", kind="other", title="Done and runners", aside="")
_GROUP_RANKS = {"repo": 0, "parked": 1, "other": 2}


def view_of(
    session: Session, state: SessionState, placement: Placement, has_overlaps: bool, is_own: bool
) -> RowView:
    group = _group_of(session, placement)
    heading = f"{_GROUP_RANKS[group['kind']]}{group['title'].lower()}\n{group['aside']}\n"
    name = names.for_owner(session) if is_own else names.for_others(session)
    facts = [name.text, *_shared_facts(session, state)]
    if is_own:
        facts += [session.title, session.last_prompt]
    if has_overlaps:
        facts.append("is:overlap")
    return RowView(
        group=group,
        order=heading + placement.ancestry + sort_key(session),
        # A teammate's question is not this viewer's to answer.
        needs_you=is_own and state is SessionState.NEEDS_YOU,
        named_by=name.source,
        words=words(facts, state),
    )


def sort_key(session: Session) -> str:
    """Orders rows by when they began, so that none moves while someone reaches for it."""
    return f"{session.started_at:014.3f} {session.session_id}\n{session.owner}\n"


def words(facts: Iterable[str | None], state: SessionState) -> str:
    """The text that a filter searches: each fact once, and the state as `is:idle` and in words."""
    everything = (*facts, f"is:{state}", state.replace("_", " "))
    return " ".join(dict.fromkeys(filter(None, everything))).lower()


def _shared_facts(session: Session, state: SessionState) -> list[str | None]:
    return [
        session.goal,
        session.current_step,
        session.waiting_for if state is session.state else None,
        session.repo,
        session.repo_id,
        session.active_branch,
        f"#{session.active_pr.number}" if session.active_pr else None,
        session.machine,
        session.owner,
        session.agent,
        session.session_id,
        *(claim.item for claim in session.claims),
    ]


def _group_of(session: Session, placement: Placement) -> Group:
    if session.type == PARKED:
        return _PARKED
    if session.type != AGENT:
        return _OTHER
    if repo_id := session.repo_id or placement.joined_repo_id:
        title = name_of(repo_id) or repo_id
        return Group(id=f"repo {repo_id}", kind="repo", title=title, aside=repo_id)
    return Group(id=f"repo named {session.repo.lower()}", kind="repo", title=session.repo, aside="")
