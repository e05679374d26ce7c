"""`make bench`. Each module here with a `run(report)` function is a suite."""
