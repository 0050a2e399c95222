"""Labelled attempts: plan on a noisy view with the real models, then try the candidates in physics."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.grippers import FRANKA_HAND, Gripper
from graspd_models.detection.detector import Detector
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import small_motions
from graspd_models.grasp.planner import Planner
from graspd_models.grasp.space import Space
from graspd_models.shape.completer import Completer
from graspd_models.stages import Search
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import random_scene
from graspd_sim.hand import FloatingHand
from graspd_sim.layouts import Layout, tight_layout
from graspd_sim.objects import TRAINING_OBJECTS
from graspd_sim.quick_attempt import QuickAttempts
from graspd_sim.world import World

Attempts = dict[str, Array]

ATTEMPTS_PER_VIEW, VIEWS_PER_LAYOUT, LAYOUTS_PER_SHARD = 16, 2, 100
POSE_ERROR = np.array([0.0006] * 3 + [0.006] * 3)  # Labels are made with an arm's errors, so that margin is rewarded.
OTHER_GRIPPER_SHARE, TIGHT_SHARE = 0.12, 0.4


@dataclass(frozen=True)
class Collector:
    """Makes shards of attempts: at what the search would pick with `critic`, or with no `search` at random."""

    models: Path | None
    critic: Path | None
    search: bool
    true_masks: bool
    seed: tuple[int, ...]
    tight_objects: range = TRAINING_OBJECTS

    def collect(self, layouts: list[Layout], index: int) -> Attempts:
        rng = np.random.default_rng([*self.seed, index])
        completer = Completer(self.models)
        detector = None if self.true_masks else Detector(self.models)
        planner = Planner(self.critic) if self.search else None
        records = []
        with World(solver_iterations=20) as world:
            for layout in layouts:
                if rng.random() < TIGHT_SHARE:
                    tight = tight_layout(world, self.tight_objects, rng)
                    layout = tight if tight.objects else layout
                gripper = _random_gripper(rng) if rng.random() < OTHER_GRIPPER_SHARE else FRANKA_HAND
                attempts, search = _stage(world, layout, gripper, rng), Search(gripper, min_score=0, seed=0)
                for _ in range(VIEWS_PER_LAYOUT):
                    _, view, scene = random_scene([layout], (240, 320), not self.true_masks and rng.random() < 0.5, rng)
                    labels = detector.detect(scene) if detector else view.labels
                    shapes = completer.complete(scene, labels)
                    if not shapes or not view.labels.any():
                        continue
                    space = Space(scene, labels, shapes, search)
                    if not len(space.targets):
                        continue
                    chosen = _picks(planner, space, search, rng) if planner else space.draw(ATTEMPTS_PER_VIEW, rng)
                    errors = small_motions(rng.normal(0, POSE_ERROR, (len(chosen), 6)))
                    poses = view.world_from_camera @ scene.camera_from_table @ chosen.poses @ errors
                    outcomes = np.array(list(map(attempts.run, poses, chosen.openings.tolist())), bool).reshape(-1, 2)
                    record = {name: values.astype(np.float16) for name, values in space.describe(chosen).items()}
                    records.append({**record, "outcomes": np.column_stack([outcomes.all(1), outcomes])})
        return joined(records)


def collect_attempts(
    collector: Collector, layouts: list[Layout], shards: int, folder: Path, jobs: int
) -> list[Attempts]:
    picks = np.random.default_rng(collector.seed).integers(0, len(layouts), (shards, LAYOUTS_PER_SHARD))
    return cached_shards(
        folder, [partial(collector.collect, [layouts[i] for i in row], index) for index, row in enumerate(picks)], jobs
    )


def joined(parts: list[Attempts]) -> Attempts:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _stage(world: World, layout: Layout, gripper: Gripper, rng: Generator) -> QuickAttempts:
    layout.build(world)
    for body in world.objects:
        # A camera cannot weigh things, so labels assume that they are on the heavy side.
        world.call("changeDynamics", body, -1, mass=rng.uniform(0.1, 0.8), lateralFriction=rng.uniform(0.7, 1.0))
    return QuickAttempts(FloatingHand.generated(world, gripper))


def _picks(planner: Planner, space: Space, search: Search, rng: Generator) -> Candidates:
    """The search's favourites, where the critic's mistakes matter most, and a few of the rest."""
    if rng.random() < 0.4:  # The last object on a table is seldom the easiest one.
        space.targets = rng.choice(space.targets, 1)
    seen = planner.explore(space, search, rng)
    best = seen.distinct(seen.scores, ATTEMPTS_PER_VIEW // 2)
    others = np.argsort(-seen.scores * rng.random(len(seen)) ** 2)
    return (
        best
        + seen[np.concatenate([others[: ATTEMPTS_PER_VIEW // 4], rng.permutation(len(seen))[: ATTEMPTS_PER_VIEW // 4]])]
    )


def _random_gripper(rng: Generator) -> Gripper:
    opening, length, thickness = rng.uniform(0.06, 0.14), rng.uniform(0.04, 0.11), rng.uniform(0.006, 0.018)
    return replace(
        FRANKA_HAND,
        name="random",
        max_opening=opening,
        finger_width=rng.uniform(0.014, 0.03),
        finger_length=length,
        tip_reach=rng.uniform(0.005, 0.35 * length),
        tip_thickness=thickness,
        base_thickness=thickness + rng.uniform(0, 0.015),
        taper_length=length * rng.uniform(0.5, 1),
        palm_width=rng.uniform(0.04, 0.09),
        palm_span=rng.uniform(0.08, 0.21),
        palm_height=rng.uniform(0.06, 0.12),
    )
