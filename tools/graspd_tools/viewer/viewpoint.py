"""Where to look from, so that the objects show, and the tool's tips on either side of one."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.spatial import KDTree

from graspd.geometry import Array, evenly, invert, look_at, transform, unit
from graspd.values.frame import Frame
from graspd_models.scene.reduction import reduce_frame
from graspd_tools.tool_drawing import ToolDrawing
from graspd_tools.viewer.clouds import Cloud

FIELD_OF_VIEW = np.radians(40)  # Top to bottom.
AZIMUTHS, ELEVATIONS = np.radians(np.arange(0, 360, 15)), np.radians([25, 40, 55, 70, 82])
LEAST_RADIUS, MARGIN = 0.12, 1.15
FRAMED = 98  # Percent of the subject's points; the rest may be strays, far away.
CELLS = 96  # Each way, in the depth buffer that tells what is hidden. At more, a surface's points would leave gaps.
OCCLUDERS, SAMPLES = 30_000, 400
IN_FRONT = 0.012  # Metres. Anything nearer by less than this is the same surface.
SAME_PLACE, SAME_SCENE = 0.015, 0.7  # Metres; and the share of a subject that must stay within them.


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The stage is the frame that results are in, turned so that z is up."""

    stage_from_result: Array
    eye: Array
    centre: Array


def _subject_of(cloud: Cloud) -> Array:
    """A sample of what a view is for: as much of a small object as of a large one, or with none, of everything."""
    things = list(cloud.objects.values()) or [cloud.points]
    return np.concatenate([evenly(points, SAMPLES // len(things) + 1) for points in things])


def is_same_scene(earlier: Cloud, later: Cloud) -> bool:
    """Whether a view of the one still serves for the other. Taking an object away changes nothing."""
    if not (len(earlier.points) and len(later.points)):
        return False
    known = earlier.points[earlier.ids > 0] if later.ids.any() else evenly(earlier.points, OCCLUDERS)
    distances, _ = KDTree(known).query(_subject_of(later), distance_upper_bound=SAME_PLACE)
    return bool(np.isfinite(distances).mean() > SAME_SCENE)


def best_viewpoint(frame: Frame, cloud: Cloud, tool: ToolDrawing | None, context: Array) -> Viewpoint:
    """`cloud` is all that is drawn, and has points. `context` is N×3 more to keep in the picture, such as a tote."""
    stage_from_result = _upright(frame)
    occluders = transform(stage_from_result, evenly(cloud.points, OCCLUDERS))
    subject = transform(stage_from_result, _subject_of(cloud))
    tips = [transform(stage_from_result, _inside(corners)) for corners in tool.tips] if tool else []
    musts = np.concatenate([context, *tool.body, *tool.tips]) if tool else context
    centre, radius = _bounding_ball(subject, transform(stage_from_result, musts))
    distance = MARGIN * radius / np.tan(FIELD_OF_VIEW / 2)
    to_sensor = unit((stage_from_result @ frame.result_from_camera)[:3, 3] - centre)

    def merit(direction: Array) -> float:
        sight = _Sight(centre + distance * direction, centre, occluders)
        # From the sensor's side the cloud has no gaps; from straight above, heights cannot be judged.
        comfort = 0.3 * (direction @ to_sensor) - 0.2 * direction[2] ** 2
        return float(1.5 * sight.share_of(subject) + comfort + (2 * _clarity(sight, tips) if tips else 0))

    directions = [
        np.array([np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)])
        for azimuth, elevation in product(AZIMUTHS, ELEVATIONS)
    ]
    return Viewpoint(stage_from_result, centre + distance * max(directions, key=merit), centre)


class _Sight:
    """What can be seen from one place."""

    def __init__(self, eye: Array, centre: Array, occluders: Array) -> None:
        self.eye, self._eye_from_stage = eye, invert(look_at(eye, centre))
        self._nearest = np.full(CELLS * CELLS + 1, np.inf)
        np.minimum.at(self._nearest, *self._project(occluders))
        self._nearest[-1] = -np.inf

    def share_of(self, points: Array) -> float:
        cells, depths = self._project(points)
        return float(np.mean(depths < self._nearest[cells] + IN_FRONT))

    def _project(self, points: Array) -> tuple[Array, Array]:
        """Each point's cell and depth. The last cell stands for all that is out of the picture."""
        x, y, depths = transform(self._eye_from_stage, points).T
        scale = CELLS / 2 / np.tan(FIELD_OF_VIEW / 2) / np.maximum(depths, 1e-6)
        columns, rows = np.floor(x * scale + CELLS / 2), np.floor(y * scale + CELLS / 2)
        inside = (depths > 0) & (np.minimum(columns, rows) >= 0) & (np.maximum(columns, rows) < CELLS)
        return np.where(inside, rows * CELLS + columns, CELLS * CELLS).astype(int), depths


def _clarity(sight: _Sight, tips: list[Array]) -> float:
    """From 0 to 1. It is low if any tip is hidden, if one is behind another, or if they are seen end on."""
    line_of_sight = unit(np.concatenate(tips).mean(0) - sight.eye)
    gaps = [unit(one.mean(0) - other.mean(0)) for one, other in combinations(tips, 2)]
    apart = min((1 - (gap @ line_of_sight) ** 2 for gap in gaps), default=1)
    length = np.linalg.svd(tips[0] - tips[0].mean(0), full_matrices=False)[2][0]
    side_on = np.linalg.norm(np.cross(length, line_of_sight))
    return float(min(map(sight.share_of, tips)) * apart * (0.4 + 0.6 * side_on))


def _inside(corners: Array) -> Array:
    """Points throughout a convex part."""
    return np.array([(one + other) / 2 for one, other in combinations(corners, 2)])


def _bounding_ball(subject: Array, musts: Array) -> tuple[Array, float]:
    distances = np.linalg.norm(subject - np.median(subject, axis=0), axis=1)
    framed = np.concatenate([subject[distances <= np.percentile(distances, FRAMED)], musts])
    centre = (framed.min(0) + framed.max(0)) / 2
    return centre, max(float(np.linalg.norm(framed - centre, axis=1).max()), LEAST_RADIUS)


def _upright(frame: Frame) -> Array:
    """A world has z up already. With no pose, the main support says which way is."""
    return np.eye(4) if frame.world_from_camera is not None else reduce_frame(frame).table_from_camera
