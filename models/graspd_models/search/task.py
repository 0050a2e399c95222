"""What a search is turned on. A user's own data set is a function that returns a `Task`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array

MIN_EXAMPLES, MIN_SIDE = 8, 8


def as_fed(values: Array) -> Array:
    """A copy of one input as networks take it: images as they are, and vectors in float32."""
    return np.array(values, None if values.ndim == 4 else np.float32)


@dataclass(frozen=True, eq=False)
class Examples:
    inputs: Mapping[str, Array]
    """By name: N×C×H×W uint8 images, all of one size, and N×D float vectors."""
    targets: Array
    """N whole numbers for classes, or N×K floats."""

    def __post_init__(self) -> None:
        if not self.inputs or len(self.targets) < MIN_EXAMPLES or not np.isfinite(self.targets).all():
            raise InvalidInput(f"examples: expected an input, and at least {MIN_EXAMPLES} finite targets")
        if (self.targets.ndim, self.targets.dtype.kind) not in ((1, "i"), (1, "u"), (2, "f")):
            raise InvalidInput("targets: expected N whole numbers for classes, or N×K floats")
        for name, values in self.inputs.items():
            is_image = values.ndim == 4 and values.dtype == np.uint8 and min(values.shape[2:]) >= MIN_SIDE
            if len(values) != len(self.targets) or not (is_image or (values.ndim == 2 and np.isfinite(values).all())):
                raise InvalidInput(
                    f"{name}: expected {len(self.targets)} uint8 C×H×W images of {MIN_SIDE} pixels or more, or finite "
                    f"vectors; got {values.dtype} of shape {values.shape}"
                )
        if len({values.shape[2:] for values in self.inputs.values() if values.ndim == 4}) > 1:
            raise InvalidInput("inputs: the images must all be of one size")

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, rows: slice | Array) -> Self:
        return type(self)({name: values[rows] for name, values in self.inputs.items()}, self.targets[rows])


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    """Of the model folder that the winner is written to."""
    train: Examples
    validation: Examples
    test: Examples | None = None
    """Scored once, on the winner."""
    measure: Callable[[Array, Array], float] | None = None
    """The error of outputs against targets. By default, the share misclassified or the mean distance."""
    unit: str = "error"
    shift: int = 0
    """Pixels by which augmentation may move an image; and whether it may mirror one."""
    mirror: bool = False
    shapes: dict[str, tuple[int, ...]] = field(init=False)

    def __post_init__(self) -> None:
        if not (self.name.isascii() and self.name.replace("-", "_").isidentifier()):
            raise InvalidInput(f"name: expected letters, digits, _ and -, got {self.name!r:.64}")
        parts = [each for each in (self.train, self.validation, self.test) if each]
        shapes = [{name: values.shape[1:] for name, values in each.inputs.items()} for each in parts]
        if any(each != shapes[0] for each in shapes) or len({each.targets.shape[1:] for each in parts}) > 1:
            raise InvalidInput("examples: train, validation and test must have the same inputs and targets")
        if self.classifies and not all(0 <= each.targets.min() <= each.targets.max() < self.outputs for each in parts):
            raise InvalidInput("targets: classes count from 0, and the highest must be in train")
        object.__setattr__(self, "shapes", shapes[0])

    @property
    def classifies(self) -> bool:
        return self.train.targets.ndim == 1

    @property
    def outputs(self) -> int:
        return int(self.train.targets.max()) + 1 if self.classifies else int(self.train.targets.shape[1])

    def error(self, outputs: Array, targets: Array) -> float:
        if self.measure:
            return self.measure(outputs, targets)
        return float(
            np.mean(outputs.argmax(1) != targets if self.classifies else np.linalg.norm(outputs - targets, axis=1))
        )
