"""Containers and a plan's status: as values, and as messages."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from graspd import Container, Divider, Grasp, InvalidInput, Plan, Reason, Status
from graspd.geometry import pose_from
from graspd.rpc.wire import plans
from graspd.rpc.wire.containers import decode_container, encode_container
from graspd.v1 import gateway_pb2, types_pb2
from graspd.values.constraints import check_box_units
from graspd.values.containers import STATUS_WORDS
from graspd.values.grippers import FRANKA_HAND
from graspd.values.options import PlanOptions
from graspd_models.grasp.explanation import WORDS
from staging import TOTE, at, contents

GRASP = Grasp(np.eye(4), 0.05, 0.9, 1)


def plan_with(grasps=(), **fields):
    return Plan(list(grasps), "", "world", "franka_hand", **fields)


def received(response):
    return plans.decode_plan(gateway_pb2.PlanResponse.FromString(response.SerializeToString()), [FRANKA_HAND])


def test_a_container_keeps_checked_copies():
    size = np.array([0.6, 0.4, 0.2])
    made = Container(np.eye(4).tolist(), size, [(np.int64(1), 0.1, 0.2)])
    size[0] = 600
    assert contents(made) == (np.eye(4).tolist(), [0.6, 0.4, 0.2], (Divider(1, 0.1, 0.2),), "unsure")
    assert type(made.dividers[0].axis) is int
    assert not made.size.flags.writeable
    assert not made.pose.flags.writeable


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"pose": np.diag([2, 2, 2, 1])}, "pose: not rigid"),
        ({"pose": None}, "pose: expected shape"),
        ({"size": (600, 400, 200)}, "size: .*millimetres"),
        ({"size": (0.6, 0.4, 0.009)}, "size: expected sides of 0.01 to 3 m, got 0.6 × 0.4 × 0.009$"),
        ({"size": (0.6, np.nan, 0.2)}, "size: holds NaN"),
        ({"size": (0.6, 0.4)}, "size: expected shape"),
        ({"dividers": None}, "dividers: expected a list"),
        ({"dividers": [(0, 0, 0.1)] * 33}, "dividers: .*at most 32"),
        ({"dividers": Divider(0, 0, 0.1)}, r"dividers\[0\]: expected shape"),
        ({"dividers": [(2, 0, 0.1)]}, r"dividers\[0\]: .*axis"),
        ({"dividers": [(0, 0.25, 0.1), (1, -0.25, 0.1)]}, r"dividers\[1\]: .*offset within 0.2 m"),
        ({"dividers": [(0, 0, 0)]}, r"dividers\[0\]: .*height"),
        ({"dividers": [(0, 0, 0.21)]}, r"dividers\[0\]: .*height"),
        ({"status": "full"}, "status: .*known: grasps, empty"),
    ],
)
def test_a_bad_container_is_refused_by_its_field(change, cause):
    with pytest.raises(InvalidInput, match=f"^container.{cause}"):
        replace(TOTE, **change)


def test_only_a_container_is_taken_for_one():
    with pytest.raises(InvalidInput, match=r"^container: expected a Container"):
        PlanOptions(container=((0, 0, 0), (1, 1, 1)))
    with pytest.raises(InvalidInput, match=r"^plan.containers: .*at most 16"):
        plan_with(containers=[TOTE] * 17)
    with pytest.raises(InvalidInput, match=r"^plan.status: no status"):
        plan_with(status="clear")


def test_a_container_placed_in_millimetres_is_refused():
    check_box_units(None, np.empty((0, 2, 3)), np.zeros(3), TOTE)
    with pytest.raises(InvalidInput, match=r"^container: it is 500 m from the camera"):
        check_box_units(None, np.empty((0, 2, 3)), np.zeros(3), replace(TOTE, pose=at(400, 300, 0)))


@pytest.mark.parametrize("status", get_args(Status))
def test_the_wire_changes_nothing(status):
    tilted = replace(TOTE, pose=pose_from((0.1, 0.2, 1 / 3), (0.1, 0.7, 0.1, 0.7), "pose"), status=status)
    plan = received(plans.encode_plan(plan_with([GRASP] * (status == "grasps"), status=status, containers=[tilted])))
    assert (plan.status, list(map(contents, plan.containers))) == (status, [contents(tilted)])
    assert encode_container(tilted).status == types_pb2.Status.Value(f"STATUS_{status.upper()}")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda message: message.ClearField("pose"), "pose"),
        (lambda message: message.ClearField("size"), "size"),
        (lambda message: message.size.append(0.1), "size"),
        (lambda message: message.dividers.extend([message.dividers[0]] * 40), "dividers"),
    ],
)
def test_a_bad_message_is_refused(spoil, cause):
    spoil(message := encode_container(TOTE))
    with pytest.raises(InvalidInput, match=f"^container.{cause}"):
        decode_container(message)


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (Reason.NONE, "unsure"),
        (Reason.NO_OBJECTS, "unsure"),
        (Reason.NO_SUPPORT, "unsure"),
        (Reason.NO_TARGET, "no_target"),
        (Reason.COLLIDES, "blocked"),
        (Reason.ATTACHED, "blocked"),
    ],
)
def test_a_status_that_is_missing_or_unknown_follows_from_the_code(code, status):
    assert plan_with(reason_code=code).status == status
    for number in (types_pb2.STATUS_UNSPECIFIED, 200):
        response = plans.encode_plan(plan_with(reason_code=code, status="empty", containers=[TOTE]))
        response.status = response.containers[0].status = number
        assert (received(response).status, received(response).containers[0].status) == (status, "unsure")


def test_a_released_answer_is_read():
    saved = (Path(__file__).parent / "released/plan_response.pb").read_bytes()
    plan = received(gateway_pb2.PlanResponse.FromString(saved))
    assert plan.grasps
    assert (plan.status, plan.containers) == ("grasps", [])


def test_the_status_stays_true_when_the_grasps_are_replaced():
    plan = plan_with([GRASP], containers=[replace(TOTE, status="grasps"), replace(TOTE, status="empty")])
    filtered = replace(plan, grasps=[])
    assert (plan.status, filtered.status) == ("grasps", "blocked")
    assert [each.status for each in filtered.containers] == ["blocked", "empty"]
    assert replace(filtered, grasps=[GRASP]).status == "grasps"


def test_every_status_and_every_end_of_a_pose_has_words():
    assert tuple(STATUS_WORDS) == get_args(Status)
    of_plans = {Reason.NO_OBJECTS, Reason.NO_TARGET, Reason.NO_SUPPORT, Reason.ATTACHED}
    assert set(Reason) - set(WORDS) == {Reason.NONE, Reason.LOW_SCORE, *of_plans}
