"""The hook rules, as the relay asks for them."""

from typing import Annotated

from pydantic import Field

from board.fields import Id
from board.items import hook_rules
from board.items.desk import Call
from board.items.fields import Input
from board.items.hook_rules import Action
from board.items.model import RepoSettings
from board.items.operations.registry import Audience, operation
from board.items.views import Json
from board.presence.model import Key, State, are_coworkers, same_worktree


class Intention(Input):
    session_id: Id
    action: Annotated[Action | None, Field(description="The kind of thing it is about to do")] = (
        None
    )


@operation(Audience.RELAY, writes=False)
async def check_hook(call: Call, request: Intention) -> Json:
    """Whether rules can apply to a session, and what they say of an action."""
    shelf, roster = call.desk.shelf, call.desk.board.roster
    key, action = Key(call.owner, request.session_id), request.action
    row, repos, live = roster.row(key), shelf.repos(call.owner), shelf.live(call.owner).values()
    mine = [item for item in live if hook_rules.holds(key, item) or hook_rules.has_lost(key, item)]
    repo = (row and row.session.repo_id) or (mine[0].repo if mine else "")
    mine = [item for item in mine if item.repo == repo]
    actor = call.actor(request.session_id)
    held = [(i, await call.desk.step(i, actor)) for i in mine if hook_rules.holds(key, i)]

    ruling = None
    if action in ("merge", "push", "edit") and not held:
        ruling = hook_rules.on_takeover(key, mine)
    elif action in ("merge", "push"):
        ruling = hook_rules.on_landing(held)
    elif action == "stop":
        ruling = hook_rules.on_stopping(held)
    elif action and action != "edit" and row and repo in repos:
        neighbours = [
            other.session
            for other in roster.rows(call.owner, repo)
            if are_coworkers(row.session, other.session)
            and same_worktree(row.session, other.session)
            and other.standing.state is not State.OFFLINE
        ]
        ruling = hook_rules.on_sweeping(action, key, neighbours)

    answer: Json = {"has_items": bool(repos), "is_involved": bool(mine)}
    if ruling:
        deny = ruling.can_deny and repos.get(repo, RepoSettings()).enforce
        answer.update(text=ruling.text, deny=deny, unless=ruling.unless)
    return answer
