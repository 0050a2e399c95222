"""Descriptors and flow for garments."""
