"""Goal poses for stacking."""
