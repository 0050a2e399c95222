"""What a search needs of whatever takes hold of an object."""

from itertools import product
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.constraints import Cone
from graspd.values.effectors import Effector
from graspd.values.plan import APPROACH_DISTANCE, RETREAT_DISTANCE, Grasp
from graspd_models.collision.sweeps import lifts_of
from graspd_models.grasp.candidates import Candidates

SPACING, MAX_PER_SIDE = 0.03, 12  # Of probes in a box.


class Probes(NamedTuple):
    """Points on a tool and along its approach, for asking what the cameras saw there."""

    points: Array
    """4×N: x, y and z in the grasp frame, and the share of half the opening that each adds to its y."""
    coarse: int
    """This many, from the first, are enough for the way out."""


class Tool(Protocol):
    """An effector at work in one scene. Each fit returns the candidates and a `Reason` for each: `NONE` if it fits."""

    @property
    def effector(self) -> Effector: ...

    @property
    def steep(self) -> float:
        """It leaves as it came where its approach's z is under this, and otherwise straight up."""

    @property
    def extras(self) -> Array:
        """K×2×3 boxes in the grasp frame that the fits take no account of, such as a camera's bracket."""

    @property
    def hull(self) -> Array:
        """N×3 corners in the grasp frame, between which all of it lies."""

    @property
    def envelope(self) -> Array:
        """K×2×3 boxes in the grasp frame that hold it, however it is set."""

    @property
    def probes(self) -> Probes: ...

    def propose(self, targets: Array, cone: Cone, count: int, rng: Generator) -> Candidates:
        """First guesses, on each target equally often, and mostly near the cone."""

    def fit_to_object(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Move each pose, in place, onto its object. It is cheap, and the pose is final."""

    def fit_to_gap(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Find room on the way in, among all that is around the object."""

    def shortfalls(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """In place of `fit_to_gap`: the tightest fit to each object, and how many metres it is from having room."""

    def arriving(self, candidates: Candidates) -> Array:
        """N×K×2×3 boxes in the grasp frame that hold the tool, and all that it closes over."""

    def leaving(self, candidates: Candidates) -> Array:
        """Likewise, but without the object that it then holds."""

    def features(self, candidates: Candidates) -> dict[str, Array]:
        """Its critic's inputs."""

    def score(self, candidates: Candidates) -> Array:
        """Each one's chance of success."""

    def grasps(self, candidates: Candidates, out_from_table: Array) -> list[Grasp]:
        """With their poses in another frame."""


def reach_of(effector: Effector) -> float:
    """How far from an object any part of it can get, on its way in or out."""
    return effector.solid.radius() + max(APPROACH_DISTANCE, RETREAT_DISTANCE) + effector.solid.mouth[1]


def swept_lattice(boxes: Array) -> Array:
    """N×3 points through all that K×2×3 boxes sweep on the way in."""
    points: list[tuple[float, ...]] = []
    for low, high in boxes.copy():
        low[2] -= APPROACH_DISTANCE
        counts = np.ceil((high - low) / SPACING).clip(1, MAX_PER_SIDE).astype(int) + 1
        points += product(*map(np.linspace, low, high, counts, strict=True))
    return np.array(points)


def grasps_at(candidates: Candidates, tool: Tool, labels: Array, out_from_table: Array) -> list[Grasp]:
    """With their poses in another frame. `labels` are the surroundings'."""
    return [
        Grasp(
            pose=out_from_table @ candidates.poses[row],
            opening=min(float(candidates.openings[row]), 2 * tool.effector.solid.mouth[1]),
            score=float(candidates.scores[row]),
            object_id=int(labels[candidates.objects[row]]),
            width=float(candidates.widths[row]),
            lift=(x, y, z),
            gripper=tool.effector,
        )
        for row, (x, y, z) in enumerate(lifts_of(candidates.poses, tool.steep).tolist())
    ]
