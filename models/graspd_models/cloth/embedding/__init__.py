"""Dense descriptors for cloth: each point's place on the flat garment."""
