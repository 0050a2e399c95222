"""A MuJoCo world: a floor at z = 0, fixed walls, loose items, and a tool on a wrist that moves without turning."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import mujoco
import numpy as np

from graspd.geometry import Array, invert, make_pose, quat_xyzw_of, shifted, transform
from graspd.values.effectors import Effector
from graspd_sim.physics.items import Item
from graspd_sim.physics.solids import loft

TIME_STEP = 0.002
FRICTION = 0.4
WRIST_RADIUS, WRIST_LENGTH = 0.045, 0.2
RESTING_SPEED = 0.005  # Metres a second. Slower items sleep, and cost nothing until they are touched.
SERVO_STIFFNESS, SERVO_DAMPING, SERVO_FORCE = 100_000, 2000, 200  # Critically damped, for the arm's 10 kg.
FLOATING_DRAG = 50  # Each second. A nudged item that floats stops within millimetres, as if it stood on something.
FIXED, TOOL, LOOSE = 1, 2, 4  # Collision bits.
STEPS_PER_LOOK, LOOKS_TO_BREAK = 5, 3  # At a tie's load. Bellows soak up a shorter shock.
_AWAY = np.array([0, 0, 20.0])

# MuJoCo's softness scales with mass. With its defaults, a 40 N finger would sink centimetres into a light item.
_MODEL = f"""<mujoco>
<option timestep="{TIME_STEP}" cone="elliptic" impratio="10" integrator="implicitfast" tolerance="1e-6"
  sleep_tolerance="{RESTING_SPEED}"><flag sleep="enable"/></option>
<size memory="32M"/>
<default>
  <geom friction="{FRICTION}" solref="0.005 1" solimp="0.98 0.995 0.001" contype="{FIXED}" conaffinity="0"/>
  <default class="item"><geom contype="{LOOSE}" conaffinity="{FIXED | TOOL | LOOSE}"/></default>
  <default class="tool"><geom contype="{TOOL}" conaffinity="{FIXED}"/><joint type="slide" armature="10"/>
    <position kp="{SERVO_STIFFNESS}" kv="{SERVO_DAMPING}" forcerange="-{SERVO_FORCE} {SERVO_FORCE}"/></default>
</default>
<worldbody><geom name="floor" type="plane" size="0 0 1"/>
  <body name="mount" mocap="true"><body name="wrist" childclass="tool" gravcomp="1">
    <joint name="x" axis="1 0 0"/><joint name="y" axis="0 1 0"/><joint name="z" axis="0 0 1"/>
    <geom name="wrist" type="cylinder" size="{WRIST_RADIUS} {WRIST_LENGTH / 2}"/>
  </body></body>
</worldbody>
<actuator>{"".join(f'<position class="tool" joint="{axis}"/>' for axis in "xyz")}</actuator>
</mujoco>"""


class Tool(Protocol):
    """What the wrist carries. Its geometry is in the grasp frame."""

    @property
    def gripper(self) -> Effector: ...

    @property
    def back(self) -> float:
        """The z at which the wrist begins."""

    def build(self, spec: Any, wrist: Any) -> None:
        """Add its parts to the wrist's body, in a `mujoco.MjSpec`. Name each geom as "finger:left"."""

    def open(self, world: RigidWorld, opening: float) -> None:
        """Be ready to approach, at once."""

    def grip(self, world: RigidWorld) -> None:
        """Step the world until it has taken hold of whatever is there."""


class _Tie(NamedTuple):
    item: int
    anchor: Array
    """In the item's frame."""
    holds: Callable[[Array, Array], bool]


class RigidWorld:
    """Items are known by their index. Each is absent until it is placed. `walls` are boxes, as sizes and poses."""

    def __init__(
        self, items: Sequence[Item], masses: Sequence[float], tool: Tool, walls: Sequence[tuple[Array, Array]] = ()
    ) -> None:
        self.items, self.masses, self.walls = items, masses, walls
        self.present: set[int] = set()
        self.floating: set[int] = set()
        self._tie: _Tie | None = None
        self.change_tool(tool)

    def change_tool(self, tool: Tool) -> None:
        """The items stay where they lie."""
        poses = {index: self.pose(index) for index in self.present}
        self.tool, self._tie = tool, None
        self.model = self._compile()
        self.data = mujoco.MjData(self.model)
        self._bodies = np.array([self.model.body(f"item{index}").id for index in range(len(self.items))])
        self._item_of_geom = np.full(self.model.ngeom, -1)
        for index, body in enumerate(self._bodies):
            self._item_of_geom[self.model.geom_bodyid == body] = index
        self._is_tool = self.model.geom_contype == TOOL
        self.reset()
        for index, pose in poses.items():
            self.place(index, pose)

    def reset(self) -> None:
        """Take away every item, and the tool."""
        mujoco.mj_resetData(self.model, self.data)
        for index in range(len(self.items)):
            self.remove(index)
        self.withdraw()

    def pose(self, index: int) -> Array:
        qpos, rotation = self._joint(index).qpos, np.empty(9)
        mujoco.mju_quat2Mat(rotation, qpos[3:])
        return make_pose(rotation.reshape(3, 3), qpos[:3])

    def centre(self, index: int) -> Array:
        """Its centre of mass."""
        centre: Array = (self.pose(index) @ np.append(self.model.body_ipos[self._bodies[index]], 1))[:3]
        return centre

    def reweigh(self, index: int, off_centre: Array, friction: float) -> None:
        """Move an item's centre of mass, in its own frame, and give it another friction."""
        body = self._bodies[index]
        self.model.body_ipos[body] += off_centre
        self.model.body_sameframe[body] = self.model.geom_sameframe[self._item_of_geom == index] = 0
        self.model.geom_friction[self._item_of_geom == index, 0] = friction

    def place(self, index: int, pose: Array, floating: bool = False) -> None:
        """A floating item has no weight, and passes through everything but the tool."""
        self._move(index, pose)
        self._set_floating(index, floating)
        self._set_collisions(index, *((0, TOOL) if floating else (LOOSE, FIXED | TOOL | LOOSE)))
        self.present.add(index)

    def remove(self, index: int) -> None:
        if self._tie and self._tie.item == index:
            self.untie()
        self._move(index, shifted(np.eye(4), -_AWAY * (1 + index)))
        self._set_floating(index, True)
        self._set_collisions(index, 0, 0)
        self.present.discard(index)
        self.floating.discard(index)

    def make_solid(self, indices: Iterable[int]) -> None:
        """These floating items stop passing through one another."""
        for index in self.floating.intersection(indices):
            self._set_collisions(index, LOOSE, TOOL | LOOSE)

    def let_fall(self, indices: Iterable[int]) -> None:
        """These floating items get their weight."""
        for index in self.floating.intersection(indices):
            self._set_floating(index, False)

    def appear(self, pose: Array, opening: float) -> None:
        """Put the tool's TCP at `pose`, at rest."""
        self._mount_at(pose, opening)
        mujoco.mj_forward(self.model, self.data)

    @property
    def tcp(self) -> Array:
        return shifted(self._mount, self._mount[:3, :3] @ self.data.qpos[:3])

    def tie(self, index: int, anchor: Array, holds: Callable[[Array, Array], bool]) -> None:
        """Fix an item to the wrist as it lies, for as long as the tie `holds` the force that the item puts on it, and
        the torque about `anchor`. All three are in the world."""
        pose, weld = self.pose(index), self.model.equality("tie")
        relative = invert(self.tcp) @ pose
        self.model.eq_obj2id[weld.id] = self._bodies[index]
        weld.data[:10] = 0, 0, 0, *relative[:3, 3], *_quat_wxyz_of(relative)
        self.data.eq_active[weld.id] = True
        self._tie, self._overloads = _Tie(index, transform(invert(pose), anchor), holds), 0

    def untie(self) -> None:
        self.data.eq_active[self.model.equality("tie").id], self._tie = False, None

    def clearance_at(self, pose: Array, opening: float, most: float) -> float:
        """From the tool to anything, once it is put at `pose`: up to `most`, and negative inside."""
        self._mount_at(pose, opening)
        model, bodies = self.model, self.model.geom_bodyid[self._is_tool]
        model.geom_margin[self._is_tool] = model.body_margin[bodies] = most
        mujoco.mj_kinematics(model, self.data)
        mujoco.mj_collision(model, self.data)
        model.geom_margin[self._is_tool] = model.body_margin[bodies] = 0
        contacts = self.data.contact
        return float(contacts.dist[self._is_tool[contacts.geom].any(1)].min(initial=most))

    def withdraw(self) -> None:
        self.appear(shifted(np.eye(4), _AWAY), 0)

    def follow(self, positions: Array, velocities: Array) -> None:
        """Take one step towards each of N×3 positions of the TCP."""
        # Aiming ahead by the servo's lag makes it keep to the path.
        targets = positions + velocities * SERVO_DAMPING / SERVO_STIFFNESS
        for step, target in enumerate((targets - self._mount[:3, 3]) @ self._mount[:3, :3], 1):
            self.data.ctrl[:3] = target
            mujoco.mj_step(self.model, self.data)
            if self._tie and step % STEPS_PER_LOOK == 0:
                self._strain(self._tie)

    def step(self, seconds: float) -> None:
        mujoco.mj_step(self.model, self.data, round(seconds / self.model.opt.timestep))

    def settle(self, seconds: float = 2.0) -> None:
        """Run until every item sleeps, or for `seconds`."""
        for _ in range(round(seconds / 0.05)):
            self.step(0.05)
            if (self.data.tree_asleep[self.model.body_treeid[self._bodies]] >= 0).all():
                return

    def touched(self, geoms: Sequence[int] | None = None) -> set[int]:
        """The items that touch the tool, or these geoms of it."""
        pairs = self.data.contact.geom
        own = self._is_tool[pairs] if geoms is None else np.isin(pairs, geoms)
        return set(self._item_of_geom[pairs[own.any(1)]].ravel().tolist()) - {-1}

    def borne(self) -> set[int]:
        """The items that touch the tool or are tied to it, directly or through one another."""
        pairs = self._item_of_geom[self.data.contact.geom]
        pairs = pairs[(pairs >= 0).all(1)]
        borne = self.touched() | ({self._tie.item} if self._tie else set())
        while more := set(pairs[np.isin(pairs, list(borne)).any(1)].ravel().tolist()) - borne:
            borne |= more
        return borne

    def force_on_tool(self) -> float:
        """Newtons, summed over the normals of its contacts with anything that does not float."""
        contacts = self.data.contact
        pressing = self._is_tool[contacts.geom].any(1) & (contacts.efc_address >= 0)
        if self.floating:
            pressing &= ~np.isin(self._item_of_geom[contacts.geom], list(self.floating)).any(1)
        return float(self.data.efc_force[contacts.efc_address[pressing]].sum())

    def overlap_of_tool(self) -> float:
        """How far it is inside any item."""
        contacts = self.data.contact
        with_item = self._is_tool[contacts.geom].any(1) & (self._item_of_geom[contacts.geom] >= 0).any(1)
        return float(-contacts.dist[with_item].min(initial=0))

    def deepest_contact(self) -> tuple[str, str]:
        """The part of the tool that is furthest into something, and the name of that thing."""
        contacts = self.data.contact
        pair = contacts.geom[np.where(self._is_tool[contacts.geom].any(1), contacts.dist, np.inf).argmin()]
        part, other = pair if self._is_tool[pair[0]] else pair[::-1]
        return self._name_of(part), self._name_of(other)

    def _strain(self, tie: _Tie) -> None:
        data, pose, on_joints = self.data, self.pose(tie.item), np.empty(self.model.nv)
        mujoco.mj_mulJacTVec(self.model, data, on_joints, data.efc_force * (np.arange(data.nefc) < data.ne))
        force, torque = -on_joints[self.model.body_dofadr[self._bodies[tie.item]] :][:6].reshape(2, 3)
        torque = pose[:3, :3] @ torque - np.cross(pose[:3, :3] @ tie.anchor, force)
        self._overloads = 0 if tie.holds(force, torque) else self._overloads + 1
        if self._overloads == LOOKS_TO_BREAK:
            self.untie()

    def _mount_at(self, pose: Array, opening: float) -> None:
        self._mount = pose
        self.data.mocap_pos[0], self.data.mocap_quat[0] = pose[:3, 3], _quat_wxyz_of(pose)
        self.data.qpos[:3] = self.data.qvel[:3] = self.data.ctrl[:3] = 0
        self.tool.open(self, opening)

    def _name_of(self, geom: int) -> str:
        index = int(self._item_of_geom[geom])
        return self.items[index].name if index >= 0 else str(self.model.geom(geom).name).partition(":")[0]

    def _compile(self) -> Any:
        spec = mujoco.MjSpec.from_string(_MODEL)
        spec.geom("wrist").pos = (0, 0, self.tool.back - WRIST_LENGTH / 2)
        self.tool.build(spec, spec.body("wrist"))
        for number, (size, pose) in enumerate(self.walls):
            box = {"size": size / 2, "pos": pose[:3, 3], "quat": _quat_wxyz_of(pose)}
            spec.worldbody.add_geom(name=f"wall:{number}", type=mujoco.mjtGeom.mjGEOM_BOX, **box)
        for index, (item, mass) in enumerate(zip(self.items, self.masses, strict=True)):
            body = spec.worldbody.add_body(name=f"item{index}")
            body.add_freejoint(name=f"item{index}")
            for part in item.solid.parts:
                add_hull(spec, body, part.vertices, "item").density = mass / item.volume
        weld = {"type": mujoco.mjtEq.mjEQ_WELD, "objtype": mujoco.mjtObj.mjOBJ_BODY, "solref": (0.02, 1)}
        spec.add_equality(name="tie", name1="wrist", name2="item0" if self.items else "world", active=False, **weld)
        return spec.compile()

    def _joint(self, index: int) -> Any:
        return self.data.joint(f"item{index}")

    def _move(self, index: int, pose: Array) -> None:
        joint = self._joint(index)
        joint.qpos[:3], joint.qpos[3:], joint.qvel[:] = pose[:3, 3], _quat_wxyz_of(pose), 0

    def _set_floating(self, index: int, floating: bool) -> None:
        body = self.model.body(self._bodies[index])
        self.model.body_gravcomp[body.id] = floating
        inertias = np.repeat([body.mass[0], body.inertia.mean()], 3)
        self.model.dof_damping[body.dofadr[0] :][:6] = floating * FLOATING_DRAG * inertias
        (self.floating.add if floating else self.floating.discard)(index)

    def _set_collisions(self, index: int, kind: int, meets: int) -> None:
        geoms = self._item_of_geom == index
        self.model.geom_contype[geoms], self.model.geom_conaffinity[geoms] = kind, meets


def wrist_corners(back: float) -> Array:
    """Points around the wrist's two ends, in the grasp frame, behind a tool whose back is at this z."""
    return loft([(WRIST_RADIUS, back), (WRIST_RADIUS, back - WRIST_LENGTH)])


def add_hull(spec: Any, body: Any, points: Array, kind: str) -> Any:
    """Give a body the convex hull of N×3 points, as a geom of the class "item" or "tool"."""
    mesh = spec.add_mesh(name=f"hull{len(spec.meshes)}", uservert=points.ravel())
    return body.add_geom(spec.find_default(kind), type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)


def _quat_wxyz_of(pose: Array) -> Array:
    return np.roll(quat_xyzw_of(pose), 1)
