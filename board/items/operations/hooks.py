"""The hook rules, as the relay asks for them."""

from typing import Annotated

from pydantic import Field

from board.fields import Id
from board.items import hook_rules
from board.items.call import Call
from board.items.fields import Input
from board.items.hook_rules import Action
from board.items.model import RepoSettings
from board.items.operations.registry import Audience, operation
from board.items.views import Json
from board.presence.model import Key, SessionState, are_coworkers, same_worktree


class CheckHookRequest(Input):
    session_id: Id
    action: Annotated[Action | None, Field(description="The kind of thing it is about to do")] = (
        None
    )


@operation(Audience.RELAY, writes=False)
async def check_hook(call: Call, request: CheckHookRequest) -> Json:
    """Whether rules can apply to a session, and what they say of an action."""
    store, roster = call.service.store, call.service.board.roster
    key, action = Key(call.owner, request.session_id), request.action
    row, repos, live = roster.row(key), store.repos(call.owner), store.live(call.owner).values()
    mine = [item for item in live if hook_rules.holds(key, item) or hook_rules.has_lost(key, item)]
    repo = (row and row.session.repo_id) or (mine[0].repo if mine else "")
    mine = [item for item in mine if item.repo == repo]
    actor = call.actor(request.session_id)
    held = [
        (i, await call.service.step_context(i, actor)) for i in mine if hook_rules.holds(key, i)
    ]

    violation = None
    if action in ("merge", "push", "edit") and not held:
        violation = hook_rules.on_takeover(key, mine)
    elif action in ("merge", "push"):
        violation = hook_rules.on_landing(held)
    elif action == "stop":
        violation = hook_rules.on_stopping(held)
    elif action and action != "edit" and row and repo in repos:
        neighbours = [
            other.session
            for other in roster.rows(call.owner, repo)
            if are_coworkers(row.session, other.session)
            and same_worktree(row.session, other.session)
            and other.shown.state is not SessionState.OFFLINE
        ]
        violation = hook_rules.on_whole_worktree_command(action, key, neighbours)

    answer: Json = {"has_items": bool(repos), "is_involved": bool(mine)}
    if violation:
        deny = violation.can_deny and repos.get(repo, RepoSettings()).enforce
        answer.update(text=violation.text, deny=deny, unless=violation.unless)
    return answer
