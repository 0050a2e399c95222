"""Training for the detection model. It needs the train extra."""
