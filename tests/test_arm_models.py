"""Reading URDFs: published ones, against PyBullet's reading of them, and ones that cannot be used."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from arm_suite.cells import CELLS
from arm_suite.rehearsal import Rehearsal
from graspd import ArmModel, InvalidInput
from graspd.geometry import pose_from, transform
from graspd.rpc.wire.arms import decode_arm, encode_arm
from graspd.values.options import PlanOptions
from graspd_models.arm.kinematics import LEVER, NEAR_ENOUGH, Chain, forward, solve, work_for

URDF = """<?xml version="1.0"?>
<robot name="crane">
  <link name="foot"/>
  <link name="mast"><collision><geometry><cylinder radius="0.03" length="0.4"/></geometry></collision></link>
  <link name="boom">
    <collision><origin xyz="0.2 0 0"/><geometry><mesh filename="package://crane/meshes/boom.stl"/></geometry></collision>
  </link>
  <link name="lamp"><visual><geometry><sphere radius="0.02"/></geometry></visual></link>
  <link name="tip"/>
  <link name="hook"><collision><geometry><box size="0.5 0.5 0.5"/></geometry></collision></link>
  <joint name="slew" type="continuous">
    <parent link="foot"/><child link="mast"/><origin xyz="0 0 0.2"/><axis xyz="0 0 -1"/>
  </joint>
  <joint name="extend" type="prismatic">
    <parent link="mast"/><child link="boom"/><origin xyz="0 0 0.2"/><limit lower="0" upper="0.3"/>
  </joint>
  <joint name="bracket" type="fixed"><parent link="boom"/><child link="lamp"/><origin xyz="0 0.1 0"/></joint>
  <joint name="end" type="fixed"><parent link="boom"/><child link="tip"/><origin xyz="0.4 0 0"/></joint>
  <joint name="hang" type="fixed"><parent link="tip"/><child link="hook"/></joint>
</robot>
"""


@pytest.fixture
def urdf(tmp_path):
    for folder in ("urdf", "meshes"):
        (tmp_path / "crane" / folder).mkdir(parents=True)
    trimesh.creation.box((0.4, 0.05, 0.05)).export(tmp_path / "crane/meshes/boom.stl")
    (path := tmp_path / "crane/urdf/crane.urdf").write_text(URDF)
    return path


def beyond(spheres, points):
    """How far each point is outside every sphere."""
    return (cdist(np.atleast_2d(points), spheres[:, :3]) - spheres[:, 3]).min(1)


@pytest.mark.parametrize("name", CELLS)
def test_a_published_arm_moves_as_in_pybullet_and_its_spheres_hold_its_meshes(name, world):
    cell, rng = CELLS[name], np.random.default_rng(0)
    arm, rehearsal = cell.model, Rehearsal(world, cell)
    for joints in rng.uniform(*arm.limits.T, (3, len(arm.chain))):
        tcp = arm.world_from_flange(joints) @ cell.gripper.flange_from_tcp()
        assert tcp == pytest.approx(rehearsal.tcp_at(joints), abs=1e-5)
        spheres, points = arm.spheres_at(joints), []
        for link in rehearsal.links:
            place, turn = world.call("getLinkState", rehearsal.body, link)[:2]
            for _, _, _, scale, file, *origin in world.call("getCollisionShapeData", rehearsal.body, link):
                if file.lower().endswith((b".stl", b".obj")):
                    mesh = trimesh.load_mesh(file.decode(), skip_materials=True)
                    pose = pose_from(place, turn, "link") @ pose_from(*origin, "mesh")
                    points.append(transform(pose, trimesh.sample.sample_surface(mesh, 500, seed=0)[0] * scale))
        assert len(points) >= len(arm.chain) - 1
        assert beyond(spheres, np.vstack(points)).max() < 1e-5


def test_slides_primitives_and_fixed_parts_are_read_and_the_tool_is_left_out(urdf):
    arm = ArmModel.read(urdf, "tip", pose_from((1, 0, 0), (0, 0, 0, 1), "base"))
    assert arm.joint_names == ["slew", "extend"]
    assert arm.world_from_flange([np.pi / 2, 0.1])[:3, 3] == pytest.approx((1, -0.5, 0.4))
    spheres = arm.spheres_at([0, 0.1])
    assert beyond(spheres, [(1.03, 0, 0), (1.5, 0.025, 0.425), (1.1, 0.12, 0.4)]).max() <= 0
    assert beyond(spheres, [(1.05, 0, 0.1), (1.3, 0.045, 0.4), (1.55, 0, 0.4)]).min() > 0


def test_a_mesh_is_found_in_any_usual_place_and_in_its_own_units(urdf, tmp_path, monkeypatch):
    expected = ArmModel.read(urdf, "tip").spheres_at([0, 0])
    far = tmp_path / "a/b/c/d/crane.urdf"
    (tmp_path / "share").mkdir()
    package = (tmp_path / "crane").rename(tmp_path / "share/crane")
    far.parent.mkdir(parents=True)
    far.write_bytes(URDF.replace("\n", "\r\n").encode("utf-8-sig"))
    with pytest.raises(InvalidInput, match=r'link "boom": mesh "package://crane/meshes/boom\.stl": no such file'):
        ArmModel.read(far, "tip")
    assert ArmModel.read(far, "tip", packages={"crane": package}).spheres_at([0, 0]) == pytest.approx(expected)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert ArmModel.read(far, "tip").spheres_at([0, 0]) == pytest.approx(expected)
    collada = trimesh.creation.box((400, 50, 50)).export(file_type="dae").decode()
    (far.parent / "boom.dae").write_text(collada.replace("<up_axis>", '<unit name="mm" meter="0.001"/><up_axis>'))
    far.write_text(URDF.replace("package://crane/meshes/boom.stl", "boom.dae"))
    spheres = ArmModel.read(far, "tip").spheres_at([0, 0])
    assert beyond(spheres, (0.4, 0.025, 0.425)) <= 0 < beyond(spheres, (0.45, 0, 0.4))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('type="continuous"', 'type="floating"', 'joint "slew": its type is floating'),
        ('upper="0.3"/>', 'upper="0.3"/><mimic joint="slew"/>', 'joint "extend": it mimics'),
        ('<limit lower="0" upper="0.3"/>', "", 'joint "extend": expected a lower limit under the upper'),
        ('upper="0.3"', 'upper="300"', 'joint "extend": .* in radians or metres'),
        ('xyz="0 0 -1"', 'xyz="0 0 0"', 'joint "slew": its axis has no length'),
        ('xyz="0 0 0.2"/><limit', 'xyz="0 0 200"/><limit', 'joint "extend": it is 200 m away; give metres'),
        ('xyz="0 0 0.2"/><limit', 'xyz="0 0 0,2"/><limit', 'joint "extend": xyz: expected numbers'),
        ('<parent link="mast"/>', '<parent link="post"/>', 'joint "extend": its parent "post" is not among'),
        ('<parent link="foot"/>', '<parent link="hook"/>', "part of a loop"),
        ('<child link="lamp"/>', '<child link="tip"/>', 'joint "end": it has the same child'),
        (
            '"fixed"><parent link="boom"/><child link="lamp',
            '"revolute"><parent link="mast"/><child link="lamp',
            "bracket",
        ),
        ('<link name="foot"/>', '<link name="foot"/><link name="stray"/>', 'link "stray": no joints lead to it'),
        ("boom.stl", "jib.stl", r'mesh "package://crane/meshes/jib\.stl": no such file'),
        ("meshes/boom.stl", "urdf/crane.urdf", r'mesh "package://crane/urdf/crane\.urdf"'),
        ('boom.stl"', 'boom.stl" scale="1000 1000 1000"', r'boom\.stl": it reaches 200 m'),
        ('<link name="tip"/>', '<link name="top"/>', 'joint "end": its child "tip" is not among'),
        ('<robot name="crane">', '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:macro/>', "it to a URDF first"),
        ("</robot>", "", "cannot read the file"),
    ],
)
def test_a_urdf_that_cannot_be_used_is_refused_by_its_joint_or_mesh(urdf, old, new, message):
    assert old in URDF
    urdf.write_text(URDF.replace(old, new))
    with pytest.raises(InvalidInput, match=message):
        ArmModel.read(urdf, "tip")


def test_wrong_arguments_are_refused_by_name(urdf):
    arm = ArmModel.read(urdf, "tip")
    for make, message in (
        (lambda: ArmModel.read(urdf, "tool0"), 'flange: no link "tool0"; known: foot, mast'),
        (lambda: ArmModel.read(urdf, "tip", pose_from((500, 0, 0), (0, 0, 0, 1), "")), "world_from_base: .* metres"),
        (lambda: PlanOptions(arm=arm, joints=[0]), "joints: expected 2 numbers, for slew, extend"),
        (lambda: PlanOptions(arm=arm, joints=[0, 90]), 'joints: "extend" is at 90, outside its limits'),
        (lambda: PlanOptions(joints=[0, 0]), "joints: .* give arm too"),
        (lambda: PlanOptions(arm=str(urdf)), "arm: expected an ArmModel"),
        (lambda: PlanOptions(arm=arm, gripper="robotiq_2f85"), "gripper: .* flange_yaw"),
        (lambda: replace(arm, spheres=arm.spheres[1:]), "arm.spheres"),
    ):
        with pytest.raises(InvalidInput, match=message):
            make()


def test_an_arm_travels_whole_and_a_damaged_one_is_refused(urdf):
    arm = ArmModel.read(urdf, "tip")
    message = encode_arm(arm)
    assert np.array_equal(decode_arm(message).spheres_at([1, 0.2]), arm.spheres_at([1, 0.2]))
    for damage in (lambda m: m.links[1].spheres.pop(), lambda m: m.links[0].overlaps.pop(), lambda m: m.chain.pop()):
        damage(message := encode_arm(arm))
        with pytest.raises(InvalidInput, match=r"^arm"):
            decode_arm(message)


@given(st.sampled_from(["ur5", "xarm7", "so101"]), st.integers(0, 2**32))
def test_solving_from_nearby_undoes_the_forward_kinematics(name, seed):
    arm, rng = CELLS[name].model, np.random.default_rng(seed)
    chain = Chain.of(arm, np.eye(4), np.eye(4))
    work, truth = work_for(chain), np.add(CELLS[name].home, rng.uniform(-0.3, 0.3, len(arm.chain)))
    goal, joints = arm.world_from_flange(truth), truth + rng.uniform(-0.2, 0.2, len(truth))
    forward(chain, truth, work.frames)
    assert work.frames[-1] == pytest.approx(goal, abs=1e-9)
    assert solve(chain, goal, joints, LEVER, work) < NEAR_ENOUGH
    assert arm.world_from_flange(joints) == pytest.approx(goal, abs=0.01)
