"""The paper's Table 3: shape networks trained from scratch on projections alone, from 1, 2, 4 or all 8 views, and
scored on unseen objects in views other than the one that they predict from.

python benchmarks/self_supervision.py
"""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from numpy.random import Generator
from torch import Tensor

from graspd.geometry import transform
from graspd_models.scene.scan import Scan
from graspd_models.shape.completer import Completer
from graspd_models.shape.training.episodes import Snapshot, associate
from graspd_models.shape.training.lessons import Lessons, join_lessons, make_lessons
from graspd_models.shape.training.network import ShapeNetwork, export
from graspd_models.shape.training.projection import ProjectionLoss
from graspd_models.shape.training.view_scores import projected_ious
from graspd_models.training.loop import fit
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards
from graspd_services.server.allocator import prepare_to_train
from graspd_sim.physics.objects import make_object
from graspd_sim.scenes.layouts import Layout
from graspd_sim.sensors.depth_camera import Sensor
from graspd_sim.sensors.episodes import circle
from graspd_sim.sensors.raster import rasterise

VIEWS, SIZE, BATCH = 8, (240, 320), 32
SCENES_PER_SHARD, TEST_SCENES = 25, 40
MIN_PIXELS = 100


def main(work: Path = Path("out/training"), scenes: int = 600, steps: int = 2000, jobs: int = -1) -> None:
    prepare_to_train()
    run, rng = Run("shape", work, work, jobs=jobs), np.random.default_rng(0)
    tests = [(layout, _photograph(layout, rng)) for layout in _on_tables(run.layouts(held_out=True))[:TEST_SCENES]]
    for views, network in train(run, scenes, steps):
        Run("shape", run.scratch(f"-views{views}"), work).publish(export(network), "An experiment.")
        print(f"{views} views: {_score(Completer(run.scratch(f'-views{views}')), tests)}", flush=True)
    print(f"shipped, with 3D supervision: {_score(Completer(), tests)}")


def train(run: Run, scenes: int, steps: int) -> Iterator[tuple[int, ShapeNetwork]]:
    layouts = _on_tables(run.layouts())[:scenes]
    makers = [partial(_lessons, layouts[i : i + SCENES_PER_SHARD], i) for i in range(0, len(layouts), SCENES_PER_SHARD)]
    loss = ProjectionLoss(join_lessons(cached_shards(run.scratch(f"-lessons{scenes}"), makers, run.jobs)))
    for views in (VIEWS, 1, 2, 4):
        torch.manual_seed(0)
        network, checkpoint = ShapeNetwork(), run.checkpoint(f"-views{views}-scenes{scenes}-steps{steps}")
        fit(network, partial(_loss, loss, network, views), steps, 4e-3, checkpoint, 0)
        yield views, network


def _on_tables(layouts: list[Layout]) -> list[Layout]:
    return [layout for layout in layouts if not layout.walls]


def _lessons(layouts: list[Layout], seed: int) -> Lessons:
    rng = np.random.default_rng([1, seed])
    return make_lessons([seen for layout in layouts for seen in associate(_photograph(layout, rng))], rng)


def _loss(loss: ProjectionLoss, network: ShapeNetwork, views: int, _: int, rng: Generator) -> Tensor:
    return loss(network, BATCH, rng, views)


def _photograph(layout: Layout, rng: Generator) -> list[Snapshot]:
    """Masks are the simulator's, as in the paper's simulated runs. Objects are still associated by depth."""
    return [
        Snapshot(
            Scan.on_support(view.depth, view.color, view.intrinsics, view.world_from_camera[2, :3]),
            view.labels,
            view.world_from_camera,
        )
        for view in circle(layout, VIEWS, SIZE, Sensor.random(rng), rng)
    ]


def _score(completer: Completer, tests: Iterable[tuple[Layout, list[Snapshot]]]) -> str:
    """Against each object's true silhouette, hidden parts included."""
    ious = []
    for layout, snapshots in tests:
        shapes = [completer.complete(snapshot.scan, snapshot.labels).clouds for snapshot in snapshots]
        for label, placed in enumerate(layout.objects, 1):
            sources = [
                i for i, snapshot in enumerate(snapshots) if np.count_nonzero(snapshot.labels == label) >= MIN_PIXELS
            ]
            for view in snapshots:
                triangles = transform(view.camera_from_world, placed.move(make_object(placed.seed).triangles))
                true = np.argwhere(rasterise(triangles, view.scan.intrinsics, SIZE)[1] >= 0)[:, ::-1]
                for i in sources:
                    if snapshots[i] is not view and len(true):
                        cloud = transform(view.camera_from_world @ snapshots[i].world_from_table, shapes[i][label])
                        ious.append(projected_ious(view.scan.intrinsics.project(cloud), true, SIZE))
    return "box IoU {:.3f}, mask IoU {:.3f}".format(*np.mean(ious, axis=0))


if __name__ == "__main__":
    typer.run(main)
