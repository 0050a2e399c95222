"""What adapting to snapshots earns, in true Chamfer distance on new scenes.

graspd record out/snapshots --source sim --unfamiliar
graspd train shape --snapshots out/snapshots --out out/adapted
python benchmarks/adaptation.py out/adapted
"""

from pathlib import Path

import numpy as np
import typer
from rich.progress import track

from graspd import Frame
from graspd_models.local import load_pipeline
from graspd_sim.benchmark.measures import shape_errors
from graspd_sim.physics.objects import make_object
from graspd_sim.sensors.episodes import episodes

SEED = 1234


def main(models: Path, scenes: int = 30) -> None:
    pipelines = {"shipped": load_pipeline(), "adapted": load_pipeline(models)}
    for unfamiliar, title in ((True, "unfamiliar objects and sensor"), (False, "ordinary ones")):
        rng = np.random.default_rng(SEED)
        errors: dict[str, list[tuple[float, float]]] = {name: [] for name in pipelines}
        for layout, (view,) in track(episodes(scenes, 1, unfamiliar, (480, 640), rng), title, scenes):
            frame = Frame(view.depth, view.intrinsics, view.color, view.world_from_camera)
            surfaces = [placed.move(make_object(placed.seed).sample_surface(4000, rng)) for placed in layout.objects]
            for name, pipeline in pipelines.items():
                labels = pipeline.detect(frame).labels
                errors[name] += shape_errors(frame, labels, pipeline.complete(frame, labels), surfaces)
        print(
            title + ":", ", ".join(f"{name} {1000 * np.mean(rows, axis=0)[0]:.2f} mm" for name, rows in errors.items())
        )


if __name__ == "__main__":
    typer.run(main)
