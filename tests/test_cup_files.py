"""Cups as values: their files, their messages, and lists of tools."""

from dataclasses import replace

import numpy as np
import pytest

from graspd import CUPS, GRIPPERS, Cup, Grasp, Gripper, InvalidInput, read_gripper
from graspd.exports import flange_pose, graspnet_row, moveit_grasp
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2, types_pb2
from graspd.values.mounted import SHIPPED_FILES
from graspd.values.options import PlanOptions

CUP, FRANKA = CUPS["cup_30"], GRIPPERS["franka_hand"]
TEXT = (SHIPPED_FILES / "cups/cup_30.toml").read_text()
MINE = replace(CUP, name="mine", diameter=0.042, tcp_offset=None, boxes=[((0.05, -0.02, -0.2), (0.09, 0.02, -0.16))])


def test_each_shipped_cup_is_on_a_15_cm_stem_no_wider_than_its_lip():
    assert {name: cup.diameter for name, cup in CUPS.items()} == {"cup_20": 0.02, "cup_30": 0.03, "cup_50": 0.05}
    assert all(cup.stem_length == 0.15 and cup.stem_diameter <= cup.diameter for cup in CUPS.values())


def test_a_file_says_which_kind_it_is(tmp_path):
    (path := tmp_path / "cup.toml").write_text("\ufeff" + TEXT.replace('kind = "cup"', 'Kind = "Cup"'), newline="\r\n")
    assert read_gripper(path) == Cup.read(path) == CUP
    assert read_gripper(SHIPPED_FILES / "franka_hand.toml") == FRANKA
    with pytest.raises(InvalidInput, match='of kind "cup", not "fingers"'):
        Gripper.read(path)


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("\ndiameter = 0.03", "\ndiameter = 30", "diameter: expected 0.01 to 0.06 m"),
        ("vacuum = 60000", "vacuum = 60", "vacuum: expected 10000 to 100000 Pa"),
        ("vacuum = 60000", "vacuum = -60000", "below the air's pressure"),
        ("max_tilt = 0.4363", "max_tilt = 25", "max_tilt: expected .* radians"),
        ('kind = "cup"', "", 'must say kind = "cup"'),
        ('kind = "cup"', 'kind = "magnet"', "known: fingers, cup"),
        ("travel = 0.01", "", "lacks travel"),
        ("travel = 0.01", "travel = 0.01\nmax_opening = 0.08", "no setting 'max_opening'"),
    ],
)
def test_a_wrong_file_is_refused_by_its_setting(tmp_path, right, wrong, words):
    (path := tmp_path / "cup.toml").write_text(TEXT.replace(right, wrong))
    with pytest.raises(InvalidInput, match=f"{words}.*cup.toml"):
        read_gripper(path)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([], "1 to 8"),
        (["cup_30"] * 9, "1 to 8"),
        (["cup30"], "known: .*cup_30"),
        ([CUP, replace(MINE, name="cup_30")], "two"),
    ],
)
def test_a_wrong_list_of_tools_is_refused(given, words):
    with pytest.raises(InvalidInput, match=f"gripper: .*{words}"):
        PlanOptions.of({"gripper": given})


def test_tools_travel_and_each_failure_stays_with_its_own(frame):
    failed = [Grasp(np.eye(4), 0, 0, 0, gripper=each) for each in (GRIPPERS["wsg50"], MINE, CUPS["cup_50"])]
    request = gateway_pb2.PlanRequest()
    plans.write_request(request, [frame], PlanOptions.of({"gripper": [CUP, MINE, "franka_hand"], "avoid": failed}))
    _, options = plans.decode_request(gateway_pb2.PlanRequest.FromString(request.SerializeToString()))
    assert options.gripper == (CUP, MINE, FRANKA)
    assert [grasp.gripper for grasp in options.avoid] == [FRANKA, MINE, CUP]
    assert not PlanOptions(avoid=failed[1:]).avoid


def test_a_request_may_name_its_tools_but_not_beside_a_gripper(frame):
    request = gateway_pb2.PlanRequest()
    plans.write_request(request, [frame], PlanOptions())
    request.tools.append(types_pb2.Tool(name="cup_20"))
    with pytest.raises(InvalidInput, match="not both"):
        plans.decode_request(request)
    request.ClearField("gripper_description")
    assert plans.decode_request(request)[1].gripper == (CUPS["cup_20"],)


def test_exports_for_fingers_refuse_a_cup_and_the_rest_take_it():
    grasp = Grasp(np.eye(4), 0, 1, 1, gripper=CUP)
    assert flange_pose(grasp)[:3, 3] == pytest.approx((0, 0, -0.18))
    for export in (graspnet_row, lambda each: moveit_grasp(each, "world", arm_id="fr3")):
        with pytest.raises(InvalidInput, match="for the cup cup_30"):
            export(grasp)
