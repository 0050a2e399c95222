"""The TCP's straight lines: back from a grasp, and then up until the tool and its load are clear."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.plan import APPROACH_DISTANCE
from graspd_kernels import fast_kernel
from graspd_models.arm.clearance import PERSON_MARGIN, Solids
from graspd_models.collision.load import GRID, load_hits_boxes, load_hits_fixed
from graspd_models.collision.obstacles import Obstacles, scratch_for
from graspd_models.collision.points import f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.sweeps import hits_boxes, hits_points, leaves_as_it_came, lift_of, lowest_height

OVER_RIM, OVER_NEIGHBOURS = 0.03, 0.01  # Metres.
NEIGHBOURHOOD, HIGHEST_RISE = 0.3, 0.4
CLEARANCE = f32(0.002)
STILL = f32(0), f32(0), f32(0)


@dataclass(frozen=True, eq=False)
class Ways:
    around: Surroundings
    solids: Solids
    steep: float

    def of(self, pose: Array, parts: Array, index: int) -> Iterator[tuple[Array, Array]]:
        """Pairs of a way in and a way out that the tool and its load have room for, the higher first.

        Each way is 3×3: the TCP's offsets from the grasp. Both ends must be over the container's rim. Where the arm
        can manage it, they are over all that is near, in case there is a container that was not found.
        """
        tcp, back = pose[:3, 3], -APPROACH_DISTANCE * pose[:3, 2].astype(float)
        lifted = pose[:3, :3] @ np.array(lift_of(pose, self.steep), float)
        of_tool = float(lowest_height(parts, pose, STILL))
        of_load = min(of_tool, float(self.around.clouds[index, 2].min()))
        rim = self._rim_around(tcp)
        neighbours = min(_highest_near(self.solids.occupied, tcp) + OVER_NEIGHBOURS, of_load + HIGHEST_RISE)
        for height in (neighbours, rim) if neighbours > rim + OVER_RIM else (rim,):
            way_in = way_out = _up_from(lifted, height - of_load)
            is_clear = self.has_room(pose, parts, index, way_out, is_loaded=True)
            if not leaves_as_it_came(pose, self.steep):
                way_in = _up_from(back, height - of_tool)
                is_clear = is_clear and self.has_room(pose, parts, index, way_in, is_loaded=False)
            if is_clear:
                yield way_in, way_out

    def _rim_around(self, tcp: Array) -> float:
        """How high the highest corner of the container that a point is in stands, with a margin; else 0."""
        height = 0.0
        for table_from_box, (length, width, depth), _ in self.around.scene.enclosures:
            x, y, z = transform(invert(table_from_box), tcp).tolist()
            if abs(x) < length / 2 + OVER_RIM and abs(y) < width / 2 + OVER_RIM and z > -OVER_RIM:
                corners = np.array(list(product((-length / 2, length / 2), (-width / 2, width / 2), [depth])))
                height = max(height, transform(table_from_box, corners)[:, 2].max() + OVER_RIM)
        return height

    def has_room(self, pose: Array, parts: Array, index: int, way: Array, is_loaded: bool) -> bool:
        """The other checks have seen to the first leg."""
        around, rise = self.around, way[2, 2] - way[1, 2]
        start, shift = pose.copy(), way[1].astype(f32)
        start[:3, 3] += shift
        if rise == 0:
            return True
        is_stopped = _tool_is_stopped(start, f32(rise), parts, around.labels[index], self.solids)
        cloud, core = around.clouds[index] + shift[:, None], around.cores[index] + shift[:, None]
        return not (
            (is_loaded and _load_is_stopped(cloud, core, f32(rise), around.occupancy.fixed, self.solids)) or is_stopped
        )


def _up_from(offset: Array, rise: float) -> Array:
    """To that offset, and then straight up until the TCP has risen this far in all."""
    return np.array([(0, 0, 0), offset, (offset[0], offset[1], max(offset[2], rise))])


@fast_kernel
def _highest_near(obstacles: Obstacles, point: Array) -> float:
    highest, centres = 0.0, obstacles.centres
    for cell in range(len(obstacles.radii)):
        if (centres[0, cell] - point[0]) ** 2 + (centres[1, cell] - point[1]) ** 2 < NEIGHBOURHOOD**2:
            highest = max(highest, centres[2, cell] + obstacles.radii[cell] / 2)
    return highest


@fast_kernel
def _tool_is_stopped(pose: Array, rise: f32, parts: Array, label: np.int32, solids: Solids) -> bool:
    move, in_box = (rise * pose[2, 0], rise * pose[2, 1], rise * pose[2, 2]), np.eye(4)
    for box in range(len(solids.boxes)):
        _relative(solids.box_frames[box], pose, in_box)
        if hits_boxes(parts, in_box, move, CLEARANCE, solids.boxes[box : box + 1]):
            return True
    for points, margin in (
        (solids.occupied, CLEARANCE),
        (solids.shadow_edges, CLEARANCE),
        (solids.people, PERSON_MARGIN),
    ):
        if hits_points(parts, pose, move, margin, points, label, scratch_for(points)):
            return True
    return False


@fast_kernel
def _load_is_stopped(cloud: Array, core: Array, rise: f32, fixed: Obstacles, solids: Solids) -> bool:
    move, upright, tops = (f32(0), f32(0), rise), np.eye(4, dtype=f32), np.empty((GRID, GRID), f32)
    box_from_table = np.eye(4)
    for box in range(len(solids.boxes)):
        _relative(solids.box_frames[box], upright, box_from_table)
        if load_hits_boxes(cloud, box_from_table, box_from_table, move, solids.boxes[box : box + 1]):
            return True
    for points in (fixed, solids.shadow_edges):
        if load_hits_fixed(core, upright, move, points, scratch_for(points), tops):
            return True
    return False


@fast_kernel
def _relative(frame: Array, pose: Array, out: Array) -> None:
    """Fill in `pose` as it is seen from `frame`."""
    for row in range(3):
        for column in range(4):
            out[row, column] = 0
            for k in range(3):
                out[row, column] += frame[k, row] * (pose[k, column] - frame[k, 3] * (column == 3))
