"""The relay's first instants: it leaves the agent behind before it loads anything."""

import os
import sys

if __name__ == "__main__":
    # Out of the starter's process tree and terminal session, keeping only the socket and lock.
    if os.fork():
        os._exit(0)
    os.setsid()
    os.closerange(5, 4096)
    sys.path.append(__file__.rsplit("/", 3)[0])

    from standup_client.relay.daemon import main

    main(sys.argv[1])
