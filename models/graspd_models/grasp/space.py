"""One scene's search space: where poses are drawn, fitted, and described for the critic."""

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.encoding import encode, object_facts
from graspd_models.grasp.fitting import FITS, REJECTIONS, Bounds, fit_hand
from graspd_models.grasp.hand import Hand
from graspd_models.grasp.obstacles import collect_obstacles
from graspd_models.grasp.proposals import SITES, propose, surface_sites
from graspd_models.grasp.visibility import Sight
from graspd_models.scene import Scene
from graspd_models.stages import Search

INPUTS = ("points", "touch", "vectors", "scalars")
PROPOSALS_AT_ONCE, MAX_BATCHES = 800, 5
SPECK_PIXELS, SPECK_HEIGHT = 100, 0.03
MAX_STANDOFF = 0.6  # Of the fingers' length.


class Space:
    def __init__(self, scene: Scene, labels: Array, shapes: dict[int, Array], search: Search) -> None:
        self.labels = np.array(list(shapes), np.int32)
        self.clouds = np.ascontiguousarray(np.stack(list(shapes.values())).transpose(0, 2, 1))
        self.targets = np.flatnonzero(np.isin(self.labels, search.targets or _substantial(scene, labels)))
        self.verdicts = np.zeros(1 + len(REJECTIONS), int)
        """How many poses have met each verdict so far."""
        self._hand = Hand.of(search.gripper)
        self._obstacles = collect_obstacles(scene, labels, shapes, self._hand)
        self._sight = Sight.of(scene, labels)
        self._facts = object_facts(self.clouds, self.labels, self._sight, scene.points[..., 2])
        self._eye = scene.table_from_camera[:3, 3].astype(np.float32)
        corners = np.array([[-np.inf] * 3, [np.inf] * 3]) if search.workspace is None else search.workspace
        self._bounds = Bounds(np.array(search.result_from_table), np.array(corners))

    def draw(self, wanted: int, rng: Generator) -> Candidates:
        """Up to `wanted` collision-free candidates, unscored, trying each object equally often."""
        clouds = self.clouds[self.targets]
        (points, normals), middles = surface_sites(clouds), clouds.mean(2)
        found = None
        for _ in range(MAX_BATCHES):
            which, site = np.arange(PROPOSALS_AT_ONCE) % len(clouds), rng.integers(0, SITES, PROPOSALS_AT_ONCE)
            poses = propose(
                points[which, site], normals[which, site], middles[which], float(self._hand.half_opening), rng
            )
            standoffs = rng.random(len(poses), np.float32) ** 2 * (MAX_STANDOFF * (self._hand.tip - self._hand.face))
            fitted, _ = self._fit(poses, self.targets[which], standoffs, wanted - len(found or ()))
            found = fitted if found is None else found + fitted
            if len(found) == wanted:
                break
        assert found is not None
        return found

    def adjust(self, poses: Array, objects: Array) -> tuple[Candidates, Array]:
        """Those of `poses` that are collision-free once centred, and their rows."""
        return self._fit(poses, objects, np.full(len(poses), -1, np.float32), len(poses))

    def describe(self, candidates: Candidates) -> dict[str, Array]:
        """The critic's inputs."""
        arrays = encode(
            candidates.poses,
            candidates.openings,
            candidates.objects,
            self.clouds,
            self.labels,
            self._facts,
            self._obstacles,
            self._sight,
            self._hand,
            self._eye,
        )
        return dict(zip(INPUTS, arrays, strict=True))

    def _fit(self, poses: Array, objects: Array, standoffs: Array, wanted: int) -> tuple[Candidates, Array]:
        verdicts, openings = fit_hand(
            poses,
            objects,
            standoffs,
            wanted,
            self.clouds,
            self.labels,
            self._obstacles,
            self._sight,
            self._hand,
            self._bounds,
        )
        self.verdicts += np.bincount(verdicts, minlength=len(self.verdicts))
        rows = np.flatnonzero(verdicts == FITS)
        return Candidates(poses[rows], openings[rows], objects[rows], np.zeros(len(rows), np.float32)), rows


def _substantial(scene: Scene, labels: Array) -> Array:
    """Labels other than specks off the table. Those are flying pixels, or a glimpse of something buried: obstacles
    to avoid, but nothing to close on."""
    on_object = labels != 0
    ids, index, pixels = np.unique(labels[on_object], return_inverse=True, return_counts=True)
    heights = np.bincount(index, scene.points[..., 2][on_object], len(ids)) / pixels
    kept: Array = ids[(pixels >= SPECK_PIXELS) | (heights < SPECK_HEIGHT)]
    return kept
