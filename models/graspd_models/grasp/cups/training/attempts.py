"""Labelled attempts with a cup: plan on a noisy view with the real models, then try the candidates on the truth."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from graspd.values.options import PlanOptions
from graspd_models.detection.detector import Detector
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import stepped
from graspd_models.grasp.cups.training.labels import Labeller
from graspd_models.grasp.free_search import FOR_CUPS
from graspd_models.grasp.planner import space_of, surroundings_of
from graspd_models.grasp.space import Space
from graspd_models.grasp.training.attempts import Attempts, joined, scene_of, thinned, unjudged
from graspd_models.shape.completer import Completer
from graspd_models.stages import Search
from graspd_models.training.views import plain_example
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.robots.grippers import draw_cup
from graspd_sim.scenes import displays
from graspd_sim.scenes.layouts import Layout
from graspd_sim.trials.conditions import Conditions

CUPS_PER_VIEW, DRAWN = 2, 24  # As many again are a step of the search away from those.
COLOR_SHARE, THINNED_SHARE, UNPACKED_SHARE = 0.88, 0.2, 0.6
MAKES = ("rough", None, None, None)
# Labels need no physics, so what is laid out by geometry alone serves too.
DISPLAYS = {displays.packed_tote: 0.42, displays.strewn: 0.06, displays.towers: 0.03, displays.lineup: 0.07}


def collect(models: Path | None, layouts: list[Layout], seed: tuple[int, ...]) -> Attempts:
    """From one view of each layout, or of a display in its place."""
    rng, records = np.random.default_rng(seed), list[Attempts]()
    detector, completer = Detector(models), Completer(models)
    for layout in layouts:
        layout = _varied(layout, rng)
        if not layout.objects:
            continue
        view = plain_example([layout], (240, 320), rng.random() < COLOR_SHARE, rng, MAKES[rng.integers(len(MAKES))])
        scene = scene_of(view, detector, completer)
        if not scene.shapes:
            continue
        cups = [replace(draw_cup(rng), name=str(number)) for number in range(CUPS_PER_VIEW)]
        around = surroundings_of(scene, PlanOptions(gripper=tuple(cups)))
        world_from_table = view.world_from_camera @ scene.views[0].scan.camera_from_table
        for cup in cups:
            stated = Conditions.draw(rng)
            options = PlanOptions(gripper=(cup,), max_mass=stated.heaviest, pose_error=stated.pose_error)
            space = space_of(cup, around, Search(options), unjudged)
            if len(space.targets) and len(chosen := _picks(space, rng)):
                labels = Labeller(layout, cup, stated, rng).labels_of(space.tool.grasps(chosen, world_from_table))
                features = {name: values.astype(np.float16) for name, values in space.tool.features(chosen).items()}
                records.append(features | {"labels": labels})
    return joined(records)


def _varied(layout: Layout, rng: Generator) -> Layout:
    choice = int(np.searchsorted(np.cumsum(list(DISPLAYS.values())), rng.random()))
    layout = list(DISPLAYS)[choice](TRAINING_OBJECTS, rng) if choice < len(DISPLAYS) else layout
    if not layout.objects:
        return layout
    if layout.style == "tote" and rng.random() < UNPACKED_SHARE:
        return _partly_unpacked(layout, rng)
    return thinned(layout, rng) if rng.random() < THINNED_SHARE else layout


def _partly_unpacked(layout: Layout, rng: Generator) -> Layout:
    """With only the few that are nearest to one of them. A pair that is left looks like one carton."""
    places = np.array([each.pose[:2, 3] for each in layout.objects])
    apart = np.linalg.norm((places - rng.choice(places)) * rng.uniform(0.3, 1, 2), axis=1)
    furthest = np.sort(apart)[min(rng.geometric(0.25), len(apart) - 1)] + 0.003  # A stack stays or goes whole.
    return replace(layout, objects=[each for each, far in zip(layout.objects, apart, strict=True) if far < furthest])


def _picks(space: Space, rng: Generator) -> Candidates:
    drawn = space.sieve.first(DRAWN, space.propose(20 * DRAWN, rng))
    if not len(drawn):
        return drawn
    steps = 1.5 * np.array(FOR_CUPS.schedule.spread) * rng.standard_normal((len(drawn), 1, 6))
    return drawn + space.sieve.all(Candidates.at(stepped(drawn.poses, steps), drawn.objects, drawn.offsets))
