"""Towels and T-shirts in MuJoCo, and clouds of them with their true correspondences."""
