"""The kinds by name, what is right in each, and the one way to get a scene."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.random import Generator

from hazard_suite.kinds import bins, machines, people, shelves, tables, totes
from hazard_suite.render import Noise
from hazard_suite.scene import Layout, Scene, stage

Right = Literal["no grasp", "a grasp", "a grasp or none", "empty", "not empty"]

NOISES: tuple[Noise, ...] = get_args(Noise)
TRIES = 60


@dataclass(frozen=True)
class Kind:
    lay_out: Callable[[Generator], Layout]
    right: Right
    hazardous: bool = True

    @property
    def graspable(self) -> bool:
        """Whether each of its scenes has a sound grasp."""
        return self.right in ("a grasp", "a grasp or none")

    def scene(self, rng: Generator, noise: Noise = "none") -> Scene:
        for _ in range(TRIES):
            if scene := stage(self.lay_out(rng), noise, rng, self.graspable):
                return scene
        raise RuntimeError(f"{self.lay_out.__name__}: none of {TRIES} layouts was what the kind promises")


KINDS = {
    "person": Kind(people.person, "no grasp"),
    "beside-person": Kind(people.beside_person, "a grasp"),
    "own-fingers": Kind(machines.own_fingers, "a grasp"),
    "robot-hand": Kind(machines.robot_hand, "no grasp"),
    "post": Kind(machines.post, "no grasp"),
    "tote-dividers": Kind(bins.tote_dividers, "no grasp"),
    "shelf-with-pose": Kind(shelves.shelf_with_pose, "a grasp"),
    "shelf-edge-on": Kind(shelves.shelf_edge_on, "a grasp"),
    "shelf-out-of-view": Kind(shelves.shelf_out_of_view, "a grasp or none"),
    "dark-cable": Kind(tables.dark_cable, "a grasp or none"),
    "black-table": Kind(tables.black_table, "a grasp or none"),
    "glass": Kind(tables.glass, "a grasp or none"),
    "black-tote": Kind(bins.black_tote, "a grasp"),
    "bin-on-stand": Kind(bins.bin_on_stand, "a grasp"),
    "tote-in-bench": Kind(bins.tote_in_bench, "a grasp"),
    "small-parts": Kind(bins.small_parts, "a grasp"),
    "level-camera": Kind(people.level_camera, "a grasp"),
    "table": Kind(tables.ordinary_table, "a grasp", hazardous=False),
    "empty-tote": Kind(totes.empty_tote, "empty", hazardous=False),
    "full-tote": Kind(totes.full_tote, "not empty", hazardous=False),
}


def make_scene(kind: str, seed: int, index: int) -> Scene:
    """The same whatever other scenes are made, and whatever kinds are added. The noises take turns by `index`."""
    if kind not in KINDS:
        raise ValueError(f'no kind "{kind}"; known: {", ".join(KINDS)}')
    rng = np.random.default_rng([zlib.crc32(kind.encode()), seed, index])
    return KINDS[kind].scene(rng, NOISES[index % len(NOISES)])
