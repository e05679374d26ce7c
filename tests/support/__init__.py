"""What the tests and benchmarks stand on: scratch machines, boards and a scripted model."""
