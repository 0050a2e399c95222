"""Folds a simulated towel corner to corner, from marks made once on a reference. It needs the cpu and sim extras.

python examples/fold_towel.py [SEED] [ADDRESS]       # draws out/fold.png
"""

import sys
from pathlib import Path

import numpy as np

from graspd_cli.common import connected
from graspd_sim.cloth.clouds import Rig
from graspd_sim.cloth.garments import make_garment
from graspd_sim.cloth.world import ClothWorld
from graspd_tools.cloth_pictures import draw_descriptors
from graspd_tools.pictures import save_pictures

rng = np.random.default_rng([int(sys.argv[1]) if sys.argv[1:] else 0, 2])
towel = make_garment("towel", rng)
while towel.symmetries != 8:
    towel = make_garment("towel", rng)
cameras = Rig.random(rng, cameras=3)

with connected("".join(sys.argv[2:]) or None, None) as client:
    # Once: mark the corners of a flat reference. A person would click them.
    flat = ClothWorld(towel).vertices
    marks = client.mark(cameras.see(towel, flat, rng).points, flat[towel.corners], model="towel")

    # From here on the controller has only clouds.
    world = ClothWorld(towel, yaw=rng.uniform(0, 2 * np.pi))
    found = client.locate(cameras.see(towel, world.vertices, rng).points, marks)
    pinch, opposite = found.pinches[0], found.points[2]
    if pinch is None:
        sys.exit("the corner is not in sight")
    held = np.linalg.norm(world.vertices - pinch.pose[:3, 3], axis=1).argmin(keepdims=True)
    under = np.linalg.norm(world.vertices - opposite, axis=1).argmin()
    folding = world.move(held, opposite + np.array([0, 0, 0.015]), arc=0.3 * towel.diameter, seconds=2.5)
    pictures, drift = [], []
    for frame, vertices in enumerate(each for motion in (folding, world.rest(0.6)) for each in motion):
        points = cameras.see(towel, vertices, rng).points
        found = client.locate(points, marks, previous=found)
        drift += [np.linalg.norm(found.points[0] - vertices[held])] * bool(found.pinches[0])
        if frame % 6 == 0:
            shown = np.where(found.confidence[:, None] >= 0.5, found.points, np.nan)
            pictures.append(draw_descriptors(points, client.embed(points), shown, 1.1 * towel.diameter))

save_pictures(pictures, Path("out/fold.png"), columns=6)
print(f"the mark was found in {len(drift)} of {frame + 1} frames, within {100 * max(drift):.1f} cm of its corner")
print(f"the corners ended {100 * np.linalg.norm(world.vertices[held] - world.vertices[under]):.1f} cm apart")
