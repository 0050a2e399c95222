"""Scene flow between two clouds of a garment."""
