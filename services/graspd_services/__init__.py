"""The gateway, one thin servicer for each model, and the serving code that they share."""
