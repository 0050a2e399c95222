"""One scene's search space: where poses are drawn, fitted, and described for the critic."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.clearance import Body, Surroundings
from graspd_models.grasp.encoding import encode
from graspd_models.grasp.facts import covered_shares, object_facts
from graspd_models.grasp.fitting import contact_widths, fit_hand
from graspd_models.grasp.hand import Hand, f32
from graspd_models.grasp.limits import Limits
from graspd_models.grasp.load import cores_of
from graspd_models.grasp.obstacles import collect_obstacles, fixed_part
from graspd_models.grasp.proposals import SITES, propose, surface_sites
from graspd_models.grasp.verdicts import FITS, REJECTIONS
from graspd_models.grasp.visibility import Sight, has_walls
from graspd_models.scene.scan import Labelled
from graspd_models.stages import Search

INPUTS = ("points", "touch", "sides", "vectors", "scalars")
PROPOSALS_AT_ONCE, MAX_BATCHES = 600, 5
SPECK_PIXELS, SPECK_HEIGHT = 100, 0.03
MAX_STANDOFF = 0.6  # Of the fingers' length.
FIRST_OFFSET = 0.001  # Metres, as a standard deviation.


class Space:
    def __init__(self, views: Sequence[Labelled], shapes: dict[int, Array], search: Search) -> None:
        self.labels = np.array(list(shapes), np.int32)
        self.clouds = np.ascontiguousarray(np.stack(list(shapes.values())).transpose(0, 2, 1))
        self.verdicts = np.zeros(1 + len(REJECTIONS), int)
        """How many poses have met each verdict so far."""
        self._hand, self._body = Hand.of(search.gripper), Body.of(search.gripper)
        obstacles, limits = (
            collect_obstacles(views, shapes, search.gripper),
            Limits.of(search.constraints, search.result_from_table),
        )
        self._around = Surroundings(
            obstacles, fixed_part(obstacles), Sight.of(views), limits, any(map(has_walls, views))
        )
        self._cores = cores_of(self.clouds)
        self.covered = covered_shares(self.clouds)
        self._facts = object_facts(
            self.clouds, self.labels, self.covered, self._around.sight, views[0].scan.points[..., 2]
        )
        self._eye = views[0].scan.table_from_camera[:3, 3].astype(f32)
        wanted = np.isin(self.labels, search.targets or np.concatenate([_substantial(view) for view in views]))
        allowed = wanted & limits.may_hold(self.clouds, float(self._hand.tip + self._hand.half_opening))
        # With none allowed the poses are still tried, so that the answer can say what stopped them.
        self.targets = np.flatnonzero(allowed if allowed.any() else wanted)

    def draw(self, wanted: int, rng: Generator) -> Candidates:
        """Up to `wanted` collision-free candidates, unscored, trying each object equally often."""
        points, normals, middles = self._sites
        found, hand = None, self._hand
        for _ in range(MAX_BATCHES):
            which, site = np.arange(PROPOSALS_AT_ONCE) % len(points), rng.integers(0, SITES, PROPOSALS_AT_ONCE)
            surface = points[which, site], normals[which, site], middles[which]
            poses = propose(*surface, float(hand.half_opening), self._around.limits, rng)
            standoffs = rng.random(len(poses), f32) ** 2 * (MAX_STANDOFF * (hand.tip - hand.face))
            offsets = FIRST_OFFSET * rng.standard_normal(len(poses), f32)
            self.aim(poses)
            fitted, _ = self._fit(poses, self.targets[which], standoffs, offsets, wanted - len(found or ()))
            found = fitted if found is None else found + fitted
            if len(found) == wanted:
                break
        assert found is not None
        return found

    def aim(self, poses: Array) -> None:
        self._around.limits.aim(poses)

    def adjust(self, poses: Array, objects: Array, offsets: Array) -> tuple[Candidates, Array]:
        """Those of `poses` that are collision-free once centred and then offset, and their rows."""
        return self._fit(poses, objects, np.full(len(poses), -1, f32), offsets.astype(f32), len(poses))

    def contact_widths(self, candidates: Candidates) -> Array:
        return contact_widths(candidates.poses, candidates.openings, candidates.objects, self.clouds, self._hand)

    def describe(self, candidates: Candidates) -> dict[str, Array]:
        """The critic's inputs."""
        arrays = encode(
            candidates.poses,
            candidates.openings,
            candidates.widths,
            candidates.objects,
            self.clouds,
            self.labels,
            self._facts,
            self._around.obstacles,
            self._around.sight,
            self._hand,
            self._body.probes,
            self._eye,
        )
        return dict(zip(INPUTS, arrays, strict=True))

    @cached_property
    def _sites(self) -> tuple[Array, Array, Array]:
        clouds = self.clouds[self.targets]
        return *surface_sites(clouds), clouds.mean(2)

    def _fit(
        self, poses: Array, objects: Array, standoffs: Array, offsets: Array, wanted: int
    ) -> tuple[Candidates, Array]:
        verdicts, openings, widths = fit_hand(
            poses,
            objects,
            standoffs,
            offsets,
            wanted,
            self.clouds,
            self._cores,
            self.labels,
            self._hand,
            self._body,
            self._around,
        )
        self.verdicts += np.bincount(verdicts, minlength=len(self.verdicts))
        rows = np.flatnonzero(verdicts == FITS)
        return Candidates(poses, openings, objects, widths, offsets, np.zeros(len(poses)))[rows], rows


def _substantial(view: Labelled) -> Array:
    """Labels other than specks off the table. Those are flying pixels, or a glimpse of something buried: obstacles
    to avoid, but nothing to close on."""
    on_object = np.flatnonzero(view.labels)
    ids, index, pixels = np.unique(view.labels.ravel()[on_object], return_inverse=True, return_counts=True)
    heights = np.bincount(index, view.scan.points.reshape(-1, 3)[on_object, 2], len(ids)) / pixels
    kept: Array = ids[(pixels >= SPECK_PIXELS) | (heights < SPECK_HEIGHT)]
    return kept
