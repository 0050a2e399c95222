"""Parallel jaws, as a tool."""
