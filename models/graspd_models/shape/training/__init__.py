"""Training for the shape model. It needs the train extra."""
