"""SQLite. This package is called, and calls nothing above it."""
