import pytest

from standup_client.base import system
from tests.support.soak import Soak


@pytest.mark.skipif(not system.HAS_PROC, reason="it reads /proc")
def test_everyone_agrees_after_servers_relays_and_connections_are_killed():
    with Soak(seed=1, sessions=12, relays=2, viewers=5) as soak:
        soak.run(6, fault_every=0.6)
        soak.check()
