"""Real sensor frames and the published objects. GRASPD_DATA names the folder that holds frames/ and objects/."""

import json

import numpy as np
from PIL import Image

from graspd.files import read_frame
from graspd.grippers import FRANKA_HAND
from graspd_sim.measures import judge_grasp
from staging import graspd


def read(folder):
    return read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")


def test_every_real_frame_gives_grasps_or_a_reason(client, outside_data):
    plans = [client.plan(read(folder)) for folder in outside_data.glob("frames/*/*/")]
    assert plans
    assert all(bool(plan.grasps) != bool(plan.reason) for plan in plans)


def test_the_best_grasp_is_sound_on_real_tabletops(client, outside_data):
    sound = []
    for folder in outside_data.glob("frames/*osd*/*/"):
        frame, labels = read(folder), np.asarray(Image.open(folder / "label.png"))
        grasps = client.plan(frame).grasps
        sound.append(bool(grasps) and not judge_grasp(grasps[0], FRANKA_HAND, frame, labels))
    assert np.mean(sound) >= 0.9


def test_a_real_empty_tote_has_no_grasp(client, outside_data):
    assert client.plan(read(outside_data / "frames/arc_tote/background-0")).grasps == []


def test_the_published_objects_and_hand_run(server, outside_data):
    options = ["--objects", outside_data / "objects", "--split", "train", "--server", server.address]
    assert json.loads(graspd("benchmark", "packed", "--rounds", 10, "--json", *options).stdout)["gsr"]["percent"] > 88
