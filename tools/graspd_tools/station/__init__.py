"""A camera and a planner behind one question: what do I pick next? docs/station.md is its manual."""
