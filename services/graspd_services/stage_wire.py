"""What the stages exchange, as messages. Nothing is rounded, so remote stages give the local ones' answers.

The kernels do not check their indices, so everything that they will read is checked here.
"""

from collections.abc import Sequence

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.rpc.wire import values
from graspd.rpc.wire.options import decode_options, encode_options
from graspd.rpc.wire.reasons import decode_reasons, encode_reasons
from graspd.v1 import grasp_pb2, shape_pb2, types_pb2
from graspd.values.frame import MAX_VIEWS
from graspd.values.labels import MAX_OBJECTS, checked_labels
from graspd.values.options import MAX_AVOIDED, PlanOptions
from graspd_models.scene.scan import MAX_RANGE, WORKING_PIXELS, Labelled, Scan
from graspd_models.scene.scene import Scene
from graspd_models.stages import Found, Search

MAX_SCENE_PIXELS = 4 * WORKING_PIXELS
MAX_CLOUD_POINTS = 4096
MAX_COORDINATE = 50.0  # Metres from the table frame's origin.


def encode_scene(scan: Scan, with_color: bool = False) -> types_pb2.Scene:
    height, width = scan.depth.shape
    depth = types_pb2.DepthImage(
        width=width,
        height=height,
        encoding=types_pb2.DEPTH_ENCODING_FLOAT32,
        metres_per_unit=1,
        data=scan.depth.astype("<f4", copy=False).tobytes(),
    )
    return types_pb2.Scene(
        depth=depth,
        intrinsics=values.encode_intrinsics(scan.intrinsics),
        color=values.encode_image(scan.color, "u1") if with_color and scan.color is not None else None,
        camera_from_table=values.encode_pose(scan.camera_from_table),
    )


def decode_scene(message: types_pb2.Scene) -> Scan:
    height, width = message.depth.height, message.depth.width
    if min(height, width) < 16 or height * width > MAX_SCENE_PIXELS:
        raise InvalidInput(f"scene.depth: expected 16 pixels a side to {MAX_SCENE_PIXELS} in all, got {width}×{height}")
    depth = values.decode_depth(message.depth)
    if not depth.max() <= 2 * MAX_RANGE or np.count_nonzero(depth < 1e-5) > np.count_nonzero(depth == 0):
        raise InvalidInput(f"scene.depth: expected 0 to {2 * MAX_RANGE} m")
    intrinsics = values.decode_intrinsics(message.intrinsics)
    for focal, centre, size in ((intrinsics.fx, intrinsics.cx, width), (intrinsics.fy, intrinsics.cy, height)):
        if not (0.1 * size <= focal <= 100 * size and -1 <= centre <= size + 1):
            raise InvalidInput(f"scene.intrinsics: they fit no camera of {width}×{height}")
    color = values.decode_image(message.color, "scene.color", "u1", (3,)).copy() if message.HasField("color") else None
    if color is not None and color.shape[:2] != depth.shape:
        raise InvalidInput(f"scene.color: its size is not the depth's {width}×{height}")
    pose = values.decode_pose(message.camera_from_table, "scene.camera_from_table")
    if np.abs(pose).max() > MAX_COORDINATE:
        raise InvalidInput(f"scene.camera_from_table: the table is over {MAX_COORDINATE:g} m away")
    return Scan(depth, color, intrinsics, pose)


def decode_labels(message: types_pb2.Image, size: tuple[int, ...], most: int = MAX_OBJECTS + 1) -> Array:
    """A target mask can add one object to those detected."""
    return checked_labels(values.decode_labels(message), size, most)


def decode_shapes(messages: Sequence[types_pb2.ObjectCloud]) -> dict[int, Array]:
    if len(messages) > MAX_OBJECTS + 1:
        raise InvalidInput(f"clouds: expected at most {MAX_OBJECTS + 1}, got {len(messages)}")
    shapes = values.decode_clouds(messages)
    sizes = {len(cloud) for cloud in shapes.values()}
    if len(sizes) > 1 or not all(16 <= size <= MAX_CLOUD_POINTS for size in sizes):
        raise InvalidInput(f"clouds.points: expected the same number, 16 to {MAX_CLOUD_POINTS}, in each cloud")
    if not all(0 < label < 2**31 and (np.abs(cloud) < MAX_COORDINATE).all() for label, cloud in shapes.items()):
        raise InvalidInput(f"clouds: expected positive ids, and finite points within {MAX_COORDINATE:g} m")
    return shapes


def encode_search(scene: Scene, search: Search) -> grasp_pb2.SearchRequest:
    first, *others = (
        grasp_pb2.LabelledScene(scene=encode_scene(scan), labels=values.encode_labels(labels))
        for scan, labels in scene.views
    )
    return grasp_pb2.SearchRequest(
        scene=first.scene,
        labels=first.labels,
        other_views=others,
        clouds=values.encode_clouds(scene.shapes),
        gripper=values.encode_gripper(search.options.gripper),
        targets=search.targets,
        result_from_table=values.encode_pose(scene.result_from_table),
        avoid=map(values.encode_pose, search.avoid),
        favourite=None if search.favourite is None else values.encode_pose(search.favourite),
        **encode_options(search.options, grasp_pb2.SearchRequest),
    )


def decode_labelled(message: grasp_pb2.SearchRequest | grasp_pb2.LabelledScene | shape_pb2.CompleteRequest) -> Labelled:
    scan = decode_scene(message.scene)
    return Labelled(scan, decode_labels(message.labels, scan.depth.shape))


def decode_search(request: grasp_pb2.SearchRequest) -> tuple[Scene, Search]:
    if max(len(request.avoid), len(request.targets)) > MAX_AVOIDED:
        raise InvalidInput(f"avoid, targets: expected at most {MAX_AVOIDED} of each")
    if len(request.other_views) >= MAX_VIEWS:
        raise InvalidInput(f"other_views: expected at most {MAX_VIEWS - 1}")
    views = [decode_labelled(request), *map(decode_labelled, request.other_views)]
    shapes = decode_shapes(request.clouds)
    search = Search(
        options=PlanOptions(gripper=values.decode_gripper(request.gripper), **decode_options(request)),
        targets=list(request.targets),
        avoid=[values.decode_pose(pose, "avoid") for pose in request.avoid],
        favourite=values.decode_pose(request.favourite, "favourite") if request.HasField("favourite") else None,
    )
    return Scene(views, shapes, values.decode_pose(request.result_from_table, "result_from_table")), search


def encode_found(found: Found) -> grasp_pb2.SearchResponse:
    grasps = map(values.encode_grasp, found.grasps)
    return grasp_pb2.SearchResponse(grasps=grasps, partial=found.partial, **encode_reasons(found))


def decode_found(response: grasp_pb2.SearchResponse) -> Found:
    return Found(list(map(values.decode_grasp, response.grasps)), partial=response.partial, **decode_reasons(response))
