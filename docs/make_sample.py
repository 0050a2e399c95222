"""Remakes examples/tote: a simulated tote, full, half emptied and empty. No model has a part in it.

python docs/make_sample.py
"""

import json
from pathlib import Path

import numpy as np
from PIL import Image

from graspd import Frame
from graspd.geometry import shifted
from graspd_sim.benchmark.table import CENTRE
from graspd_sim.cell import Cell
from graspd_sim.physics.world import World

FOLDER = Path(__file__).parents[1] / "examples/tote"
SEED = 2
ORIGIN = CENTRE - (0.21, -0.18, 0)  # On the table beside the tote, where the viewer's first view shows its axes.
OBJECTS_LEFT = {"1-full": 8, "2-half": 4, "3-empty": 0}


def main() -> None:
    with World() as world:
        cell = Cell(world, "bin", max(OBJECTS_LEFT.values()), SEED)
        for name, count in OBJECTS_LEFT.items():
            lowest_first = sorted(world.objects, key=lambda body: world.position(body)[2])
            for body in lowest_first[count:]:
                world.remove(body)
            world.settle()
            save(cell.camera.read(), FOLDER / name)


def save(frame: Frame, folder: Path) -> None:
    """The camera file, which the frames share, goes above."""
    assert frame.color is not None
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(frame.depth * 1000).astype(np.uint16)).save(folder / "depth.png", optimize=True)
    Image.fromarray(frame.color).save(folder / "color.png", optimize=True)
    height, width = frame.depth.shape
    camera = vars(frame.intrinsics) | {"width": width, "height": height, "metres_per_unit": 0.001}
    camera["world_from_camera"] = (shifted(frame.result_from_camera, -ORIGIN).round(6) + 0).tolist()
    (folder.parent / "camera.json").write_text(json.dumps(camera) + "\n")


if __name__ == "__main__":
    main()
