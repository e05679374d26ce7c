"""A board for the demo, which shares nothing with any real one."""

import secrets
from collections.abc import Callable
from functools import partial

from pydantic import SecretStr

from board import server
from board.app import LAYERS, open_app
from board.demo import play
from board.settings import IN_MEMORY, Settings


def run(settings: Settings, on_ready: Callable[[Settings], None]) -> None:
    own = Settings.model_construct(
        host=settings.host,
        port=settings.port,
        secret_key=SecretStr(secrets.token_urlsafe()),
        standup_db_path=IN_MEMORY,
        standup_team=True,
    )
    server.run(
        own, on_ready, partial(open_app, clock=play.DemoClock(), layers=[*LAYERS, play.layer])
    )
