"""`standup watch`: the live board in a terminal."""
