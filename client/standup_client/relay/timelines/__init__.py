"""Timelines: read from transcripts or made from hooks, on a thread that no hook waits for."""
