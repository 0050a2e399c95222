"""Simulated arms, and the grippers that training draws from."""
