"""Simulation: procedural objects, scenes, depth sensors, a floating gripper and the clutter-removal benchmark."""
