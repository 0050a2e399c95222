"""`graspd migrate`: bringing a models folder of an earlier release up to date."""
