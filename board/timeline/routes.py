"""The timeline's routes. Each key is made from the caller, so a teammate can name none."""

from pydantic import Field, ValidationError
from quart import Blueprint, Response, request

from board.errors import Invalid, first_problem
from board.fields import Count, Id, Value
from board.presence.model import Key
from board.storage.timelines import MAX_EVENTS
from board.timeline.archive import Archive
from board.timeline.inputs import Upload
from board.web.context import board, body, caller, event_stream, json_response


class Query(Value):
    session_id: Id
    after: Count = 0
    limit: int = Field(default=1000, ge=1, le=MAX_EVENTS)


def routes(archive: Archive) -> Blueprint:
    timeline = Blueprint("timeline", __name__)

    @timeline.get("/timelines")
    async def listing() -> Response:
        timelines = await archive.listing(caller().owner)
        return json_response({"now": board().clock(), "timelines": timelines})

    @timeline.get("/sessions/<id:session_id>/timeline")
    async def page(session_id: str) -> Response:
        key, query = Key(caller().owner, session_id), _query(session_id)
        return json_response(await archive.page(key, query.after, query.limit))

    @timeline.post("/sessions/<id:session_id>/timeline")
    async def upload(session_id: str) -> Response:
        key = Key(caller().owner, _query(session_id).session_id)
        return json_response({"epoch": await archive.receive(key, await body(Upload))})

    @timeline.get("/sessions/<id:session_id>/timeline/stream")
    async def follow(session_id: str) -> Response:
        credential = caller()
        return event_stream(archive.stream(Key(credential.owner, session_id), credential))

    return timeline


def _query(session_id: str) -> Query:
    try:
        return Query.model_validate({**request.args.to_dict(), "session_id": session_id})
    except ValidationError as error:
        raise Invalid(first_problem(error)) from None
