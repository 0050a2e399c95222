"""Detection: a mask for each object, of any kind."""
