"""What the stages exchange, as messages. Nothing is rounded, so remote stages give the local ones' answers.

The kernels do not check their indices, so everything that they will read is checked here.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_boxes, as_numbers
from graspd.rpc.wire import values
from graspd.rpc.wire.grasps import decode_failure, decode_grasp, encode_failure, encode_grasp
from graspd.rpc.wire.grippers import decode_effectors, encode_effector
from graspd.rpc.wire.options import decode_options, encode_options
from graspd.rpc.wire.reasons import decode_reasons, encode_reasons
from graspd.v1 import detection_pb2, grasp_pb2, shape_pb2, types_pb2
from graspd.values.containers import MAX_CONTAINERS, MAX_DIVIDERS, Container
from graspd.values.cups import Cup
from graspd.values.frame import MAX_VIEWS
from graspd.values.kinds import Kind
from graspd.values.labels import MAX_OBJECTS, checked_labels
from graspd.values.options import MAX_AVOIDED, PlanOptions
from graspd_models.scene.scan import MAX_RANGE, WORKING_PIXELS, Detected, Labelled, Scan
from graspd_models.scene.scene import MAX_DOUBT, Enclosure, Floor, Scene, Shapes
from graspd_models.stages import Found, Search

MAX_SCENE_PIXELS = 4 * WORKING_PIXELS
MAX_CLOUD_POINTS = 4096
MAX_LISTED = 2 * MAX_OBJECTS
UNSENSED = np.uint8(128)  # Added to a kind.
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
        kinds=values.encode_image(scan.kinds + UNSENSED * scan.unsensed, "u1") if scan.kinds.size else None,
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
        if not (0.1 * size <= focal <= 1000 * size and abs(centre) <= 1000 * size):
            raise InvalidInput(f"scene.intrinsics: they fit no camera of {width}×{height}")
    color = values.decode_image(message.color, "scene.color", "u1", (3,)).copy() if message.HasField("color") else None
    if color is not None and color.shape[:2] != depth.shape:
        raise InvalidInput(f"scene.color: its size is not the depth's {width}×{height}")
    return Scan(depth, color, intrinsics, _decode_nearby(message.camera_from_table, "scene.camera_from_table"))


def _decode_read_scene(message: types_pb2.Scene) -> Scan:
    """One that the detector has read."""
    scan = decode_scene(message)
    if (message.kinds.height, message.kinds.width) != scan.depth.shape:
        raise InvalidInput("scene.kinds: expected one for each pixel; send the scene that Detect returned")
    flags, kinds = np.divmod(values.decode_image(message.kinds, "scene.kinds", "u1", ()), UNSENSED)
    if kinds.max() > max(Kind):
        raise InvalidInput(f"scene.kinds: expected 0 to {max(Kind):d}, or those plus {UNSENSED}")
    return replace(scan, kinds=kinds, unsensed=flags.astype(bool))


def encode_detected(detected: Detected) -> detection_pb2.DetectResponse:
    scan, labels, up = detected
    return detection_pb2.DetectResponse(labels=values.encode_labels(labels), scene=encode_scene(scan), up=up)


def decode_detected(response: detection_pb2.DetectResponse, asked: Scan) -> Detected:
    read = _decode_read_scene(response.scene)
    scan = replace(asked, depth=read.depth, kinds=read.kinds, unsensed=read.unsensed)
    return Detected(scan, decode_labels(response.labels, asked.depth.shape), as_numbers(response.up, "up", (3,)))


def decode_labels(message: types_pb2.Image, size: tuple[int, ...], most: int = MAX_OBJECTS + 1) -> Array:
    """A target mask can add one object to those detected."""
    return checked_labels(values.decode_labels(message), size, most)


def decode_shapes(messages: Sequence[types_pb2.ObjectCloud]) -> Shapes:
    if len(messages) > MAX_OBJECTS + 1:
        raise InvalidInput(f"clouds: expected at most {MAX_OBJECTS + 1}, got {len(messages)}")
    shapes = values.decode_clouds(messages)
    sizes = {len(cloud) for cloud in shapes.values()}
    if len(sizes) > 1 or not all(16 <= size <= MAX_CLOUD_POINTS for size in sizes):
        raise InvalidInput(f"clouds.points: expected the same number, 16 to {MAX_CLOUD_POINTS}, in each cloud")
    if not all(0 < label < 2**31 and (np.abs(cloud) < MAX_COORDINATE).all() for label, cloud in shapes.items()):
        raise InvalidInput(f"clouds: expected positive ids, and finite points within {MAX_COORDINATE:g} m")
    doubts = values.decode_doubts(messages)
    if not all(len(each) in sizes and ((each >= 0) & (each <= MAX_DOUBT)).all() for each in doubts.values()):
        raise InvalidInput(f"clouds.doubts: expected 0 to {MAX_DOUBT:g} m for each point")
    return Shapes(shapes, doubts)


def encode_search(scene: Scene, search: Search) -> grasp_pb2.SearchRequest:
    with_color = any(isinstance(each, Cup) for each in search.options.gripper)
    first, *others = (
        grasp_pb2.LabelledScene(scene=encode_scene(scan, with_color), labels=values.encode_labels(labels))
        for scan, labels in scene.views
    )
    return grasp_pb2.SearchRequest(
        scene=first.scene,
        labels=first.labels,
        other_views=others,
        clouds=values.encode_clouds(scene.shapes, scene.doubts),
        tools=map(encode_effector, search.options.gripper),
        targets=search.targets,
        result_from_table=values.encode_pose(scene.result_from_table),
        failures=map(encode_failure, search.avoid),
        favourite_gripper=search.favourite_gripper,
        favourite=None if search.favourite is None else values.encode_pose(search.favourite),
        floors=[
            grasp_pb2.Floor(table_from_floor=values.encode_pose(pose), object_ids=ids) for pose, ids in scene.floors
        ],
        enclosures=map(_encode_enclosure, scene.enclosures),
        **encode_options(search.options, grasp_pb2.SearchRequest),
    )


def _encode_enclosure(enclosure: Enclosure) -> grasp_pb2.Enclosure:
    pose, size, walls = enclosure
    boxes = [types_pb2.Box(low=low, high=high) for low, high in walls]
    return grasp_pb2.Enclosure(table_from_box=values.encode_pose(pose), size=size, walls=boxes)


def _decode_enclosure(message: grasp_pb2.Enclosure) -> Enclosure:
    box = Container(_decode_nearby(message.table_from_box, "enclosures.table_from_box"), np.array(message.size))
    walls = as_boxes([(each.low, each.high) for each in message.walls], "enclosures.walls", 4 + MAX_DIVIDERS)
    return Enclosure(box.pose, box.size, np.array(walls))


def _decode_nearby(message: types_pb2.Pose, field: str) -> Array:
    pose = values.decode_pose(message, field)
    if np.abs(pose).max() > MAX_COORDINATE:
        raise InvalidInput(f"{field}: it is over {MAX_COORDINATE:g} m away")
    return pose


def _decode_view(message: grasp_pb2.SearchRequest | grasp_pb2.LabelledScene) -> Labelled:
    scan = _decode_read_scene(message.scene)
    return Labelled(scan, decode_labels(message.labels, scan.depth.shape))


def decode_labelled(message: shape_pb2.CompleteRequest) -> Labelled:
    scan = decode_scene(message.scene)
    return Labelled(scan, decode_labels(message.labels, scan.depth.shape))


def decode_search(request: grasp_pb2.SearchRequest) -> tuple[Scene, Search]:
    if max(len(request.failures), len(request.targets)) > MAX_AVOIDED:
        raise InvalidInput(f"failures, targets: expected at most {MAX_AVOIDED} of each")
    if len(request.other_views) > MAX_VIEWS:  # The first frame may be looked at twice.
        raise InvalidInput(f"other_views: expected at most {MAX_VIEWS}")
    if (
        len(request.enclosures) > MAX_CONTAINERS
        or sum(len(each.object_ids) or 1 for each in request.floors) > MAX_LISTED
    ):
        raise InvalidInput(f"enclosures, floors: expected at most {MAX_CONTAINERS}, and {MAX_LISTED} objects on floors")
    views = [_decode_view(request), *map(_decode_view, request.other_views)]
    floors = [Floor(_decode_nearby(each.table_from_floor, "floors"), list(each.object_ids)) for each in request.floors]
    shapes, doubts = decode_shapes(request.clouds)
    options = PlanOptions(gripper=decode_effectors(request.tools), **decode_options(request))
    search = Search(
        options=options,
        targets=list(request.targets),
        avoid=[decode_failure(each, options.gripper) for each in request.failures],
        favourite_gripper=request.favourite_gripper,
        favourite=values.decode_pose(request.favourite, "favourite") if request.HasField("favourite") else None,
    )
    pose = values.decode_pose(request.result_from_table, "result_from_table")
    return Scene(views, shapes, pose, floors, list(map(_decode_enclosure, request.enclosures)), doubts), search


def encode_found(found: Found) -> grasp_pb2.SearchResponse:
    grasps = map(encode_grasp, found.grasps)
    return grasp_pb2.SearchResponse(grasps=grasps, partial=found.partial, **encode_reasons(found))


def decode_found(response: grasp_pb2.SearchResponse, asked: Search) -> Found:
    grasps = [decode_grasp(each, asked.options.gripper) for each in response.grasps]
    return Found(grasps, partial=response.partial, **decode_reasons(response))
