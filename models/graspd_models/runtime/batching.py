"""Concurrent calls to one network, run as one batch."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array

type Run = Callable[[dict[str, Array]], list[Array]]


class _Waiting(NamedTuple):
    inputs: dict[str, Array]
    outputs: Future[list[Array]]


class Batcher:
    """No call waits for company. Those that arrive while the device is busy go together when it is free."""

    def __init__(self, run: Run) -> None:
        self._run, self._device, self._joining = run, Lock(), Lock()
        self._waiting = dict[object, list[_Waiting]]()

    def __call__(self, inputs: dict[str, Array]) -> list[Array]:
        own, shapes = _Waiting(inputs, Future()), tuple((name, each.shape[1:]) for name, each in inputs.items())
        with self._joining:
            self._waiting.setdefault(shapes, []).append(own)
        with self._device:
            if not own.outputs.done():
                with self._joining:
                    batch = self._waiting.pop(shapes)
                self._answer(batch)
        return own.outputs.result()

    def _answer(self, batch: list[_Waiting]) -> None:
        ends = np.cumsum([len(next(iter(each.inputs.values()))) for each in batch])[:-1]
        try:
            outputs = self._run(
                {name: np.concatenate([each.inputs[name] for each in batch]) for name in batch[0].inputs}
            )
        except Exception as error:  # It is raised again in each caller's thread.
            for each in batch:
                each.outputs.set_exception(error)
        else:
            for each, *parts in zip(batch, *(np.split(output, ends) for output in outputs), strict=True):
                each.outputs.set_result(parts)
