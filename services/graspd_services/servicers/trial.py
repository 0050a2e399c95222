"""An easy scene, with a known answer."""

from dataclasses import replace

import numpy as np

from graspd.values.frame import Frame, Intrinsics
from graspd.values.kinds import Kind
from graspd.values.memory import Memory
from graspd_models.arm.warming import compile_masking
from graspd_models.scene.bowing import check_not_bowed
from graspd_models.scene.boxes import box_around
from graspd_models.scene.reduction import expand_labels, reduce_frame, reduce_labels
from graspd_models.scene.scan import Detected, Labelled
from graspd_models.scene.scene import Scene
from graspd_models.scene.survey import survey
from graspd_models.scene.tracking import track
from graspd_models.scene.walls import squarest_turn


def block_on_a_table() -> Labelled:
    """Made through each of the gateway's own kernels, which warms those."""
    labels = np.zeros((240, 320), np.int32)
    labels[110:130, 145:175] = 1
    frame = Frame(0.6 - 0.05 * labels, Intrinsics(280, 280, 160, 120))
    scan, labels = reduce_frame(frame), reduce_labels(labels, frame)
    check_not_bowed(scan)
    expand_labels(labels, scan, frame)
    kinds = np.where(labels > 0, np.uint8(Kind.LOOSE), np.uint8(Kind.SUPPORT))
    read = replace(scan, kinds=kinds, unsensed=np.zeros(labels.shape, bool))
    view = survey(scan.depth, Detected(read, labels, scan.camera_from_table[:3, 2]), None).graspable
    squarest_turn(view.scan.points[0].astype(float))
    track(Scene([view], {}), Memory())
    box_around(np.eye(3, 128, dtype=np.float32), np.zeros(128, np.float32))
    compile_masking(view)
    return view
