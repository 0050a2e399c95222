"""Labelled attempts: plan on a noisy view with the real models, then try the candidates in physics."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.grippers import Gripper
from graspd.values.options import PlanOptions
from graspd_models.detection.detector import Detector
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.planner import Planner, space_of
from graspd_models.grasp.space import Space
from graspd_models.scene.scan import Labelled
from graspd_models.scene.scene import Scene
from graspd_models.shape.completer import Completer
from graspd_models.shape.visible import VisiblePoints
from graspd_models.stages import Search
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import as_served, owners_of, plain_example
from graspd_sim.physics.hand import FloatingHand
from graspd_sim.physics.objects import TRAINING_OBJECTS, make_object
from graspd_sim.physics.quick_attempt import TOUCH, Lift, QuickAttempts
from graspd_sim.physics.world import World
from graspd_sim.robots.grippers import draw_gripper
from graspd_sim.scenes.layouts import Layout, tight_layout

Attempts = dict[str, Array]
"""The critic's inputs, and `clearance`; then, where `played`, also `lifted` and `slip`."""

VIEWS_PER_LAYOUT, LAYOUTS_PER_SHARD = 3, 60
FAVOURITES, DOUBTFUL, OTHERS = 5, 6, 2  # The attempts in each view that are played out.
APPROACHES_PER_VIEW = 36  # With those for which only the cheap clearance is measured.
# Metres: the clearance at which half of attempts touch, and a logistic scale. Arms err, and real faces are not flat.
NEEDED_CLEARANCE, ARM_ERROR = TOUCH + 0.0005, 0.0004
TIGHT_SHARE, DENSE_SHARE, ONE_TARGET_SHARE = 0.45, 0.12, 0.5
VISIBLE_ONLY_SHARE, TOP_DOWN_SHARE = 0.05, 0.05  # So that the critic is a fair judge in these modes too.
EXACT_SHARE = 0.4  # The finest judgements can only be learned from the finest sensors.


@dataclass(frozen=True)
class Collector:
    """Makes shards of attempts: at what the search would pick with `critic`, or with no `search` at random."""

    models: Path | None
    critic: Path | None
    search: bool
    seed: tuple[int, ...]

    def collect(self, layouts: list[Layout], index: int) -> Attempts:
        rng, records = np.random.default_rng([*self.seed, index]), []
        models = Detector(self.models), Completer(self.models), Planner(self.critic) if self.search else None
        with World(solver_iterations=20) as world:
            for layout in layouts:
                gripper = draw_gripper(rng)
                if rng.random() < TIGHT_SHARE:
                    tight = tight_layout(world, TRAINING_OBJECTS, gripper.max_opening, rng)
                    layout = tight if tight.objects else layout
                physics = _stage(world, layout, gripper, rng)
                records += [_try_a_view(layout, gripper, physics, *models, rng) for _ in range(VIEWS_PER_LAYOUT)]
        return joined([record for record in records if record])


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
    dense = rng.random() < DENSE_SHARE
    for body, placed in zip(world.objects, layout.objects, strict=True):
        # A camera cannot weigh things, so labels take them to be heavy, and large ones sometimes too heavy.
        volume = sum(part.volume for part in make_object(placed.seed).parts) * placed.scale**3
        mass = np.clip(volume * 1000 * rng.lognormal(1, 0.7), 0.05, 6) if dense else rng.uniform(0.1, 0.8)
        world.call("changeDynamics", body, -1, mass=mass, lateralFriction=rng.uniform(0.7, 1.0))
    return QuickAttempts(FloatingHand.generated(world, gripper))


def _try_a_view(
    layout: Layout,
    gripper: Gripper,
    physics: QuickAttempts,
    detector: Detector,
    completer: Completer,
    planner: Planner | None,
    rng: Generator,
) -> Attempts:
    make = "exact" if rng.random() < EXACT_SHARE else None
    view = plain_example([layout], (240, 320), rng.random() < 0.5, rng, make)
    scan, labels = as_served(view.scan, detector.detect(view.scan))
    shapes = (VisiblePoints() if rng.random() < VISIBLE_ONLY_SHARE else completer).complete(scan, labels)
    if not shapes or not view.labels.any():
        return {}
    options = PlanOptions(gripper=gripper, min_score=0, mode="top_down" if rng.random() < TOP_DOWN_SHARE else "free")
    space = space_of(Scene([Labelled(scan, labels)], shapes), Search(options), planner.critic if planner else _unjudged)
    if not len(space.targets):
        return {}
    chosen = _picks(planner, space, rng) if planner else space.draw(APPROACHES_PER_VIEW, rng)
    poses = view.world_from_camera @ scan.camera_from_table @ chosen.poses
    clearance = np.array(list(map(physics.clearance, poses, chosen.openings.tolist())), np.float32)
    played = np.arange(len(chosen)) < FAVOURITES + DOUBTFUL + OTHERS
    closed = played & (clearance > 0)
    outcomes = [physics.lift(poses[i], float(chosen.openings[i])) if closed[i] else Lift() for i in range(len(chosen))]
    owners, bodies = owners_of(labels, view.labels), physics.world.objects
    lifted = [
        outcome.lifted is not None and bodies.index(outcome.lifted) + 1 in owners[label]
        for outcome, label in zip(outcomes, space.around.labels[chosen.objects], strict=True)
    ]
    return {name: values.astype(np.float16) for name, values in space.tool.features(chosen).items()} | {
        "clearance": clearance,
        "played": played,
        "lifted": np.array(lifted, bool),
        "slip": np.array([outcome.slip for outcome in outcomes], np.float32),
    }


def _unjudged(_: dict[str, Array], covered: Array) -> Array:
    """Before there is a critic, all candidates are alike."""
    return np.zeros(len(covered))


def _picks(planner: Planner, space: Space, rng: Generator) -> Candidates:
    """The search's favourites, where the critic's mistakes matter most; some that it is unsure of; and a few more."""
    if rng.random() < ONE_TARGET_SHARE:  # The last object on a table is seldom the easiest one.
        space.targets = rng.choice(space.targets, 1)
    seen = planner.explore(space, rng)
    best, doubt = seen.distinct(seen.scores, FAVOURITES), seen.scores**2 * (1 - seen.scores)
    doubtful = np.argsort(-doubt * rng.random(len(seen)) ** 3)
    rows = np.concatenate([doubtful[:DOUBTFUL], rng.permutation(len(seen))[:OTHERS], doubtful[DOUBTFUL:]])
    return (best + seen[rows])[:APPROACHES_PER_VIEW]
