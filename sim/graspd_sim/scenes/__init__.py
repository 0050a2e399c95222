"""Arrangements of objects, and the rooms around them."""
