"""`graspd train shape`."""

from functools import partial
from pathlib import Path

import numpy as np
import torch

from graspd_models.folder import Manifest
from graspd_models.shape.completer import Completer
from graspd_models.shape.training.network import ShapeNetwork, export
from graspd_models.shape.training.supervised import SIZE, make_samples, supervised_loss, true_cloud
from graspd_models.training.export import to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.views import random_scene
from graspd_sim.layouts import Layout
from graspd_sim.measures import chamfer, extrude

CYCLES = ((22_000, 3e-3, 0.0), (11_000, 1e-3, 0.5))  # Steps, learning rate, and the share of views in colour.
BATCH = 40
LIMITS = "Household shapes of 1 to 30 cm. The hidden side is a guess from one view. Trained in simulation only."


def train(run: Run) -> Manifest:
    torch.manual_seed(run.seed)
    layouts, network = run.layouts(), ShapeNetwork()
    for cycle, (steps, rate, color_share) in enumerate(CYCLES):
        replay = Replay(partial(make_samples, layouts, color_share), run.seed + cycle, fresh_per_step=2, window=1500)
        fit(
            network,
            partial(supervised_loss, network, replay, BATCH),
            run.scaled(steps),
            rate,
            run.checkpoint(f"-cycle{cycle}"),
            run.seed,
        )
    return run.publish(export(network), LIMITS, partial(evaluate, run.layouts(held_out=True)), to_trainable(network))


def evaluate(layouts: list[Layout], models: Path) -> dict[str, float]:
    """Mean Chamfer distance, beside that of the visible points with a copy 4 cm further along each ray."""
    completer, distances = Completer(models), []
    for index in range(len(layouts)):
        rng = np.random.default_rng(index)
        layout, view, scene = random_scene(layouts, SIZE, index % 2 == 0, rng)
        for label, cloud in completer.complete(scene, view.labels).items():
            seen = scene.points[view.labels == label]
            if len(seen) >= 100:
                extruded = extrude(seen, scene.table_from_camera[:3, 3])
                true = true_cloud(layout, view, scene, label, rng)
                distances.append((chamfer(cloud, true), chamfer(extruded, true)))
    predicted, baseline = np.mean(distances, axis=0)
    return {"chamfer_metres": predicted, "extrusion_chamfer_metres": baseline}
