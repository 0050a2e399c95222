"""Seeded scenes in which a plan can do harm, and a judge of plans. No scene here is one that training sees."""
