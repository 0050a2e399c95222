"""What becomes of a view's candidates. Each is tried on its object alone, and the first few in the whole scene too."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, shifted
from graspd.values.plan import Grasp
from graspd_sim.trials.lone_trial import LoneTrial
from graspd_sim.trials.staging import Stage
from graspd_sim.trials.trial import CRASH_OVERLAP, Trial, clearance_of, try_grasp

WHOLE_TRIALS = 4
MISJUDGED = 0.04  # Of an object's thickness: how much less the fingers may bite than its picture promised.
FURTHEST_LEVER = 0.15


class Label(NamedTuple):
    clearance: float
    pose_error: float
    lever: float
    """From the closing axis to the middle of the object."""
    tried: bool
    """Alone. The next three are of that trial."""
    holds: bool
    swings: bool
    reserve: float
    carried: bool
    """In the whole scene, as only one that holds alone is. The next three are of that trial."""
    steady: bool
    takes_two: bool
    topples: bool


def labels_of(grasps: list[Grasp], owners: list[list[int]], stage: Stage, rng: Generator) -> dict[str, Array]:
    """A column for each field of `Label`. `owners` are the true objects, from 1, that make up each grasp's."""
    labels: list[Label] = []
    for grasp in grasps:
        meant = [owner - 1 for owner in owners[grasp.object_id]]
        may_carry = sum(label.carried for label in labels) < WHOLE_TRIALS
        labels.append(_label(grasp, meant, stage, may_carry, rng))
    return dict(zip(Label._fields, np.array(labels, np.float32).T, strict=True))


def _label(grasp: Grasp, meant: list[int], stage: Stage, may_carry: bool, rng: Generator) -> Label:
    clearance, lever = clearance_of(stage.bench, grasp), FURTHEST_LEVER
    alone, whole = LoneTrial("crashed" if meant else "dropped"), Trial("crashed")
    if meant:
        index = stage.nearest(meant, grasp.pose[:3, 3])
        x, _, z = (stage.layout.objects[index].pose[:3, 3] - grasp.pose[:3, 3]) @ grasp.pose[:3, :3]
        lever = min(np.hypot(x, z), lever)
    if meant and clearance > -CRASH_OVERLAP:
        reached = _as_reached(grasp, index, stage, rng)
        # Drawn afresh where they can be, so that no scene's weights can be learned by heart.
        heft, met = (stage.hefts[index], stage.met) if may_carry else stage.drawn_again(index, rng)
        alone = stage.alone(index).try_grasp(reached, heft, met)
        if may_carry and alone.verdict == "steady":
            whole = try_grasp(stage.bench, reached)
    return Label(
        clearance=clearance,
        pose_error=stage.stated.pose_error,
        lever=lever,
        tried=alone.verdict != "crashed",
        holds=alone.verdict == "steady",
        swings=alone.verdict == "swung",
        reserve=alone.reserve,
        carried=whole.verdict != "crashed",
        steady=whole.verdict == "steady" and whole.held in meant,
        takes_two=whole.verdict == "two",
        topples=whole.verdict == "toppled",
    )


def _as_reached(grasp: Grasp, index: int, stage: Stage, rng: Generator) -> Grasp:
    """Off by the arm's error, and a little shallower."""
    shortfall = abs(rng.normal(0, MISJUDGED * stage.items[index].solid.extents.min()))
    return replace(grasp, pose=stage.stated.reached(shifted(grasp.pose, -shortfall * grasp.pose[:3, 2]), rng))
