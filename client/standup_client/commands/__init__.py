"""The verbs. Each is a function that takes its parser and returns an exit code."""
