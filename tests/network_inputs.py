"""What serving gives each shipped network for one fixed input. Run this file to store it in golden/.

The input is made by arithmetic alone, so that no renderer and no random stream can change it.
"""

from functools import cache, partial
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from graspd import Frame, Gripper, Intrinsics
from graspd.geometry import make_pose
from graspd_models.cloth.embedding.embedder import Embedder
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_models.detection import detector, joining, outputs
from graspd_models.goal.predictor import GoalPredictor
from graspd_models.local import load_pipeline
from graspd_models.runtime.folder import Model

# None of its figures is zero, and it does not change when a shipped gripper is measured again.
GRIPPER = Gripper(
    name="linkage",
    max_opening=0.085,
    finger_width=0.022,
    finger_length=0.059,
    tip_reach=0.019,
    tip_thickness=0.011,
    base_thickness=0.032,
    taper_length=0.05,
    palm_width=0.075,
    palm_span=0.085,
    palm_height=0.09,
    tip_advance=0.014,
    boxes=[((-0.02, -0.064, -0.075), (0.02, 0.064, -0.04))],
)
GOLDEN = Path(__file__).parent / "golden"
SAMPLES, ROWS = 2048, 64  # Values that are kept of each input; or whole rows, where each row is a candidate.
BY_ROWS = ("grasp", "cup", "joiner")

# Each box's size, middle, yaw and colour. They touch, cover and hide one another, so that no input stays idle.
BOXES = [
    ((0.035, 0.05, 0.13), (0.07, -0.03, 0.065), 0.1, (200, 60, 40)),
    ((0.04, 0.19, 0.05), (0.0, -0.02, 0.025), -0.15, (48, 160, 72)),
    ((0.09, 0.03, 0.03), (0.0, 0.045, 0.065), 0.3, (40, 80, 208)),
    ((0.045, 0.04, 0.07), (0.06, 0.12, 0.035), 0.7, (216, 200, 56)),
    ((0.03, 0.045, 0.04), (0.1, 0.06, 0.02), -0.5, (152, 64, 176)),
    ((0.05, 0.035, 0.02), (0.15, 0.065, 0.01), 0.2, (60, 188, 192)),
    ((0.02, 0.06, 0.02), (0.145, 0.065, 0.03), -0.3, (220, 120, 32)),
]
TABLE_COLOR = (132, 120, 100)


def turned(axes, *angles):
    return Rotation.from_euler(axes, angles).as_matrix()


def boxes_on_a_table():
    """A frame in whole millimetres, with noise and a hole, and its true labels."""
    intrinsics, eye = Intrinsics(560, 530, 327, 233), np.array([0.43, 0.05, 0.45])
    rotation = turned("ZXZ", 1.65, -2.37, 0.04)
    rays = intrinsics.back_project(np.ones((480, 640))).astype(float) @ rotation.T
    depth, labels = -eye[2] / rays[..., 2], np.zeros((480, 640), int)
    for label, (size, middle, yaw, _) in enumerate(BOXES, 1):
        axes = turned("zx", yaw, 0)
        faces = (np.outer((-0.5, 0.5), size) - (eye - middle) @ axes)[:, None, None] / (rays @ axes)
        enters, leaves = faces.min(0).max(2), faces.max(0).min(2)
        nearest = (enters < leaves) & (enters < depth)
        depth[nearest], labels[nearest] = enters[nearest], label
    rows, columns = np.indices(depth.shape)
    depth = np.round(depth, 3) + 0.001 * ((rows * 7919 ^ columns * 104_729) % 3 - 1)
    depth[300:330, 270:300] = 0
    # Multiples of four average to whole numbers, however OpenCV rounds.
    color = np.array([TABLE_COLOR, *(box[3] for box in BOXES)])[labels] + 4 * (columns // 80)[..., None]
    return Frame(depth, intrinsics, color.astype(np.uint8), make_pose(rotation, eye)), labels


def towel(lift):
    """A wrinkled sheet with one end folded back, and held `lift` above the rest."""
    along, across = (np.arange(3000)[:, None] * (0.7548776662, 0.5698402910) % 1 * (0.5, 0.3)).T
    past_crease = np.maximum(along - 0.35 - 0.1 * across, 0)
    height = 0.008 + 0.005 * np.sin(40 * along + 15 * across) + lift * past_crease / 0.15
    points = np.column_stack([along - 1.8 * past_crease, across, height])
    return (points @ turned("zx", 0.6, 0).T + (0.2, -0.1, 0)).astype(np.float32)


def extruded(anchors, camera, **_):
    """In the shape network's place: each measured point, and three more behind it."""
    steps = np.array([0.03, 0.2, 0.4, 0.6], np.float32)[:, None] * camera[:, None, None, 4:7]
    return [(anchors[:, :, None] + steps).reshape(len(anchors), -1, 3)]


def trusting(image):
    """In the detector's place: every reading is right, and all is a support but for the caller's labels."""
    pixels = np.full((1, outputs.CHANNELS, image.shape[2] // 2, image.shape[3] // 2), -5, np.float32)
    pixels[:, outputs.KINDS] = 5
    blocks = np.ones((1, 6, image.shape[2] // 4, image.shape[3] // 4), np.float32)
    return [
        pixels,
        blocks,
        *(np.zeros(size, np.float32) for size in ((joining.FEATURES, joining.HIDDEN), joining.HIDDEN + 1)),
    ]


def given_to(name, serve, **stand_ins):
    """The inputs of each call that `serve` makes to a network."""
    calls, run = [], Model.__call__

    def recording(model, **inputs):
        if model.manifest.model == name:
            calls.append({key: values.copy() for key, values in inputs.items()})
        return stand_ins.get(model.manifest.model, partial(run, model))(**inputs)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Model, "__call__", recording)
        serve()
    return calls


def given_to_the_joiner(serve):
    """It runs inside a kernel, so this describes the pairs of pieces that the kernel is about to judge."""
    pairs = []

    def recording(pieces, depth, *weights):
        for a, b in zip(*np.tril_indices(len(pieces.group), -1), strict=True):
            if b and joining.describe_pair(pieces, depth, a, b, row := np.empty(joining.FEATURES, np.float32)):
                pairs.append(row)
        joining.join_pieces(pieces, depth, *weights)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(detector, "join_pieces", recording)
        serve()
    return {"pairs": np.array(pairs)}


def joined(calls):
    return {key: np.concatenate([call[key] for call in calls]) for key in calls[0]}


@cache
def served():
    """For each network, its inputs by name."""
    pipeline, (frame, labels) = load_pipeline(), boxes_on_a_table()
    hand = make_pose(turned("ZXY", 0.4, 3.0, 0.1), (0.45, -0.12, 0.3))
    embedder, estimator, predictor = Embedder(), FlowEstimator(), GoalPredictor()
    calls = {
        "detection": lambda: pipeline.plan(frame),
        "embedding": lambda: [embedder.embed(towel(0.05), garment) for garment in ("towel", "tshirt")],
        "flow": lambda: estimator.flow(towel(0.05), towel(0.08)),
        "goal": lambda: predictor.goal(frame.color, frame.color[::-1].copy(), hand, "place yellow on red blue"),
    }
    inputs = {name: joined(given_to(name, serve)) for name, serve in calls.items()}
    # With true labels and no repair, a pixel that the detector is unsure of cannot change which points are sampled.
    inputs["shape"] = joined(given_to("shape", lambda: pipeline.plan(frame, labels=labels), detection=trusting))
    # Only the first batch, as later ones follow the critic's own scores. The shape network's last bits vary with the
    # processor, and would move a third of the rows.
    planning = partial(pipeline.plan, frame, labels=labels, gripper=GRIPPER)
    inputs["grasp"] = given_to("grasp", planning, shape=extruded, detection=trusting)[0]
    inputs["cup"] = given_to("cup", partial(planning, gripper="cup_20"), shape=extruded, detection=trusting)[0]
    inputs["joiner"] = given_to_the_joiner(calls["detection"])
    return inputs


def sample(values):
    """Golden-ratio steps fall evenly on every channel, row and column."""
    if values.size <= SAMPLES:
        return values.ravel()
    return values.ravel()[(np.arange(SAMPLES) * 0.6180339887 % 1 * values.size).astype(int)]


def layout(name, inputs):
    """The name, type and shape of each input. How many candidates there are may vary."""
    return [f"{key} {values.dtype} {values.shape[name in BY_ROWS :]}" for key, values in sorted(inputs.items())]


if __name__ == "__main__":
    GOLDEN.mkdir(exist_ok=True)
    for name, inputs in served().items():
        kept = {key: values[:ROWS] if name in BY_ROWS else sample(values) for key, values in inputs.items()}
        halves = {key: values.astype(np.float16) for key, values in kept.items()}
        np.savez_compressed(GOLDEN / f"{name}.npz", layout=layout(name, inputs), **halves)
