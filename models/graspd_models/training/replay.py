"""Rendering costs more than learning, so each sample is used several times before it is dropped."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.utils.data import DataLoader, Dataset

from graspd.geometry import Array
from graspd_models.training.loop import DEVICE, Batch, on_device

Sample = dict[str, Array]
STEPS_IN_WINDOW = 300  # A sample's uses are spread over this many steps.


@dataclass(frozen=True)
class _Chunks(Dataset[Batch]):
    make: Callable[[Generator], list[Sample]]
    seed: int
    size: int

    def __getitem__(self, index: int) -> Batch:
        rng, samples = np.random.default_rng([self.seed, index, 1]), list[Sample]()
        while len(samples) < self.size:
            samples += self.make(rng)
        return {key: torch.from_numpy(np.stack([each[key] for each in samples[: self.size]])) for key in samples[0]}


class Replay:
    """A window that slides along an endless seeded sequence of samples, and is kept on the training device.

    What a step draws depends on the step alone, however many `jobs` render. Steps must come in order.
    """

    def __init__(
        self, make: Callable[[Generator], list[Sample]], seed: int, batch: int, jobs: int, uses: int = 5
    ) -> None:
        """Each sample is drawn `uses` times, on average."""
        self.batch, self._chunks, self._workers = batch, _Chunks(make, seed, batch), jobs - 1
        self._uses, self._slots = uses, STEPS_IN_WINDOW // uses
        self._window: Batch = {}
        self._coming: Iterator[Batch] | None = None
        self._next = 0

    def draw(self, step: int, rng: Generator) -> Batch:
        made = 1 + step // self._uses + min(step, self._slots - 1)
        if self._coming is None:
            self._next = max(made - self._slots, 0)
            self._coming = iter(
                DataLoader(
                    self._chunks,
                    None,
                    sampler=range(self._next, 2**31),
                    num_workers=self._workers,
                    worker_init_fn=_alone,
                )
            )
        for index in range(self._next, made):
            self._store(next(self._coming), index % self._slots)
        self._next = made
        rows = on_device(rng.choice(min(made, self._slots) * self.batch, self.batch, replace=False))
        drawn = {key: values.flatten(0, 1)[rows] for key, values in self._window.items()}
        return {key: values.float() if values.is_floating_point() else values for key, values in drawn.items()}

    def _store(self, chunk: Batch, slot: int) -> None:
        for key, values in chunk.items():
            if key not in self._window:
                self._window[key] = values.new_empty((self._slots, *values.shape), device=DEVICE)
            self._window[key][slot] = values


def _alone(_: int) -> None:
    cv2.setNumThreads(0)
