"""The baseline: a Quart route that echoes its JSON body, on Hypercorn's default loop."""

import asyncio
import socket

from hypercorn.asyncio import serve
from hypercorn.config import Config
from quart import Quart, request

app = Quart(__name__)


@app.post("/echo")
async def echo():
    return await request.get_json()


if __name__ == "__main__":
    listener, config = socket.create_server(("127.0.0.1", 0), backlog=2048), Config()
    print(listener.getsockname()[1], flush=True)
    config.bind, config.keep_alive_max_requests = [f"fd://{listener.detach()}"], 2**31
    config.errorlog = None
    asyncio.run(serve(app, config))
