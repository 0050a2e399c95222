"""What every model's training shares: data caches, the optimisation loop and export."""
