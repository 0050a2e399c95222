"""Chamfer distance from predicted shapes to the true surfaces, as a share of extrusion's, with detected masks.

python benchmarks/shapes.py [--objects DIR] [--frames DIR] [--models DIR]
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import trimesh
import typer
from rich.progress import track

from graspd import Frame
from graspd.files import read_frame
from graspd.geometry import Array, transform
from graspd_models.local import load_pipeline
from graspd_sim.benchmark.measures import shape_errors
from graspd_sim.benchmark.settings import observe
from graspd_sim.benchmark.table import SceneKind, Table
from graspd_sim.physics.world import World

TRUE_POINTS = 10_000
KINDS: tuple[SceneKind, ...] = ("packed", "pile")
Case = tuple[str, Frame, list[Array]]


def main(objects: Path | None = None, frames: Path | None = None, models: Path | None = None, scenes: int = 60) -> None:
    pipeline, errors = load_pipeline(models), defaultdict[str, list[tuple[float, float]]](list)
    for cases in (_simulated(objects, scenes), _real(frames) if frames else ()):
        for name, frame, surfaces in cases:
            labels = pipeline.detect(frame).labels
            rows = shape_errors(frame, labels, pipeline.complete(frame, labels), surfaces)
            errors[name] += rows
            errors["all simulated" if name in KINDS else "all real"] += rows
    for name, rows in errors.items():
        if rows:
            predicted, extruded = 1000 * np.mean(rows, axis=0)
            share = predicted / extruded
            print(f"{name:16} {len(rows):4} objects  {predicted:5.1f} mm, extrusion {extruded:5.1f} mm: {share:.2f}")


def _surface(mesh: Path | str, scale: float = 1) -> Array:
    points: Array = trimesh.sample.sample_surface(trimesh.load_mesh(mesh), TRUE_POINTS, seed=0)[0] * scale
    return points


def _simulated(objects: Path | None, scenes: int) -> Iterator[Case]:
    rng = np.random.default_rng(0)
    with World() as world:
        for kind in KINDS:
            table = Table(world, kind, objects)
            for _ in track(range(scenes), kind):
                table.lay(rng)
                looks = [world.call("getVisualShapeData", body)[0] for body in world.objects]
                surfaces = [transform(world.pose(look[0]), _surface(look[4].decode(), look[3][0])) for look in looks]
                yield kind, observe(world, "random", rng)[0], surfaces


def _real(frames: Path) -> Iterator[Case]:
    for folder in track(sorted({mesh.parent for mesh in frames.glob("*/*/object_*.ply")}), "real frames"):
        frame = read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")
        yield folder.parent.name, frame, [_surface(mesh) for mesh in sorted(folder.glob("object_*.ply"))]


if __name__ == "__main__":
    typer.run(main)
