import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graspd import GRIPPERS, Frame, GraspdError, Intrinsics
from graspd.rpc.wire import plans
from graspd.v1 import gateway_pb2
from graspd.values.options import PlanOptions

DEPTH, CAMERA = np.full((48, 64), 0.6), Intrinsics(54, 54, 32, 24)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"depth": DEPTH * 0}, "depth: no pixel"),
        ({"depth": DEPTH * np.nan}, "depth: no pixel"),
        ({"depth": DEPTH * 1000}, "depth: .* not millimetres"),
        ({"depth": DEPTH / 1000}, "depth: .* in metres"),
        ({"depth": (DEPTH * 1000).astype(np.uint16)}, "depth: expected floats"),
        ({"depth": DEPTH[..., None]}, "depth: expected an H×W"),
        ({"depth": DEPTH[:4]}, "depth: .* outside the limits"),
        ({"color": np.zeros((24, 32, 3), np.uint8)}, "color: expected shape"),
        ({"color": np.zeros((48, 64, 3))}, "color: expected uint8"),
        ({"intrinsics": Intrinsics(540, 540, 320, 240)}, "intrinsics: cx .* another resolution"),
        ({"intrinsics": Intrinsics(0.004, 0.004, 32, 24)}, "intrinsics.fx: .* in pixels"),
        ({"world_from_camera": np.diag([2, 2, 2, 1])}, "world_from_camera: not rigid"),
        ({"world_from_camera": np.diag([1, 1, -1, 1])}, "world_from_camera: .* mirror"),
        ({"world_from_camera": np.eye(4) + np.eye(4, k=-3)}, "world_from_camera: .* transposed"),
        ({"world_from_camera": np.eye(4) + 600 * np.eye(4, k=3)}, "world_from_camera: .* give metres"),
        ({"world_from_camera": np.eye(3)}, "world_from_camera: expected shape"),
        ({"timestamp": float("nan")}, "timestamp"),
    ],
)
def test_a_bad_frame_is_refused_by_field(changes, message):
    with pytest.raises(GraspdError, match=message):
        Frame(**{"depth": DEPTH, "intrinsics": CAMERA, **changes})


@pytest.mark.parametrize("focal", [0, -540, float("inf"), None, "wide"])
def test_a_focal_length_is_a_positive_number(focal):
    with pytest.raises(GraspdError, match=r"intrinsics\.fy"):
        Intrinsics(540, focal, 320, 240)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gripper": "robotiq85"}, 'no gripper "robotiq85"; known: franka_hand'),
        ({"workspace": ((1, 0, 0), (0, 1, 1))}, "workspace"),
        ({"min_score": 50}, "min_score"),
        ({"approach": ((0, 0, -1), 30)}, "approach.*degrees"),
        ({"approach": ((0, 0, 0), 0.3)}, "approach"),
        ({"approach": (0, 0, -1)}, "approach"),
        ({"obstacles": ((0, 0, 0), (1, 1, 1))}, r"obstacles\[0\]"),
        ({"obstacles": [((0, 0, 0), (1, 1, 1))] * 257}, "obstacles"),
        ({"reach": ((0, 0, 0), 855)}, "reach.*metres"),
        ({"mode": "top-down"}, "known: free, top_down"),
        ({"seed": -1}, "seed"),
        ({"target": (1.5, 2)}, "target"),
        ({"avoid": [np.eye(4)]}, "avoid"),
        ({"avoid": np.eye(4)}, "avoid"),
        ({"target": (1, (2, 3))}, "target"),
    ],
)
def test_a_bad_option_is_refused_by_name(options, message):
    with pytest.raises(GraspdError, match=message):
        PlanOptions(**options)


def test_a_gripper_in_millimetres_is_refused():
    with pytest.raises(GraspdError, match=r"gripper\.max_opening"):
        replace(GRIPPERS["franka_hand"], max_opening=80)


def test_a_frame_may_be_mostly_distant_background():
    depth = np.full((48, 64), 9.0)
    depth[:4, :4] = 0.7
    assert Frame(depth, CAMERA).depth.max() == 9


def test_a_frame_keeps_its_own_copy():
    depth = DEPTH.astype(np.float32)
    frame = Frame(depth, CAMERA)
    depth[:] = 1
    assert frame.depth.max() == np.float32(0.6)


@given(st.integers(0, 2**32))
def test_the_same_depths_give_the_same_frame_however_stored_or_sent(seed):
    millimetres = np.random.default_rng(seed).integers(0, 6553, DEPTH.shape)
    frame = Frame(millimetres / 1000, CAMERA)
    request = gateway_pb2.PlanRequest()
    plans.write_request(request, [frame], PlanOptions())
    assert np.array_equal(plans.decode_request(request)[0][0].depth, frame.depth)
    assert np.array_equal(Frame(millimetres.astype(np.float32) * np.float32(0.001), CAMERA).depth, frame.depth)


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("graspd", "numba cv2 PIL onnxruntime pydantic typer scipy torch pybullet"),
        ("graspd_services.assembly", "torch pybullet open3d graspd_sim"),
    ],
)
def test_imports_stay_light(module, heavy):
    script = f"import sys, {module}; print(*set(sys.argv[1:]) & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script, *heavy.split()], text=True).split() == []
