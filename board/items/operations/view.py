"""What the Kanban view opens with, and its switches."""

from typing import Annotated

from pydantic import Field

from board.fields import Name
from board.items.call import Call
from board.items.fields import Input, Repo
from board.items.model import ItemState, RepoSettings
from board.items.operations.items import ListItemsRequest, list_items
from board.items.operations.registry import Audience, operation
from board.items.views import Json


class OverviewRequest(Input):
    repo: Annotated[Name | None, Field(description="A repo's identity or name")] = None


class ConfigureRepoRequest(Input):
    repo: Repo
    enforce: Annotated[bool | None, Field(description="Hook rules deny, and not just warn")] = None
    paused: Annotated[bool | None, Field(description="Runners start no new job")] = None


@operation(Audience.PAGE, writes=False)
async def overview(call: Call, request: OverviewRequest) -> Json:
    """The first page and the count of each state, and each repo's switches."""
    repo = call.service.repos.as_filter(call.owner, request.repo)
    counts = await call.service.store.counts(call.owner, repo)
    states = {
        state: await list_items(call, ListItemsRequest(repo=repo, state=ItemState(state), limit=50))
        | {"count": count}
        for state, count in counts.items()
    }
    return {"states": states, "repos": call.service.store.repos(call.owner)}


@operation(Audience.PERSON)
async def configure_repo(call: Call, request: ConfigureRepoRequest) -> Json:
    """Set a repo's switches."""
    store, repo = call.service.store, call.service.repos.resolve(call.owner, request.repo)
    changes = request.model_dump(exclude_none=True, exclude={"repo"})
    settings = store.repos(call.owner).get(repo, RepoSettings()).replace(**changes)
    await store.configure(call.owner, repo, settings)
    answer = {"repo": repo, **settings.model_dump()}
    call.service.push(call.owner, repo, "item_repo", repo, answer)
    return answer
