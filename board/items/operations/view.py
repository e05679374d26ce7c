"""What the Kanban view opens with, and its switches."""

from typing import Annotated

from pydantic import Field

from board.fields import Name
from board.items.desk import Call
from board.items.fields import Input, Repo
from board.items.model import RepoSettings, State
from board.items.operations.items import Listing, list_items
from board.items.operations.registry import Audience, operation
from board.items.views import Json


class Opening(Input):
    repo: Annotated[Name | None, Field(description="A repo's identity or name")] = None


class Switches(Input):
    repo: Repo
    enforce: Annotated[bool | None, Field(description="Hook rules deny, and not just warn")] = None
    paused: Annotated[bool | None, Field(description="Runners start no new job")] = None


@operation(Audience.PAGE, writes=False)
async def overview(call: Call, request: Opening) -> Json:
    """The first page and the count of each state, and each repo's switches."""
    repo = call.desk.repos.as_filter(call.owner, request.repo)
    counts = await call.desk.shelf.counts(call.owner, repo)
    states = {
        state: await list_items(call, Listing(repo=repo, state=State(state), limit=50))
        | {"count": count}
        for state, count in counts.items()
    }
    return {"states": states, "repos": call.desk.shelf.repos(call.owner)}


@operation(Audience.PERSON)
async def configure_repo(call: Call, request: Switches) -> Json:
    """Set a repo's switches."""
    shelf, repo = call.desk.shelf, call.desk.repos.resolve(call.owner, request.repo)
    changes = request.model_dump(exclude_none=True, exclude={"repo"})
    settings = shelf.repos(call.owner).get(repo, RepoSettings()).but(**changes)
    await shelf.configure(call.owner, repo, settings)
    answer = {"repo": repo, **settings.model_dump()}
    call.desk.push(call.owner, repo, "item_repo", repo, answer)
    return answer
