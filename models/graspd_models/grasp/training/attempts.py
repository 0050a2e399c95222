"""Labelled attempts: plan on a noisy view with the real models, then try the candidates in physics."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.options import PlanOptions
from graspd_models.detection.detector import Detector
from graspd_models.grasp.free_search import SERVING, Effort
from graspd_models.grasp.planner import Planner, space_of, surroundings_of
from graspd_models.grasp.training.labels import labels_of
from graspd_models.grasp.training.picks import PICKS, brief, picks
from graspd_models.scene.scene import Enclosure, Scene
from graspd_models.scene.survey import survey
from graspd_models.shape.completer import Completer
from graspd_models.shape.visible import VisiblePoints
from graspd_models.stages import Search, ShapeStage
from graspd_models.training.shards import cached_shards
from graspd_models.training.views import Example, owners_of, plain_example
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.robots.grippers import draw_gripper
from graspd_sim.scenes.layouts import Layout, tight_layout
from graspd_sim.trials.staging import Stage

Attempts = dict[str, Array]
"""The critic's inputs, and the fields of `Label`."""

VIEWS_PER_LAYOUT, LAYOUTS_PER_SHARD = 2, 60
TIGHT_SHARE = 0.1  # For the gripper in hand. The layouts have more, for the usual one.
THINNED_SHARE = 0.25  # Of layouts, that have been partly cleared.
UNDOUBTED_SHARE, TOP_DOWN_SHARE = 0.03, 0.04  # So that the critic is a fair judge in these cases too.
MAKES = ("exact", "rough", None, None)  # The finest judgements can only be learned from the finest sensors.


@dataclass(frozen=True)
class Variant:
    """The pipeline that a critic is for. The defaults are the one that is served."""

    has_shapes: bool = True
    effort: Effort = SERVING

    @property
    def in_training(self) -> Variant:
        return replace(self, effort=brief(self.effort))

    def shape_stage(self, models: Path | None) -> ShapeStage:
        return Completer(models) if self.has_shapes else VisiblePoints()


@dataclass(frozen=True)
class Collector:
    """Makes shards of attempts: at what the search would pick with `critic`, or with none at random."""

    models: Path | None
    critic: Path | None
    seed: tuple[int, ...]
    variant: Variant

    def collect(self, layouts: list[Layout], index: int) -> Attempts:
        rng, records = np.random.default_rng([*self.seed, index]), []
        detector, shape = Detector(self.models), self.variant.shape_stage(self.models)
        planner = Planner(self.critic, self.variant.effort) if self.critic else None
        with World(solver_iterations=20) as world:
            for layout in layouts:
                gripper = draw_gripper(rng)
                if rng.random() < TIGHT_SHARE:
                    tight = tight_layout(world, TRAINING_OBJECTS, gripper.max_opening, rng)
                    layout = tight if tight.objects else layout
                staged = Stage(thinned(layout, rng) if rng.random() < THINNED_SHARE else layout, gripper, world, rng)
                records += [_try_a_view(staged, detector, shape, planner, rng) for _ in range(VIEWS_PER_LAYOUT)]
        return joined([record for record in records if record])


def collect_attempts(
    collector: Collector, layouts: list[Layout], shards: int, folder: Path, jobs: int
) -> list[Attempts]:
    rows = np.random.default_rng(collector.seed).integers(0, len(layouts), (shards, LAYOUTS_PER_SHARD))
    return cached_shards(
        folder, [partial(collector.collect, [layouts[i] for i in row], index) for index, row in enumerate(rows)], jobs
    )


def joined(parts: list[Attempts]) -> Attempts:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def thinned(layout: Layout, rng: Generator) -> Layout:
    """Only its lowest objects."""
    by_height = sorted(layout.objects, key=lambda placed: placed.pose[2, 3])
    return replace(layout, objects=by_height[: rng.integers(len(by_height)) + 1])


def _try_a_view(
    staged: Stage, detector: Detector, shape: ShapeStage, planner: Planner | None, rng: Generator
) -> Attempts:
    view = plain_example([staged.layout], (240, 320), rng.random() < 0.7, rng, MAKES[rng.integers(len(MAKES))])
    scene = scene_of(view, detector, shape)
    if not scene.shapes or not view.labels.any():
        return {}
    scene = replace(scene, doubts={}) if rng.random() < UNDOUBTED_SHARE else scene
    options = PlanOptions(
        gripper=(staged.gripper,),
        max_mass=staged.stated.heaviest,
        pose_error=staged.stated.pose_error,
        min_score=0,
        mode="top_down" if rng.random() < TOP_DOWN_SHARE else "free",
    )
    critic = planner.critics["fingers"] if planner else unjudged
    space = space_of(staged.gripper, surroundings_of(scene, options), Search(options), critic)
    if not len(space.targets):
        return {}
    chosen = picks(planner, space, rng) if planner else space.draw(PICKS, rng)
    if not len(chosen):
        return {}
    scan, labels = scene.views[0]
    grasps = space.tool.grasps(chosen, view.world_from_camera @ scan.camera_from_table)
    features = {name: values.astype(np.float16) for name, values in space.tool.features(chosen).items()}
    return features | labels_of(grasps, owners_of(labels, view.labels), staged, rng)


def scene_of(view: Example, detector: Detector, shape: ShapeStage) -> Scene:
    found = survey(view.scan.depth, detector.detect(view.scan), up=view.world_from_camera[2, :3])
    clouds, doubts = shape.complete(*found.graspable)
    to_table = found.scan.table_from_camera
    enclosures = [Enclosure(to_table @ each.box.pose, each.box.size, each.walls) for each in found.bins]
    return Scene([found.graspable], clouds, enclosures=enclosures, doubts=doubts)


def unjudged(features: dict[str, Array]) -> Array:
    """Before there is a critic, all candidates are alike."""
    return np.zeros(len(features["scalars"]))
