"""Putting hooks and the skill into agents' settings, and taking them out."""
