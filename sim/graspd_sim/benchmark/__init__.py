"""Benchmarks for any planner: clutter removal, and real work. docs/benchmarks.md states the protocols."""
