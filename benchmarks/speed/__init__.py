"""Time and memory: the parts of `python -m benchmarks`."""
