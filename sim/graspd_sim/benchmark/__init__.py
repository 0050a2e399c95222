"""The clutter-removal benchmark (Breyer et al., 2020), for any planner. docs/benchmarks.md states the protocol."""
