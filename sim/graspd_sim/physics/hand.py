"""A parallel gripper that floats on a constraint, with no arm."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from graspd.geometry import Array, invert, make_pose, shifted
from graspd.values.grippers import Gripper
from graspd_sim.physics.solids import Solid
from graspd_sim.physics.world import World, pb, to_bullet

HOLDING_FORCE, FINGER_FORCE, GEAR_FORCE = 300, 20, 50  # Newtons.
PREGRASP_DISTANCE, RETREAT_DISTANCE = 0.05, 0.1
STRIDE, STEPS_PER_STRIDE, CLOSING_STEPS = 0.002, 4, 120
MIN_HELD_WIDTH = 0.008
TIP_NARROWING = 0.8  # A description bounds a finger. Real ones, as Franka's, narrow inside it.
_FINGERS = (0, 1)

_LINK = """<link name="{name}">{contact}
<inertial><origin xyz="0 {y} {z}"/><mass value="{mass}"/>
<inertia ixx=".1" ixy="0" ixz="0" iyy=".1" iyz="0" izz=".1"/></inertial>
<visual><geometry><mesh filename="{mesh}"/></geometry>
<material name="hand"><color rgba=".25 .27 .3 1"/></material></visual>
<collision><geometry><mesh filename="{mesh}"/></geometry></collision></link>"""
_PAD = """<contact><friction_anchor/><stiffness value="30000"/><damping value="1000"/>
<spinning_friction value="0.1"/><lateral_friction value="1.0"/></contact>"""
_JOINT = """<joint name="{name}_slide" type="prismatic"><parent link="palm"/><child link="{name}"/>
<axis xyz="0 {y} {z}"/><limit effort="20" lower="0" upper="{travel}" velocity="0.2"/></joint>"""


@dataclass(frozen=True)
class Outcome:
    touched: bool
    """The hand met something before it reached the grasp."""
    held: int | None
    """The body that the hand still holds after drawing back."""
    pinched: int = 0
    """How many objects the fingers closed on."""

    @property
    def fault(self) -> str:
        if self.held is not None:
            return ""
        return "bumped" if self.touched else "pinched two" if self.pinched > 1 else "slipped"


def retreat_direction(pose: Array) -> Array:
    """Back along the approach, or straight up where that is more than 60° from downward."""
    return -pose[:3, 2] if pose[2, 2] < -0.5 else np.array([0, 0, 1.0])


class FloatingHand:
    """Poses are the TCP's. The URDF's two joints are the fingers, and its TCP is `tcp_offset` along its z."""

    def __init__(self, world: World, urdf: Path, tcp_offset: float, gripper: Gripper) -> None:
        self.world, self.urdf, self.tcp_offset, self.max_opening = world, urdf, tcp_offset, gripper.max_opening
        self._travel_per_opening = _finger_travel(gripper) / gripper.max_opening
        self.body = -1
        self.finger_force: float = FINGER_FORCE

    @classmethod
    def generated(cls, world: World, gripper: Gripper) -> FloatingHand:
        return cls(world, _write_urdf(gripper, world.folder), 0, gripper)

    def appear(self, pose: Array, opening: float) -> None:
        call = self.world.call
        self.body = self.world.load(self.urdf, np.eye(4))
        # PyBullet places and constrains a body by its centre of mass.
        self._tcp_from_mass = make_pose(
            np.eye(3), np.subtract(call("getDynamicsInfo", self.body, -1)[3], (0, 0, self.tcp_offset))
        )
        self._mount = call("createConstraint", self.body, -1, -1, -1, pb.JOINT_FIXED, (0, 0, 0), (0, 0, 0), (0, 0, 0))
        gear = call("createConstraint", self.body, 0, self.body, 1, pb.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0))
        call("changeConstraint", gear, gearRatio=-1, erp=0.1, maxForce=GEAR_FORCE)
        self.teleport(pose, opening)

    def vanish(self) -> None:
        self.world.remove(self.body)

    def teleport(self, pose: Array, opening: float) -> None:
        opening = min(opening, self.max_opening)
        self.place(pose, opening)
        self.drive_fingers(opening)
        self.pull_to(pose[:3, 3])

    def place(self, pose: Array, opening: float) -> None:
        """For measuring distances: the mount and the motors are not told."""
        position, self._orientation = to_bullet(pose @ self._tcp_from_mass)
        self._mass_offset = position - pose[:3, 3]
        self.world.call("resetBasePositionAndOrientation", self.body, position, self._orientation)
        for finger in _FINGERS:
            self.world.call("resetJointState", self.body, finger, opening * self._travel_per_opening)

    def pull_to(self, position: Array) -> None:
        """Move the TCP's set point, keeping the orientation."""
        self.world.call(
            "changeConstraint", self._mount, position + self._mass_offset, self._orientation, maxForce=HOLDING_FORCE
        )

    def steer_to(self, pose: Array) -> None:
        """Move the TCP's set point, and turn it."""
        position, self._orientation = to_bullet(pose @ self._tcp_from_mass)
        self._mass_offset = position - pose[:3, 3]
        self.pull_to(pose[:3, 3])

    def pose(self) -> Array:
        pose: Array = self.world.pose(self.body) @ invert(self._tcp_from_mass)
        return pose

    def drive_fingers(self, opening: float) -> None:
        place = opening * self._travel_per_opening
        for finger in _FINGERS:
            self.world.call(
                "setJointMotorControl2", self.body, finger, pb.POSITION_CONTROL, place, force=self.finger_force
            )

    def set_pads(self, friction: float, twisting_friction: float) -> None:
        for finger in _FINGERS:
            self.world.call(
                "changeDynamics", self.body, finger, lateralFriction=friction, spinningFriction=twisting_friction
            )

    def opening(self) -> float:
        places = [self.world.call("getJointState", self.body, finger)[0] for finger in _FINGERS]
        return float(np.mean(places)) / self._travel_per_opening

    def touching(self) -> list[int]:
        """The other body of each contact point."""
        return [contact[2] for contact in self.world.call("getContactPoints", self.body)]

    def attempt(self, pose: Array, opening: float) -> Outcome:
        """The benchmark's attempt: appear, advance until a touch, close, draw back. The hand stays in the world."""
        at = shifted(pose, -PREGRASP_DISTANCE * pose[:3, 2])
        self.appear(at, opening)
        self.world.call("performCollisionDetection")
        if self.touching():
            return Outcome(touched=True, held=None)
        at = self._travel(at[:3, 3], PREGRASP_DISTANCE * pose[:3, 2], stop_on_touch=True)
        touched = bool(self.touching())
        self.drive_fingers(0)
        self.world.step(CLOSING_STEPS)
        pinched = len(set(self.touching()) & set(self.world.objects))
        self._travel(at, RETREAT_DISTANCE * retreat_direction(pose), stop_on_touch=False)
        held = [body for body in self.touching() if body in self.world.objects]
        return Outcome(touched, held[0] if held and self.opening() > MIN_HELD_WIDTH else None, pinched)

    def _travel(self, start: Array, offset: Array, stop_on_touch: bool) -> Array:
        strides = round(float(np.linalg.norm(offset)) / STRIDE)
        for stride in range(1, strides + 1):
            at: Array = start + offset * stride / strides
            self.pull_to(at)
            self.world.step(STEPS_PER_STRIDE)
            if stop_on_touch and self.touching():
                break
        return at


def _finger_travel(gripper: Gripper) -> float:
    """Fingers that advance as they close slide along the chord of their linkage's arc."""
    return float(np.hypot(gripper.max_opening / 2, gripper.tip_advance))


def _write_urdf(gripper: Gripper, folder: Path) -> Path:
    # PyBullet caches meshes by file name.
    urdf = folder / f"hand{abs(hash(gripper))}.urdf"
    left, right, palm, *extras = gripper.solid.parts(opening=0)
    for finger in (left, right):
        finger[finger[:, 2] == finger[:, 2].max(), 0] *= TIP_NARROWING
    travel, elements = _finger_travel(gripper), []
    for name, side, points in (("palm", 0, palm), ("left", 1, left), ("right", -1, right)):
        mesh = urdf.with_suffix(f".{name}.obj")
        Solid([points] if side else [points, *extras]).write_obj(mesh)
        _, y, z = points.mean(0)
        elements.append(
            _LINK.format(name=name, contact=_PAD if side else "", y=y, z=z, mass=0.1 if side else 0.81, mesh=mesh.name)
        )
        if side:
            y, z = side * gripper.max_opening / 2 / travel, -gripper.tip_advance / travel
            elements.append(_JOINT.format(name=name, y=y, z=z, travel=travel))
    urdf.write_text(f'<robot name="hand">{"".join(elements)}</robot>')
    return urdf
