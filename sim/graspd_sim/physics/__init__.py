"""Rigid bodies, and a hand that tries grasps on them."""
