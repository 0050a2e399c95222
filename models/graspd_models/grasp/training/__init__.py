"""Training for the grasp model. It needs the train extra."""
