"""A parallel gripper in MuJoCo, with rubber pads."""

from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from graspd.values.grippers import FRANKA_HAND, Gripper
from graspd_sim.physics.rigid_world import RigidWorld, add_hull

PAD_RELIEF = 0.0015  # How far a pad stands out from its finger. Franka's finger recedes by up to 2.5 mm behind it.
CLOSING_SPEED, STALLED_SPEED = 0.1, 0.002  # Metres a second, for each finger.
TICK, SQUEEZE, LONGEST_CLOSING = 0.02, 0.06, 1.5  # Seconds.
FINGER_STIFFNESS = 20_000
_SIDES = {"left": 1, "right": -1}


@dataclass(frozen=True)
class Jaws:
    """The defaults are the Franka Hand's."""

    gripper: Gripper = FRANKA_HAND
    force: float = 40.0
    """Newtons, for each finger."""
    pad_friction: float = 0.7
    twisting_friction: float = 0.003
    """Metres: the torque that a pad resists about its normal, over the force on it."""
    pad_size: tuple[float, float] = (0.0175, 0.0185)
    """Along x, and back from the fingertip."""

    @classmethod
    def of(cls, gripper: Gripper) -> Jaws:
        """With its own force and friction, and pads that fit its fingers."""
        pad = min(0.85 * gripper.finger_width, cls.pad_size[0]), min(gripper.finger_length / 2, cls.pad_size[1])
        return cls(gripper, gripper.grip_force, gripper.pad_friction, pad_size=pad)

    @property
    def back(self) -> float:
        return float(self.gripper.solid.palm[0, 2])

    def build(self, spec: Any, wrist: Any) -> None:
        solid = self.gripper.solid
        left, right, *body = solid.parts(0)
        for number, points in enumerate(body):
            add_hull(spec, wrist, points, "tool").name = f"palm:{number}"
        for (name, side), points in zip(_SIDES.items(), (left, right), strict=True):
            finger = wrist.add_body(name=name, gravcomp=1)
            points[:, 1] = side * np.maximum(side * points[:, 1], PAD_RELIEF)
            add_hull(spec, finger, points, "tool").name = f"finger:{name}"
            self._add_pad(spec, finger, side)
            self._add_drive(spec, finger, side)
        gear = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1="left", name2="right", solref=(0.005, 1))
        gear.data[:5] = 0, 1, 0, 0, 0

    def open(self, world: RigidWorld, opening: float) -> None:
        travel = self._travel * np.clip(opening / self.gripper.max_opening, 0, 1)
        for name in _SIDES:
            world.data.joint(name).qpos = world.data.actuator(name).ctrl = travel
            world.data.joint(name).qvel = 0

    def close(self, world: RigidWorld) -> None:
        """Set the fingers going."""
        for name in _SIDES:
            world.data.actuator(name).ctrl = -1  # So far past closed that the drive always gives its full force.

    def set_pads(self, world: RigidWorld, friction: float, twisting_friction: float) -> None:
        for name in _SIDES:
            world.model.geom(f"pad:{name}").friction[:2] = friction, twisting_friction

    def grip(self, world: RigidWorld) -> None:
        pads = [world.model.geom(f"pad:{name}").id for name in _SIDES]
        self.close(world)
        for _ in range(round(LONGEST_CLOSING / TICK)):
            world.step(TICK)
            world.make_solid(world.touched(pads))
            if abs(world.data.joint("left").qvel[0]) < STALLED_SPEED:
                break
        world.step(SQUEEZE)

    @property
    def _travel(self) -> float:
        """Fingers that advance as they close slide along the chord of their linkage's arc."""
        return float(np.hypot(self.gripper.max_opening / 2, self.gripper.tip_advance))

    def _add_pad(self, spec: Any, finger: Any, side: int) -> None:
        width, length = self.pad_size
        finger.add_geom(
            spec.find_default("tool"),
            name=f"pad:{finger.name}",
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=(width / 2, PAD_RELIEF, length / 2),
            pos=(0, side * PAD_RELIEF, self.gripper.solid.tip_at(0) - length / 2),
            friction=(self.pad_friction, self.twisting_friction, 0),
            condim=4,  # With twisting friction.
            priority=1,  # Its own friction, whatever it touches.
        )

    def _add_drive(self, spec: Any, finger: Any, side: int) -> None:
        finger.add_joint(
            name=finger.name,
            type=mujoco.mjtJoint.mjJNT_SLIDE,
            axis=(0, side * self.gripper.max_opening / 2, -self.gripper.tip_advance),
            range=(0, self._travel),
            solref_limit=(0.005, 1),
            damping=self.force / CLOSING_SPEED,
            armature=2,
        )
        drive = spec.add_actuator(name=finger.name, target=finger.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        drive.set_to_position(kp=FINGER_STIFFNESS)
        drive.forcerange = -self.force, self.force
