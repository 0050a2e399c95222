"""`graspd train shape`."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from graspd_models.runtime.folder import Manifest
from graspd_models.shape.completer import Completer
from graspd_models.shape.training.network import ShapeNetwork, export
from graspd_models.shape.training.supervised import SIZE, make_samples, supervised_loss, true_surface
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.views import plain_example
from graspd_sim.benchmark.measures import chamfer, extrude
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.scenes.displays import with_displays
from graspd_sim.scenes.layouts import STYLES, Layout

STEPS, BATCH, LEARNING_RATE = 36_000, 64, 3e-3
USES = 10  # Of each sample. One core then renders about as fast as another learns.
LIMITS = "Household shapes of 1 to 30 cm. The hidden side is a guess from one view. Trained in simulation only."


def train(run: Run) -> Manifest:
    partners = run.partner_hashes("detection")
    layouts = with_displays(run.picking_layouts(), TRAINING_OBJECTS, np.random.default_rng(run.seed))
    network = learn_shapes(run, layouts)
    scoring = partial(evaluate, run.layouts(held_out=True))
    return run.publish(export(network), LIMITS, scoring, to_trainable(network), trained_with=partners)


def learn_shapes(run: Run, layouts: list[Layout]) -> ShapeNetwork:
    torch.manual_seed(run.seed)
    # Displays are thinned: each holds many objects, and most grasps are made on open tables.
    layouts = [each for index, each in enumerate(layouts) if each.style in STYLES or index % 3 == 0]
    network = ShapeNetwork()
    replay = Replay(partial(make_samples, layouts, run.partners), run.seed, run.rooted(BATCH, least=8), run.jobs, USES)
    checkpoint = run.depending_on(*run.partner_hashes("detection").values()).checkpoint("")
    fit(network, partial(supervised_loss, network, replay), run.rooted(STEPS), LEARNING_RATE, checkpoint, run.seed)
    return network


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    """Mean Chamfer distance, beside that of the visible points with a copy 4 cm further along each ray."""
    completer, distances = Completer(models), []
    for index in range(len(layouts)):
        rng = np.random.default_rng(index)
        view = plain_example(layouts, SIZE, index % 2 == 0, rng)
        scan = view.scan
        for label, cloud in completer.complete(scan, view.labels).clouds.items():
            seen = scan.points[(view.labels == label) & (scan.depth > 0)]
            if len(seen) >= 100:
                extruded = extrude(seen, scan.table_from_camera[:3, 3])
                true = true_surface(view, scan, [label], rng)[:, :3]
                distances.append((chamfer(cloud, true), chamfer(extruded, true)))
    predicted, baseline = np.mean(distances, axis=0)
    return {"chamfer_metres": predicted, "extrusion_chamfer_metres": baseline}
