"""The goal stage."""

from pathlib import Path

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, make_pose
from graspd.values.actions import parse_action
from graspd_models.goal import encodings
from graspd_models.goal.encodings import CUBE, ROTATION, TRANSLATION, WHOLE
from graspd_models.runtime.folder import Model

PARTS = ("goal_translation", "goal_rotation")
MAX_COORDINATE = encodings.DIAMETER / 2


class GoalPredictor:
    """A `goal` folder gives the whole pose. The paper's separate models, in the folders PARTS, each replace theirs."""

    def __init__(self, models: Path | None = None) -> None:
        parts = [name for name in PARTS if models and (models / name).exists()]
        self.models = [Model(name, models) for name in ["goal"] * (len(parts) < len(PARTS)) + parts]

    def goal(self, first: Array, current: Array, pose: Array, action: str) -> Array:
        if first.shape != current.shape:
            raise InvalidInput("current: its size is not the first image's")
        if np.abs(pose[:3, 3]).max() > MAX_COORDINATE:
            raise InvalidInput(f"pose: it is over {MAX_COORDINATE:g} m from the robot's base; give metres")
        position, rotation, inputs = pose[:3, 3], pose[:3, :3], encodings.vectors_of(pose, parse_action(action))
        for model in self.models:
            size = model.input_shapes["first"][2:]
            if abs(first.shape[1] * size[0] / (first.shape[0] * size[1]) - 1) > 0.03:
                raise InvalidInput(f"first: this model's camera has images in the shape of {size[1]}×{size[0]}")
            inputs |= {"first": encodings.shrink(first, size), "current": encodings.shrink(current, size)}
            values = model(**{name: inputs[name][None] for name in model.input_names})[0][0]
            if len(values) != ROTATION:
                position = encodings.decode_translation(values[:TRANSLATION])
            if len(values) == CUBE:
                rotation = encodings.decode_cube_rotation(values[TRANSLATION:], pose)
            elif len(values) in (ROTATION, WHOLE):
                rotation = encodings.decode_rotation(values[-ROTATION:])
        return make_pose(encodings.nearest_twin(rotation, pose[:3, 1]), position)
