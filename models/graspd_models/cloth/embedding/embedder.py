"""The embedding stage. Clouds here have the table at z = 0."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_models.cloth.embedding.projection import Box, in_chunks
from graspd_models.cloth.embedding.symmetries import GARMENTS, RECTANGLE, SHIRT, SQUARE, SYMMETRIES
from graspd_models.runtime.deadline import Deadline
from graspd_models.runtime.folder import Model

# A second look, mirrored and from the other side, cuts the error by a fifteenth.
_LOOKS = ((np.ones(3, np.float32), 0), (np.array([1, -1, 1], np.float32), np.pi))


class Reading(NamedTuple):
    """The network's guesses at where each point is on the flat garment, the most trusted first."""

    points: Array
    guesses: Array
    """G×N×2, from −1 to 1."""
    doubts: Array
    """G×N expected errors."""
    squareness: float | None
    """A towel's logit."""


def symmetries_of(*readings: Reading) -> Array:
    """Of the one garment that they are all of."""
    logits = [reading.squareness for reading in readings if reading.squareness is not None]
    return SYMMETRIES[: SHIRT if not logits else SQUARE if sum(logits) > 0 else RECTANGLE]


def upright(reading: Reading) -> Array:
    """The trusted descriptors, under the symmetry that is face up and most in line with the world's x and y."""
    points = reading.points
    descriptors, turns = reading.guesses[0], symmetries_of(reading)
    spreads = (points[:, :2] - points[:, :2].mean(0)).T @ descriptors @ turns
    handedness = np.linalg.det(spreads)
    fits = np.trace(spreads, axis1=1, axis2=2) + 2 * np.sign(handedness) * np.sqrt(np.abs(handedness))
    turned: Array = descriptors @ turns[fits.argmax()]
    return turned


class Embedder:
    def __init__(self, models: Path | None = None) -> None:
        # A folder that was tuned for one garment leaves the other to the shipped model.
        chosen = Model("embedding", models)
        rest = chosen if set(GARMENTS) <= set(chosen.manifest.classes) else Model("embedding")
        self.models = {name: chosen if name in chosen.manifest.classes else rest for name in GARMENTS}

    def embed(self, points: Array, garment: str, deadline: Deadline | None = None) -> Array:
        return upright(self.read(points, garment, deadline))

    def read(self, points: Array, garment: str, deadline: Deadline | None = None) -> Reading:
        if garment not in self.models:
            raise InvalidInput(f'model: no model "{garment:.64}"; known: {", ".join(self.models)}')
        looks = (self._look(points * flip, garment, turn, deadline) for flip, turn in _LOOKS)
        (one, square), (other, square_too) = looks
        squareness = (square + square_too) / 2 if garment == "towel" else None
        both = np.concatenate([one, other])
        guesses, doubts = both[..., :2], np.exp(both[..., 2])
        first, second = sorted((0, len(one)), key=lambda row: doubts[row].mean())
        turns = SYMMETRIES[: SHIRT if squareness is None else SQUARE]
        turned = guesses[second] @ turns[np.einsum("sij,ij->s", turns, guesses[second].T @ guesses[first]).argmax()]
        share = 1 / (1 + np.square(doubts[first] / doubts[second]))
        guesses[first] = turned + share[:, None] * (guesses[first] - turned)
        # Where the two looks differ, one is wrong, however sure each is.
        doubts[first] = np.maximum(
            np.minimum(doubts[first], doubts[second]), np.abs(guesses[first] - turned).sum(1) / 2
        )
        order = [first, *(row for row in doubts.mean(1).argsort() if row != first)][: len(one)]
        return Reading(points, guesses[order], doubts[order], squareness)

    def _look(self, points: Array, garment: str, turn: float, deadline: Deadline | None) -> tuple[Array, float]:
        """G×N×3 of the network's, the most trusted first; and its logit."""
        box, which = Box.around(points, turn), np.array([GARMENTS.index(garment)])
        queries = box.queries(points)
        images = {name: image[None] for name, image in box.images(queries).items()}
        chunks = in_chunks(queries, deadline)
        outputs = [self.models[garment](**images, queries=chunk[None], garment=which) for chunk in chunks]
        guesses = np.concatenate([each[0][0] for each in outputs], 1)
        return guesses[np.exp(guesses[..., 2]).mean(1).argsort()], float(outputs[0][1][0])
