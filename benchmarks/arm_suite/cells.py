"""Published arms, each with a gripper and a place to stand."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from graspd import GRIPPERS, ArmModel, Gripper
from graspd.geometry import Array, make_pose
from graspd_sim.benchmark.places import PLACES, Place

SMALL_TABLE = Place(5, (0.13, 0.1), wall_height=0, spread=(0.08, 0.05), distances=(0.45, 0.6), tilts=(17, 45))
# In place of the SO-101's own jaw, which swings: a parallel one of about its size.
SMALL_JAWS = Gripper(
    name="small_jaws",
    max_opening=0.06,
    finger_width=0.014,
    finger_length=0.055,
    tip_reach=0.008,
    tip_thickness=0.006,
    base_thickness=0.014,
    taper_length=0.05,
    palm_width=0.05,
    palm_span=0.09,
    palm_height=0.05,
    tcp_offset=0,
    flange_yaw=np.pi / 2,
    grip_force=15,
)
ROBOTIQ = replace(GRIPPERS["robotiq_2f85"], flange_yaw=0)


@dataclass(frozen=True, eq=False)
class ArmCell:
    package: str
    file: str
    flange: str
    gripper: Gripper
    home: tuple[float, ...]
    """Turned aside, out of the camera's way."""
    distance: float = 0.5
    """Of the base from the middle of the place, across its shorter side."""
    place: Place = PLACES["tote"]
    replaced: tuple[str, ...] = ()
    """Links that the gripper stands in for."""
    scale: float = 1
    """Of the objects."""

    @property
    def urdf(self) -> Path:
        return Path(str(distribution(self.package).locate_file(self.file)))

    @property
    def world_from_base(self) -> Array:
        return make_pose(Rotation.from_euler("z", np.pi / 2).as_matrix(), (0, -self.distance, 0))

    @property
    def model(self) -> ArmModel:
        return replace(_read(self.urdf, self.flange), world_from_base=self.world_from_base)


_read = cache(ArmModel.read)
_ROBOTS = "cmeel.prefix/share/example-robot-data/robots"
CELLS = {
    "panda": ArmCell(
        "pybullet",
        "pybullet_data/franka_panda/panda.urdf",
        "panda_link8",
        GRIPPERS["franka_hand"],
        (1.2, -0.785, 0, -2.356, 0, 1.571, 0.785),
    ),
    "ur5": ArmCell(
        "example-robot-data",
        f"{_ROBOTS}/ur_description/urdf/ur5_robot.urdf",
        "tool0",
        ROBOTIQ,
        (1.2, -1.8, 1.5, -1.27, -1.57, 0),
        distance=0.55,
    ),
    "xarm7": ArmCell(
        "example-robot-data",
        f"{_ROBOTS}/xarm_description/urdf/xarm7.urdf",
        "link_eef",
        ROBOTIQ,
        (1.2, -0.5, 0, 1.1, 0, 1.6, 0),
        distance=0.43,
    ),
    "so101": ArmCell(
        "example-robot-data",
        f"{_ROBOTS}/so_arm_description/urdf/so101.urdf",
        "gripper_frame_link",
        SMALL_JAWS,
        (1.5, -0.5, 0.3, 1.2, 0),
        distance=0.24,
        place=SMALL_TABLE,
        replaced=("gripper_link", "moving_jaw_so101_v1_link"),
        scale=0.6,
    ),
}
