"""Scripted attempts, saved as the CoSTAR data set's are."""

import time
from pathlib import Path

import numpy as np

from graspd.files.attempts import write_attempt
from graspd_sim.physics.world import World
from graspd_sim.stacking.camera import StackingCamera
from graspd_sim.stacking.cell import State
from graspd_sim.stacking.script import scripted_run


def record_attempt(folder: Path, number: int, seed: int, toys: bool) -> Path:
    rng = np.random.default_rng([seed, number, 3])
    with World() as world:
        run = scripted_run(world, rng, toys, held_out=False)
    camera = StackingCamera(run.bin, run.toys, rng)
    images = [camera.see(State(*state)) for state in zip(*run.states, strict=True)]
    path = (
        folder
        / f"{time.strftime('%Y-%m-%d-%H-%M-%S')}_example{number:06}.{'success' if run.succeeded else 'failure'}.h5f"
    )
    write_attempt(path, images, run.states.hand, run.gripper, run.actions)
    return path
