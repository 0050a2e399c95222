"""Rendering costs as much as learning, so each rendered sample is used several times before it is dropped."""

from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np
from numpy.random import Generator

Item = TypeVar("Item")


class Replay(Generic[Item]):
    """A window that slides along an endless seeded sequence. What a step draws depends on the step alone."""

    def __init__(self, make: Callable[[Generator], Item], seed: int, fresh_per_step: float, window: int) -> None:
        self.make, self.seed, self.fresh_per_step, self.window = make, seed, fresh_per_step, window
        self._slots: dict[int, tuple[int, Item]] = {}

    def draw(self, step: int, count: int, rng: Generator) -> list[Item]:
        indices = int(step * self.fresh_per_step) + rng.choice(self.window, count, replace=False)
        return [self._item(index) for index in indices.tolist()]

    def _item(self, index: int) -> Item:
        slot = index % self.window
        if slot not in self._slots or self._slots[slot][0] != index:
            self._slots[slot] = index, self.make(np.random.default_rng([self.seed, index, 1]))
        return self._slots[slot][1]
