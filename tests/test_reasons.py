"""Why there is no grasp: as a code, through one server or services apart, and in the metrics."""

import json
from dataclasses import fields, replace

import numpy as np
import pytest

from graspd import Client, Reason
from graspd.rpc.saved_calls import SavedCall, saved_plan
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2, types_pb2
from graspd.values.options import PlanArguments, PlanOptions
from staging import graspd, metric, save_frame

FAR_AWAY = ((1, 1, 1), (2, 2, 2))


def test_the_codes_are_the_protos():
    named = {f"REASON_{reason.name}".replace("NONE", "UNSPECIFIED"): reason.value for reason in Reason}
    assert named == dict(types_pb2.Reason.items())


def test_type_checkers_know_every_option():
    assert list(PlanArguments.__annotations__) == [option.name for option in fields(PlanOptions)]


@pytest.mark.parametrize(
    ("options", "code", "label"),
    [
        ({"labels": np.zeros((480, 640), int)}, Reason.NO_OBJECTS, "no_objects"),
        ({"target": 99}, Reason.NO_TARGET, "no_target"),
        ({"min_score": 0.999}, Reason.LOW_SCORE, "low_score"),
        ({"workspace": FAR_AWAY}, Reason.OUTSIDE_WORKSPACE, "constraints"),
        ({"reach": ((2, 2, 2), 0.1)}, Reason.OUT_OF_REACH, "constraints"),
        ({"obstacles": [((-1, -1, 0.11), (1, 1, 0.3))]}, Reason.HITS_BOX, "constraints"),
        ({"approach": ((0, 0, 1), 0.1)}, Reason.FROM_BELOW, "no_room"),
    ],
)
def test_an_empty_plan_has_one_code_everywhere(pipeline, split, frame, options, code, label):
    gateway, local = split["gateway"], pipeline.plan(frame, **options)
    status = {Reason.NO_OBJECTS: "unsure", Reason.NO_TARGET: "no_target"}.get(code, "blocked")
    before = metric(gateway, "graspd_empty_plans_total", reason=label)
    with_status = metric(gateway, "graspd_plan_statuses_total", status=status)
    with Client(gateway.address) as client:
        remote = client.plan(frame, **options)
    assert (local.grasps, local.reason_code) == ([], code)
    assert (remote.reason_code, remote.rejections, remote.reason) == (code, local.rejections, local.reason)
    assert metric(gateway, "graspd_empty_plans_total", reason=label) == before + 1
    assert local.status == remote.status == status
    assert metric(gateway, "graspd_plan_statuses_total", status=status) == with_status + 1


def test_rejections_account_for_every_pose(client, frame):
    plan = client.plan(frame, min_score=0.999)
    assert plan.reason.startswith(f"of {sum(plan.rejections.values())} poses tried")
    assert f"{plan.rejections[Reason.LOW_SCORE]} scored under" in plan.reason


def test_a_plan_with_grasps_has_no_code(client, frame):
    plan = client.plan(frame)
    assert plan.grasps
    assert (plan.reason, plan.reason_code, plan.rejections) == ("", Reason.NONE, {})
    assert plan.status == "grasps"


def test_a_newer_servers_code_does_not_break_the_client():
    rejections = [types_pb2.Rejection(reason=200, poses=3), types_pb2.Rejection(reason=Reason.TOO_WIDE.value, poses=1)]
    response = gateway_pb2.PlanResponse(
        frame="RESULT_FRAME_WORLD", reason="new", reason_code=200, rejections=rejections
    )
    plan = plans.decode_plan(response, PlanOptions().gripper)
    assert (plan.reason, plan.rejections) == ("new", {Reason.TOO_WIDE: 1})


def test_the_command_prints_the_codes_by_name(server, frame, tmp_path):
    depth, camera, _ = save_frame(frame, tmp_path)
    done = graspd(
        "plan", depth, "--camera", camera, "--server", server.address, "--json", "--workspace", *np.ravel(FAR_AWAY)
    )
    printed = json.loads(done.stdout)
    assert printed["reason_code"] == max(printed["rejections"], key=printed["rejections"].get) == "OUTSIDE_WORKSPACE"


@pytest.mark.parametrize(("partial", "reason", "status"), [(False, None, 0), (False, "other", 3), (True, "other", 0)])
def test_a_call_saved_without_codes_replays_by_its_words(server, client, frame, tmp_path, partial, reason, status):
    options = {"workspace": FAR_AWAY}
    saved = saved_plan(frame, options, client.plan(frame, **options))
    response = gateway_pb2.PlanResponse.FromString(saved.response)
    for name in ("reason_code", "rejections", "status", "containers"):
        response.ClearField(name)
    response.partial, response.reason = partial, reason or response.reason
    SavedCall(saved.method, saved.request, response.SerializeToString()).write(tmp_path / "call.zip")
    assert graspd("replay", tmp_path / "call.zip", "--server", server.address).returncode == status


@pytest.mark.parametrize(("shift", "status"), [(1e-6, 0), (1e-4, 3)])
def test_a_replay_forgives_rounding_and_no_more(server, client, frame, tmp_path, shift, status):
    plan = client.plan(frame)
    plan.grasps[0] = replace(plan.grasps[0], score=plan.grasps[0].score + shift)
    saved_plan(frame, {}, plan).write(tmp_path / "call.zip")
    assert graspd("replay", tmp_path / "call.zip", "--server", server.address).returncode == status
