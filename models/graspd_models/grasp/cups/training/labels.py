"""What becomes of a cup's candidates, on a layout's true surfaces. Each label is a chance, so margins are learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, unit
from graspd.values.cups import Cup
from graspd.values.plan import Grasp
from graspd_models.grasp.cups.proposals import face
from graspd_sim.physics.objects import make_object
from graspd_sim.physics.rays import Bodies, first_hits
from graspd_sim.physics.seal import Seal, bears_weights, seal_of
from graspd_sim.scenes.layouts import Layout
from graspd_sim.trials.conditions import Conditions

FACTORS = ("seals", "bears", "comes_free")
MISREGISTERED = (0, 0.002, 0.005)  # Metres, for each try: a real picture's edges are off by this much more than an arm.
HEFTS, CORE_POINTS = 24, 40
SKIN = 0.003  # Metres left off an object, so that it may slide past a neighbour that it touches.
BURIED, UNDER_COVER = 0.25, 0.08  # The chance that a buried thing comes alone, and the share at which it is mostly so.


@dataclass(frozen=True, eq=False)
class Truth:
    """One object of a layout, in the world."""

    masses: Array
    centres: Array
    """Those are drawn, since no camera sees them."""
    core: Array


@dataclass(frozen=True, eq=False)
class Labeller:
    layout: Layout
    cup: Cup
    stated: Conditions
    rng: Generator

    def labels_of(self, grasps: list[Grasp]) -> Array:
        """N×FACTORS, for world-frame grasps. The last two are 0 where the first is."""
        truths: dict[int, Truth] = {}
        labels = np.zeros((len(grasps), len(FACTORS)), np.float32)
        for row, grasp in enumerate(grasps):
            seals = [each for metres in MISREGISTERED if isinstance(each := self._seal(grasp, metres), Seal)]
            if seals:
                seal = seals[0]
                truth = truths[seal.item] = truths.get(seal.item) or self._truth_of(seal.item)
                borne = bears_weights(self.cup, seal, truth.masses, truth.centres).mean()
                labels[row] = len(seals) / len(MISREGISTERED), borne, self._comes_free(grasp, seal.item, truth)
        return labels

    @cached_property
    def _bodies(self) -> Bodies:
        objects = enumerate(self.layout.objects)
        items = {index: (make_object(each.seed).triangles * each.scale, each.pose) for index, each in objects}
        return Bodies.of(items, self.layout.walls)

    def _seal(self, grasp: Grasp, misregistered: float) -> object:
        pose = self.stated.reached(grasp.pose, self.rng)
        pose[:3, 3] += pose[:3, :2] @ self.rng.normal(0, misregistered / np.sqrt(2), 2)
        return seal_of(self._bodies, self.cup, pose)

    def _truth_of(self, index: int) -> Truth:
        placed = self.layout.objects[index]
        item, rotation = placed.item, placed.pose[:3, :3]
        hefts = [self.stated.heft(item, self.rng) for _ in range(HEFTS)]
        centres = np.array([item.centre + each.off_centre for each in hefts]) @ rotation.T + placed.pose[:3, 3]
        surface = item.solid.sample_with_normals(CORE_POINTS, self.rng)
        core = (surface[:, :3] - SKIN * surface[:, 3:]) @ rotation.T + placed.pose[:3, 3]
        return Truth(np.array([each.mass for each in hefts]), centres, core)

    def _comes_free(self, grasp: Grasp, index: int, truth: Truth) -> float:
        """By the share of it that has something else in the way of its lift."""
        against_lift = np.eye(4)[None]
        face(against_lift, -unit(grasp.pose[:3, :3] @ grasp.lift)[None], np.array([[1.0, 0, 0]]))
        core = truth.core @ against_lift[0, :3, :3]
        start = core[:, 2].min() - np.linalg.norm(grasp.lift)
        _, owners = first_hits(self._bodies, against_lift[0], core[:, :2].copy(), start)
        return float(BURIED + (1 - BURIED) * np.exp(-np.mean(owners != index) / UNDER_COVER))
