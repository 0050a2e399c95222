"""The ways to turn or flip a flat garment onto itself. Shape alone cannot tell them apart."""

import numpy as np

GARMENTS = ("towel", "tshirt")
SHIRT, RECTANGLE, SQUARE = 2, 4, 8
_FLIPS = np.array([np.diag(signs) for signs in ((1, 1), (-1, 1), (1, -1), (-1, -1))], np.float32)
SYMMETRIES = np.concatenate([_FLIPS, _FLIPS[:, ::-1]])
"""2×2 matrices for descriptors in rows. A garment has the first 2, 4 or 8."""
