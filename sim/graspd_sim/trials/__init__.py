"""Trying many grasps on one scene, in either engine, under conditions as hard as real ones: labels for a critic."""
