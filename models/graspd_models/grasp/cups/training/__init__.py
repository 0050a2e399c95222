"""Training for the cup model. It needs the train extra."""
