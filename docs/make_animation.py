"""Remakes docs/tote.gif with the shipped models: the simulated Panda empties a tote, beside what its camera sees.

python docs/make_animation.py

It films the first seed whose tote ends empty, and prints how each seed went.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from graspd import Frame, Intrinsics, Plan
from graspd.geometry import Array, look_at
from graspd.picking import clear_table
from graspd_models.local import load_pipeline
from graspd_sim.benchmark.table import BIN_HALF_SIDES, CENTRE
from graspd_sim.cell import Cell
from graspd_sim.physics.world import TIME_STEP, World
from graspd_tools.pictures import caption, draw_on_image

FILE = Path(__file__).with_name("tote.gif")
SEEDS, OBJECTS = range(4, 12), 6
WORKSPACE = CENTRE - (*BIN_HALF_SIDES, 0.02), CENTRE + np.array([*BIN_HALF_SIDES, 0.3])  # The tote, and no more.
RATE, SPEED_UP, LAST_PAUSE = 12.5, 5, 2.0  # Pictures a second; times as fast as life; seconds.
SIZE, SUPERSAMPLING, FOCAL = (340, 400), 2, 415
SPECTATOR = look_at(CENTRE + np.array([0.95, -0.25, 1.05]), CENTRE + np.array([-0.16, 0.17, 0.27]))
CROP = np.s_[20:445, 90:590]  # The tote's part of the camera's image.
COLORS, BACKDROP = 127, (120, 135, 155)


@dataclass(frozen=True)
class Moment:
    joints: list[float]
    poses: list[Array]


class FilmedWorld(World):
    """Once it has an `arm`, it notes where everything is for each picture. Only a good run is then rendered."""

    def __init__(self) -> None:
        super().__init__()
        self.arm: int | None = None
        self.moments: list[Moment] = []
        self._steps = 0

    def step(self, count: int = 1) -> None:
        for _ in range(count):
            super().step()
            self._steps += 1
            if self.arm is not None and self._steps % round(SPEED_UP / RATE / TIME_STEP) == 0:
                states = self.call("getJointStates", self.arm, range(self.call("getNumJoints", self.arm)))
                self.moments.append(Moment([state[0] for state in states], list(map(self.pose, self.objects))))

    def picture_of(self, moment: Moment) -> Array:
        for joint, angle in enumerate(moment.joints):
            self.call("resetJointState", self.arm, joint, angle)
        for body, pose in zip(self.objects, moment.poses, strict=True):
            self.place(body, pose)
        height, width = SUPERSAMPLING * np.array(SIZE)
        lens = Intrinsics(SUPERSAMPLING * FOCAL, SUPERSAMPLING * FOCAL, width / 2, height / 2)
        color, depth, _ = self.render(SPECTATOR, lens, (height, width))
        color = np.where(depth[..., None] > 0, color, np.array(BACKDROP, np.uint8))  # The arm is white.
        return captioned(color, f"Simulated, at {SPEED_UP}x speed")


def main() -> None:
    for seed in SEEDS:
        with FilmedWorld() as world:
            if pictures := film(world, seed):
                return save(pictures)
    raise SystemExit("no seed's tote was emptied")


def film(world: FilmedWorld, seed: int) -> list[Array]:
    """Nothing, unless all reaches the tray and the last plan says that the tote is empty."""
    cell = Cell(world, "bin", OBJECTS, seed)
    world.arm = cell.arm.body
    options = cell.options | {"workspace": WORKSPACE, "details": True}
    plans: list[Array] = []  # For each moment, the plan that the arm is carrying out.
    for pick in clear_table(cell.camera, load_pipeline(), cell.robot, max_age=600, **options):
        plans += [picture_of_plan(pick.frame, pick.plan)] * (len(world.moments) - len(plans))
        if pick.plan.status == "empty":
            break
    print(f"seed {seed}: {cell.in_tray()} of {OBJECTS} in the tray, and the last plan is {pick.plan.status}")
    if cell.in_tray() < OBJECTS or pick.plan.status != "empty":
        return []
    scenes = list(map(world.picture_of, world.moments))
    ending = scenes[-1], picture_of_plan(pick.frame, pick.plan)
    return [np.hstack(pair) for pair in (*zip(scenes, plans, strict=True), ending)]


def picture_of_plan(frame: Frame, plan: Plan) -> Array:
    verdict = f"{len(plan.grasps)} grasps, the best in green" if plan.grasps else plan.status
    return captioned(draw_on_image(frame, plan)[CROP], f"The camera's view: {verdict}")


def captioned(image: Array, text: str) -> Array:
    small: Array = cv2.resize(image, SIZE[::-1], interpolation=cv2.INTER_AREA)
    caption(small, text)
    return small


def save(pictures: list[Array]) -> None:
    """With one palette and no dithering, what stands still costs nothing."""
    palette = Image.fromarray(np.vstack(pictures[::8])).quantize(COLORS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (Image.fromarray(each).quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    milliseconds = [1000 / RATE] * len(rest) + [1000 * LAST_PAUSE]
    first.save(FILE, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=True)
    print(f"wrote {len(pictures)} pictures to {FILE}, in {FILE.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
