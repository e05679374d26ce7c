"""Who gets in: tokens for agents, cookies for people, and the invites that yield them."""
