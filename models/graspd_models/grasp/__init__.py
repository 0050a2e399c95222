"""Grasp: propose poses on the predicted shapes, score them with the critic, and refine the best by CEM."""
