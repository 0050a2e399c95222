"""Distance along each ray is not depth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import InvalidInput
from graspd.files import read_frame
from graspd.geometry import make_pose
from graspd_models.scene.bowing import check_not_bowed
from graspd_models.scene.reduction import reduce_frame
from graspd_tools.camera_checks import check_frame
from staging import photograph, set_table


def times_rays(frame, power):
    rays = np.linalg.norm(frame.intrinsics.back_project(np.ones_like(frame.depth)), axis=2)
    return replace(frame, depth=frame.depth * rays**power)


@pytest.mark.parametrize("tilt", [1, 30, 55])
@pytest.mark.parametrize(("power", "fix"), [(1, "convert it with --ray-depth"), (-1, "leave out --ray-depth")])
def test_a_bowed_table_is_refused_with_the_option_that_settles_it(client, world, tilt, power, fix):
    set_table(world)
    frame, _ = photograph(world, tilt=tilt)
    assert client.plan(frame).grasps
    with pytest.raises(InvalidInput, match=f"^depth: .*{fix}"):
        client.plan(times_rays(frame, power))
    assert any(finding.wrong and fix in finding.text for finding in check_frame(times_rays(frame, power)))


def test_a_sloping_support_is_valid(pipeline, frame):
    slope = make_pose(Rotation.from_euler("x", 25, degrees=True).as_matrix(), (0, 0, 0))
    assert pipeline.plan(replace(frame, world_from_camera=slope @ frame.world_from_camera)).grasps


def test_no_real_frame_is_taken_for_bowed_and_most_are_caught_once_they_are(outside_data):
    paths = sorted([*outside_data.glob("frames/*/*/depth.png"), *outside_data.glob("twins/*/*/depth.png")])
    caught = 0
    for path in paths:
        frame = read_frame(path, path.with_name("camera.json"))
        check_not_bowed(reduce_frame(frame))
        try:
            check_not_bowed(reduce_frame(times_rays(frame, 1)))
        except InvalidInput:
            caught += 1
    assert caught > 0.8 * len(paths)
