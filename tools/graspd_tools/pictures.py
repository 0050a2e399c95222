"""Pictures of what the pipeline saw and chose."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from graspd.errors import InvalidInput
from graspd.geometry import Array, invert, look_at, transform
from graspd.values.containers import Container
from graspd.values.frame import Frame, Intrinsics
from graspd.values.plan import Grasp, Plan
from graspd.writing import writing
from graspd_models.scene.reduction import reduce_frame
from graspd_tools.outlines import container_edges
from graspd_tools.tool_drawing import drawing_of

HEIGHT = 480
SHOWN_GRASPS = 4
_PALETTE = np.array(
    [
        (31, 119, 180),
        (255, 127, 14),
        (214, 39, 40),
        (148, 103, 189),
        (23, 190, 207),
        (227, 119, 194),
        (188, 189, 34),
        (140, 86, 75),
    ]
)
BEST, OTHER = (0, 230, 60), (255, 225, 90)
CONTAINER = (0, 110, 255)
NEAREST = 0.02  # Metres ahead of the camera, where a line that passes behind it is cut.


def colors_of(labels: Array | int) -> Array:
    colors: Array = _PALETTE[(labels - 1) % len(_PALETTE)]
    return colors


def draw_plan(frame: Frame, plan: Plan) -> Array:
    """RGB, of a plan with `details`: masks, containers and grasps on the image, and the shapes from another side."""
    measured_from_result, grasps = _measured_from_result(frame, plan), plan.grasps[:SHOWN_GRASPS]
    seen = draw_on_image(frame, plan)
    seen = cv2.resize(
        seen, (max(round(seen.shape[1] * HEIGHT / seen.shape[0]), 1), HEIGHT), interpolation=cv2.INTER_AREA
    )
    caption(seen, f"{len(plan.grasps)} grasps, the best (green) {grasps[0].score:.2f}" if grasps else "no grasp")
    shapes = {label: transform(measured_from_result, cloud) for label, cloud in plan.shapes.items()}
    side, side_from_camera, intrinsics = _draw_shapes(frame, shapes)
    _draw_containers(side, plan.containers, side_from_camera @ measured_from_result, intrinsics)
    _draw_grasps(side, grasps, side_from_camera @ measured_from_result, intrinsics)
    caption(side, "predicted shapes, from the side")
    return np.hstack([seen, side])


def draw_on_image(frame: Frame, plan: Plan) -> Array:
    """The frame's own image with the masks, containers and best grasps of a plan with `details`."""
    assert plan.labels is not None
    image, measured_from_result = draw_masks(frame, plan.labels), _measured_from_result(frame, plan)
    _draw_containers(image, plan.containers, measured_from_result, frame.intrinsics)
    _draw_grasps(image, plan.grasps[:SHOWN_GRASPS], measured_from_result, frame.intrinsics)
    return image


def save_pictures(pictures: Sequence[Array], path: Path, columns: int = 2) -> None:
    """Write pictures of one height to one file."""
    width = max(picture.shape[1] for picture in pictures)
    pictures = [np.pad(each, ((0, 0), (0, width - each.shape[1]), (0, 0)), constant_values=255) for each in pictures]
    columns = min(len(pictures), columns)
    padded = [*pictures, *[np.full_like(pictures[0], 255)] * (-len(pictures) % columns)]
    sheet = np.vstack([np.hstack(padded[first : first + columns]) for first in range(0, len(padded), columns)])
    kind = Image.registered_extensions().get(path.suffix.lower())
    if kind not in Image.SAVE:
        raise InvalidInput(f"picture: cannot write {path}: expected a name that ends in .png, .jpg or the like")
    with writing(path, overwrite=True, what="picture") as file:
        try:
            Image.fromarray(sheet).save(file, kind)
        except (OSError, ValueError) as error:  # The format cannot hold it.
            raise InvalidInput(f"picture: cannot write {path}: {error}") from None


def draw_masks(frame: Frame, labels: Array) -> Array:
    if frame.color is None:
        near, far = np.percentile(frame.depth[frame.depth > 0], (1, 95))
        grey = np.interp(frame.depth, (near, far + 1e-3), (230, 60)) * (frame.depth > 0)
        image = np.repeat(grey[..., None], 3, axis=2)
    else:
        image = frame.color.astype(float)
    tint = np.where(cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0, 1, 0.5) * (
        labels > 0
    )
    blended: Array = image + tint[..., None] * (colors_of(labels) - image)
    return blended.astype(np.uint8)


def _measured_from_result(frame: Frame, plan: Plan) -> Array:
    """The plan is in the corrected depth's metres; the picture is in the measured depth's."""
    scaled: Array = np.diag([1 / plan.depth_scale] * 3 + [1]) @ invert(frame.result_from_camera)
    return scaled


def _draw_shapes(frame: Frame, shapes: Mapping[int, Array]) -> tuple[Array, Array, Intrinsics]:
    scan = reduce_frame(frame)
    clouds = [scan.points[scan.depth > 0][::2]] + [
        transform(scan.table_from_camera, cloud) for cloud in shapes.values()
    ]
    inks = np.repeat(
        [(170, 170, 170)] + [colors_of(label) for label in shapes],
        [len(cloud) for cloud in clouds],
        axis=0,
    )
    subject = np.concatenate(clouds[1:] or clouds)
    centre = np.median(subject, axis=0)
    distance = 0.35 + 2 * np.percentile(np.linalg.norm(subject - centre, axis=1), 85)
    side_from_table = invert(look_at(centre + distance * np.array([0.78, 0.3, 0.55]), centre))
    intrinsics, image = Intrinsics(600, 600, HEIGHT / 2, HEIGHT / 2), np.full((HEIGHT, HEIGHT, 3), 255, np.uint8)
    points = transform(side_from_table, np.concatenate(clouds))
    pixels = np.rint(intrinsics.project(points).clip(-1, HEIGHT)).astype(int)
    shown = np.flatnonzero(((pixels >= 0) & (pixels < HEIGHT - 1)).all(1) & (points[:, 2] > 0.05))
    # Far points first, and the measured scene under all the shapes.
    shown = shown[np.lexsort((-points[shown, 2], shown >= len(clouds[0])))]
    for down, across in np.ndindex(2, 2):
        drawn = shown if down == across == 0 else shown[shown >= len(clouds[0])]
        image[pixels[drawn, 1] + down, pixels[drawn, 0] + across] = inks[drawn]
    return image, side_from_table @ scan.table_from_camera, intrinsics


def _draw_containers(
    image: Array, containers: Sequence[Container], camera_from_result: Array, intrinsics: Intrinsics
) -> None:
    for container in containers:
        for edge in transform(camera_from_result, container_edges(container)):
            near, far = edge[np.argsort(edge[:, 2])]
            if far[2] <= NEAREST:
                continue
            if near[2] < NEAREST:
                near += (far - near) * (NEAREST - near[2]) / (far[2] - near[2])
            line = np.rint(intrinsics.project(np.array([near, far])).clip(-1e6, 1e6)).astype(np.int32)
            cv2.polylines(image, [line], False, CONTAINER, max(len(image) // HEIGHT, 1))


def _draw_grasps(image: Array, grasps: Sequence[Grasp], camera_from_result: Array, intrinsics: Intrinsics) -> None:
    for rank, grasp in reversed(list(enumerate(grasps))):
        sketch = transform(camera_from_result, drawing_of(grasp).sketch)
        lines = list(np.rint(intrinsics.project(sketch).clip(-1e4, 1e4)).astype(np.int32))
        width = max(len(image) // HEIGHT, 1) * (4 if rank == 0 else 2)
        cv2.polylines(image, lines, False, (0, 0, 0), width + 2, cv2.LINE_AA)
        cv2.polylines(image, lines, False, BEST if rank == 0 else OTHER, width, cv2.LINE_AA)


def caption(image: Array, text: str) -> None:
    image[:26] //= 3
    cv2.putText(image, text, (8, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA)
