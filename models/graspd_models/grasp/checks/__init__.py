"""The rules that a candidate must pass."""
