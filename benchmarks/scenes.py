"""Frames to time on, from a seed that nothing was tuned to."""

from pathlib import Path

import numpy as np
from rich.progress import track

from graspd import Frame, Intrinsics
from graspd_sim.benchmark.settings import AIM
from graspd_sim.benchmark.table import SceneKind, Table
from graspd_sim.physics.world import World
from graspd_sim.sensors.views import orbit

SEED = 77


def frames_of(
    count: int,
    assets: Path | None = None,
    kind: SceneKind = "pile",
    objects: int = 5,
    size: tuple[int, int] = (480, 640),
) -> list[Frame]:
    """Seen as the clutter benchmark's `random` setting sees them; a bin from nearer overhead."""
    rng, frames, focal = np.random.default_rng(SEED), [], 540 * size[0] / 480
    intrinsics = Intrinsics(focal, focal, size[1] / 2, size[0] / 2)
    with World() as world:
        table = Table(world, kind, assets)
        for _ in track(range(count), "Making scenes", transient=True):
            table.lay(rng, count=objects)
            while kind == "pile" and len(world.objects) < objects:
                table.lay(rng, count=objects)
            tilt = np.radians(30 if kind == "bin" else rng.uniform(30, 60))
            pose = orbit(np.array(AIM), rng.uniform(0.6, 0.75), tilt, rng.uniform(0, 2 * np.pi))
            color, depth, _ = world.render(pose, intrinsics, size)
            frames.append(Frame(depth + (depth > 0) * rng.normal(0, 0.001, size), intrinsics, color, pose))
    return frames
