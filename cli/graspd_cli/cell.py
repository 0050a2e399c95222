"""The options that describe a work cell: its gripper, its arm, and where they may go."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from graspd import ArmModel, InvalidInput
from graspd.geometry import as_numbers, level_pose
from graspd.values.containers import level_container
from graspd.values.options import PlanArguments
from graspd_cli.common import GripperChoice, TableHeight, load_grippers

_Four = tuple[float, float, float, float] | None
Workspace = Annotated[
    tuple[float, float, float, float, float, float] | None,
    typer.Option(metavar="X Y Z X Y Z", help="The low and high corners that bound the TCP."),
]
LevelContainer = Annotated[
    tuple[float, float, float, float, float, float, float] | None,
    typer.Option(
        metavar="X Y Z YAW_DEGREES LENGTH WIDTH HEIGHT",
        help="The level bin to pick from: the middle of its inner floor in the world, its turn, and its inner size.",
    ),
]
Approach = Annotated[_Four, typer.Option(metavar="X Y Z RADIANS", help="Approach within this angle of this direction.")]
Reach = Annotated[_Four, typer.Option(metavar="X Y Z RADIUS", help="A sphere that holds the TCP.")]
Obstacles = Annotated[
    list[str] | None,
    typer.Option(metavar="X,Y,Z,X,Y,Z", help="The corners of a box to keep out of; it may be repeated."),
]
Urdf = Annotated[Path | None, typer.Option(metavar="URDF", help="Offer only what this arm can do, with its paths.")]
Flange = Annotated[str | None, typer.Option(metavar="LINK", help="The arm's link that the gripper is on.")]
Base = Annotated[
    _Four, typer.Option(metavar="X Y Z YAW_DEGREES", help="Where it stands, if not at the world's origin.")
]
Joints = Annotated[str | None, typer.Option(metavar="J1,J2,...", help="Where it is as the camera looks, in radians.")]


@dataclass(frozen=True)
class Cell:
    gripper: GripperChoice = None
    table_height: TableHeight = None
    workspace: Workspace = None
    container: LevelContainer = None
    approach: Approach = None
    reach: Reach = None
    obstacle: Obstacles = None
    arm: Urdf = None
    flange: Flange = None
    base: Base = None
    joints: Joints = None

    def options(self) -> PlanArguments:
        return {
            "gripper": load_grippers(self.gripper),
            "table_height": self.table_height,
            "workspace": self.workspace and (self.workspace[:3], self.workspace[3:]),
            "container": self.container and level_container(self.container, "--container"),
            "approach": self.approach and (self.approach[:3], self.approach[3]),
            "reach": self.reach and (self.reach[:3], self.reach[3]),
            "obstacles": [as_numbers(_words(box), "--obstacle", (6,)).reshape(2, 3) for box in self.obstacle or ()],
            "arm": self._arm(),
            "joints": None if self.joints is None else _words(self.joints),
        }

    def _arm(self) -> ArmModel | None:
        if self.arm is None:
            if self.flange or self.base:
                raise InvalidInput("--flange, --base: they describe an arm, so give --arm too")
            return None
        return ArmModel.read(self.arm, self.flange or "", self.base and level_pose(self.base, "--base"))


def _words(text: str) -> Any:
    return text.strip("[]() ").replace(",", " ").split()
