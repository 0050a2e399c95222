"""The tool, against all that is outside the picture. Only the way that the camera looks is known to lead out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, invert
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel, inlined
from graspd_models.collision.points import Metres, f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.sweeps import WAY_IN, leaves_as_it_came, lift_of
from graspd_models.collision.visibility import Sight
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.tool import Tool


class Corridor(NamedTuple):
    """Metres from the line of sight that a part outside the picture may be: on the way in, and once it has lifted."""

    aside: tuple[Metres, Metres]
    """Beyond where it is when it comes along that line."""
    above: tuple[Metres, Metres]


OPEN = Corridor(aside=(f32(0.145), f32(0.2)), above=(f32(1), f32(1)))
# Where the next board of a shelf could be just out of the picture.
SHELTERED = Corridor(aside=(f32(0.055), f32(0.11)), above=(f32(0.09), f32(0.15)))
# The rest of a person who shows is just out of the picture.
BESIDE_PERSON = Corridor(aside=SHELTERED.aside, above=OPEN.above)
LEAST_GIRTH = f32(0.108)  # The corridors were set for the Franka Hand. A slimmer tool may go wherever its palm may.
LOW_CAMERA = f32(np.sin(np.radians(25)))  # It looks no further down than this, as one must to see into a shelf.
UPRIGHT_REACH = f32(0.45)  # Metres. What rises out of the picture this near to a grasp could bear a board over it.
MIN_UPRIGHT_POINTS = 5
BEHIND_FRINGE = f32(0.05)  # A TCP this little behind something that is no object is still in sight.
OVER_RIM = f32(0.15)  # Above a container, this far beyond its sides is taken to be clear too.


@dataclass(frozen=True, eq=False)
class StaysInView:
    """Or near a line of sight, or over the container that it picks from."""

    tool: Tool
    around: Surroundings
    reason = Reason.LEAVES_VIEW

    def passes(self, candidates: Candidates) -> Array:
        enclosures = self.around.scene.enclosures
        poses = np.array([invert(each.table_from_box) for each in enclosures], f32).reshape(-1, 4, 4)
        sizes = np.array([each.size for each in enclosures], f32).reshape(-1, 3)
        occupancy = self.around.occupancy
        witnesses = _witnesses(candidates.poses, occupancy.sight)
        widest = BESIDE_PERSON if len(occupancy.people.owners) else OPEN
        return _stays_in_view(
            candidates.poses,
            self.tool.steep,
            witnesses,
            self.tool.hull,
            occupancy.sight,
            occupancy.uprights,
            poses,
            sizes,
            widest,
        )


@fast_kernel
def _witnesses(poses: Array, sight: Sight) -> Array:
    """N×V: the views whose line of sight reaches each TCP; or else the one that most nearly looks at it."""
    sees, askance = np.zeros((len(poses), len(sight.eyes)), np.bool_), np.empty(len(sight.eyes))
    for i in range(len(poses)):
        for view in range(len(sight.eyes)):
            across, down, distance = _moved(sight.projections[view], (poses[i, 0, 3], poses[i, 1, 3], poses[i, 2, 3]))
            column, row = across / max(distance, f32(1e-3)), down / max(distance, f32(1e-3))
            askance[view] = max(abs(column / sight.sizes[view, 0] - 0.5), abs(row / sight.sizes[view, 1] - 0.5))
            askance[view] += distance <= 0
            if askance[view] < 0.5:
                reading, label = sight.depth[view, int(row), int(column)], sight.labels[view, int(row), int(column)]
                sees[i, view] = label != 0 or reading == 0 or reading > distance - BEHIND_FRINGE
                askance[view] += 100 * (not sees[i, view])
        sees[i, askance.argmin()] = True
    return sees


@fast_kernel
def _stays_in_view(
    poses: Array,
    steep: float,
    witnesses: Array,
    hull: Array,
    sight: Sight,
    uprights: Array,
    box_from_table: Array,
    sizes: Array,
    widest: Corridor,
) -> Array:
    girth = LEAST_GIRTH
    for k in range(len(hull)):
        girth = max(girth, np.sqrt(hull[k, 0] ** 2 + hull[k, 1] ** 2))
    clear = np.ones(len(poses), np.bool_)
    for i in range(len(poses)):
        m, still = poses[i], (f32(0), f32(0), f32(0))
        tcp, within = (m[0, 3], m[1, 3], m[2, 3]), -1
        for box in range(len(sizes)):
            within = box if _is_over(box_from_table[box], sizes[box], tcp, f32(0)) else within
        corridor = SHELTERED if _may_be_sheltered(tcp, sight.eyes, witnesses[i], uprights) else widest
        for stage, (dx, dy, dz) in enumerate((WAY_IN, still, lift_of(m, steep))):
            is_lifted = stage == 2
            for k in range(0 if is_lifted and leaves_as_it_came(m, steep) else len(hull) * clear[i]):
                point = _moved(m, (hull[k, 0] + dx, hull[k, 1] + dy, hull[k, 2] + dz))
                if within >= 0 and _is_over(box_from_table[within], sizes[within], point, OVER_RIM):
                    continue
                lifted = int(is_lifted)
                if not _is_known(
                    point, tcp, sight, witnesses[i], girth + corridor.aside[lifted], corridor.above[lifted]
                ):
                    clear[i] = False
                    break
    return clear


Point = tuple[Metres, Metres, Metres]


@fast_kernel
def _may_be_sheltered(tcp: Point, eyes: Array, is_witness: Array, uprights: Array) -> bool:
    steepest, near = f32(-1), 0
    for view in range(len(eyes)):
        x, y, z = eyes[view, 0] - tcp[0], eyes[view, 1] - tcp[1], eyes[view, 2] - tcp[2]
        if is_witness[view]:
            steepest = max(steepest, z / np.sqrt(x * x + y * y + z * z))
    for k in range(len(uprights)):
        near += (uprights[k, 0] - tcp[0]) ** 2 + (uprights[k, 1] - tcp[1]) ** 2 < UPRIGHT_REACH**2
    return bool(steepest < LOW_CAMERA or near >= MIN_UPRIGHT_POINTS)


@inlined
def _moved(m: Array, p: Point) -> Point:
    return (
        m[0, 0] * p[0] + m[0, 1] * p[1] + m[0, 2] * p[2] + m[0, 3],
        m[1, 0] * p[0] + m[1, 1] * p[1] + m[1, 2] * p[2] + m[1, 3],
        m[2, 0] * p[0] + m[2, 1] * p[1] + m[2, 2] * p[2] + m[2, 3],
    )


@inlined
def _is_over(box_from_table: Array, size: Array, point: Point, over_rim: Metres) -> bool:
    x, y, z = _moved(box_from_table, point)
    spare = f32(0.02) + over_rim * f32(z > size[2])
    return bool(abs(x) < size[0] / 2 + spare and abs(y) < size[1] / 2 + spare and z > 0)


@fast_kernel
def _is_known(point: Point, tcp: Point, sight: Sight, is_witness: Array, aside: Metres, above: Metres) -> bool:
    for view in range(len(sight.eyes)):
        across, down, distance = _moved(sight.projections[view], point)
        in_picture = 0 <= across < sight.sizes[view, 0] * distance and 0 <= down < sight.sizes[view, 1] * distance
        if in_picture and sight.depth[view, int(down / distance - 1e-3), int(across / distance - 1e-3)] >= 0:
            return True
        ex, ey, ez = sight.eyes[view, 0] - tcp[0], sight.eyes[view, 1] - tcp[1], sight.eyes[view, 2] - tcp[2]
        x, y, z = point[0] - tcp[0], point[1] - tcp[1], point[2] - tcp[2]
        share = max((x * ex + y * ey + z * ez) / (ex * ex + ey * ey + ez * ez), f32(0))
        x, y, z = x - share * ex, y - share * ey, z - share * ez
        if is_witness[view] and x * x + y * y + z * z < aside * aside and z < above:
            return True
    return False
