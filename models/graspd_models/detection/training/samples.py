"""Training samples for the detector."""

import numpy as np
from numpy.random import Generator

from graspd_models.detection.features import BRIGHTNESS, CONTRAST, EAST_SLOPE, RED, SIDEWAYS, YELLOW, features
from graspd_models.detection.guesses import guesses_of
from graspd_models.detection.training.targets import targets_of
from graspd_models.training.loop import Batch
from graspd_models.training.replay import Sample
from graspd_models.training.views import busy_example
from graspd_sim.scenes.layouts import Layout

SIZE = (176, 240)  # Smaller than a served scene, whose margins are mostly bare table.
COLOR_SHARE = 0.8
IMAGE_UNIT = 1 / 48  # Features are stored as bytes, since moving them costs a third of a step otherwise.
MIRRORED_BLOCK = [1, 0, 3, 2]


def make_samples(layouts: list[Layout], rng: Generator) -> list[Sample]:
    example = busy_example(layouts, SIZE, True, rng)
    guesses = guesses_of(example.scan.depth)
    image = np.rint(features(example.scan, guesses) / IMAGE_UNIT).clip(-127, 127).astype(np.int8)
    return [{"image": np.ascontiguousarray(image.transpose(1, 2, 0)), **targets_of(example, guesses)}]


def vary(batch: Batch, rng: Generator) -> Batch:
    """The batch, perhaps mirrored, with each image recoloured or left with no colour."""
    if rng.random() < 0.5:
        batch = {name: values.flip(2) for name, values in batch.items()}
        batch |= {name: values[..., MIRRORED_BLOCK] for name, values in batch.items() if values.shape[3] == 4}
        batch["to_centre"][..., 0] *= -1
        batch["up"][..., 0] *= -1
        batch["image"][..., SIDEWAYS] *= -1
        batch["image"][..., EAST_SLOPE] = -batch["image"][..., EAST_SLOPE].roll(-1, -1)
    image = batch["image"].float().mul_(IMAGE_UNIT)
    for each in image:
        brightness, saturation = rng.uniform(0.75, 1.25, 2) * (rng.random() < COLOR_SHARE)
        turn = rng.uniform(0, 2 * np.pi) * (rng.random() < 0.6)
        cos, sin = saturation * np.cos(turn), saturation * np.sin(turn)
        red, yellow = each[..., RED].clone(), each[..., YELLOW].clone()
        each[..., RED], each[..., YELLOW] = cos * red - sin * yellow, sin * red + cos * yellow
        each[..., BRIGHTNESS] *= brightness
        each[..., CONTRAST] *= brightness
    return batch | {"image": image}
