"""Goal poses on held-out scripted attempts, and stacks built from images alone, through gRPC.

python -m benchmarks.stacking --episodes N --seed S [--toys] [--models DIR]

The last line is JSON. It needs only the cpu and sim extras.
"""

import json
import time
from pathlib import Path

import joblib
import numpy as np
import typer
from rich.console import Console
from rich.progress import track

from graspd import Client
from graspd_cli.common import connected
from graspd_sim.physics.world import World
from graspd_sim.stacking.camera import SIZE
from graspd_sim.stacking.cell import HOME_POSE
from graspd_sim.stacking.closed_loop import stack
from graspd_sim.stacking.errors import Miss, scripted_errors
from graspd_sim.stacking.script import random_stack


def main(episodes: int = 100, seed: int = 1, toys: bool = False, models: Path | None = None, jobs: int = -1) -> None:
    with connected(None, models) as client:
        work = (joblib.delayed(_episode)(client.address, seed, number, toys) for number in range(episodes))
        playing = joblib.Parallel(jobs, return_as="generator")(work)
        stacked, misses = zip(*track(playing, "Stacking", episodes, console=Console(stderr=True)), strict=True)
        milliseconds = _time(client)
    metres, radians, is_first = np.concatenate(misses).T
    figures = {"stacked": np.mean(stacked), "prediction_ms": milliseconds}
    for prefix, rows in (("", is_first == 0), ("first_frame_", is_first == 1)):
        figures |= {
            f"{prefix}mean_cm": 100 * metres[rows].mean(),
            f"{prefix}within_4_cm": np.mean(metres[rows] < 0.04),
            f"{prefix}mean_deg": np.degrees(radians[rows].mean()),
            f"{prefix}within_15_deg": np.mean(radians[rows] < np.radians(15)),
            # The paper's code measures half the angle between two rotations.
            f"{prefix}mean_deg_as_in_the_paper": np.degrees(radians[rows].mean()) / 2,
        }
    print(json.dumps({name: round(float(value), 3) for name, value in figures.items()}))


def _episode(address: str, seed: int, number: int, toys: bool) -> tuple[bool, list[Miss]]:
    rng = np.random.default_rng([seed, number, 2])
    with Client(address) as client, World() as world:
        return stack(world, client.goal, random_stack(rng), toys, rng)[0], scripted_errors(
            world, client.goal, toys, rng
        )


def _time(client: Client) -> float:
    image, moments = np.random.default_rng(0).integers(256, size=(*SIZE, 3), dtype=np.uint8), []
    for _ in range(50):
        client.goal(image, image, HOME_POSE, "grab red")
        moments.append(time.perf_counter())
    return 1000 * float(np.median(np.diff(moments)))


if __name__ == "__main__":
    typer.run(main)
