"""An arm's spheres, in one posture, against itself, its tool and the scene."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, inlined, least
from graspd_models.collision.obstacles import Obstacles
from graspd_models.collision.points import Metres, f32

MARGIN = f32(0.005)  # Beyond what the spheres stand out by.
PERSON_MARGIN = f32(0.05)
SHOULDER_LINKS = 2  # Neither the table nor unseen space stops these: they are there already, or the elbow is first.


class Body(NamedTuple):
    """Link by link, each in its own frame."""

    spheres: Array
    """4×M: x, y, z and the radius."""
    starts: Array
    """Where each link's spheres begin, and then M."""
    bounds: Array
    """4×L: one sphere around each link's."""
    overlaps: Array
    tool: Array
    """K×2×3 boxes in the grasp frame that hold the tool, however it is opened."""


class Solids(NamedTuple):
    """All that an arm must keep out of, in the table frame."""

    occupied: Obstacles
    people: Obstacles
    shadow_edges: Obstacles
    boxes: Array
    """K×2×3, each along axes of its own."""
    box_frames: Array
    """The pose of those axes."""
    table: Array
    """The low and high x and y of the support. Beyond them, the arm may be lower."""
    bottom: Metres
    """Of the table or of the arm's base, whichever is lower. Something is there."""
    top: Metres
    """No point is higher."""


class Placed(NamedTuple):
    """Scratch space for a body in the table frame."""

    spheres: Array
    bounds: Array
    gaps: Array


@fast_kernel
def placed_for(body: Body, solids: Solids) -> Placed:
    cells = max(len(solids.occupied.radii), len(solids.people.radii), len(solids.shadow_edges.radii))
    return Placed(np.empty_like(body.spheres), np.empty_like(body.bounds), np.empty(cells, f32))


@fast_kernel
def first_collision(body: Body, frames: Array, solids: Solids, placed: Placed) -> int:
    """The outermost link that meets the scene; else 0 if the arm meets itself; else −1."""
    last = len(body.starts) - 2
    for link in range(last, -1, -1):
        _place(frames, link, body.spheres, body.starts[link], body.starts[link + 1], placed.spheres)
        _place(frames, link, body.bounds, link, link + 1, placed.bounds)
        # The first link only turns where it stands, and may well stand on something.
        if link > 1 and _meets_scene(link, body.starts[link], body.starts[link + 1], solids, placed):
            return link
    for link in range(last - 1):
        for part in body.tool:
            if _meets_box(link, body.starts[link], body.starts[link + 1], part, frames[-1], f32(0), placed):
                return 0
        for other in range(link + 2, last + 1):
            if _links_meet(link, other, body.starts, f32(body.overlaps[link, other]), placed):
                return 0
    return -1


@inlined
def _place(frames: Array, link: int, spheres: Array, start: int, stop: int, out: Array) -> None:
    for axis in range(3):
        a, b, c = f32(frames[link, axis, 0]), f32(frames[link, axis, 1]), f32(frames[link, axis, 2])
        shift = f32(frames[link, axis, 3])
        for i in range(np.uint32(start), np.uint32(stop)):
            out[axis, i] = a * spheres[0, i] + b * spheres[1, i] + c * spheres[2, i] + shift
    for i in range(np.uint32(start), np.uint32(stop)):
        out[3, i] = spheres[3, i]


@fast_kernel
def _meets_scene(link: int, start: int, stop: int, solids: Solids, placed: Placed) -> bool:
    spheres, table, lowest = placed.spheres, solids.table, f32(10)
    for i in range(np.uint32(start), np.uint32(stop)):
        lowest = least(lowest, spheres[2, i] - spheres[3, i])
    if lowest < solids.bottom + MARGIN and link > SHOULDER_LINKS:
        return True
    for i in range(start, stop if lowest < MARGIN and link > SHOULDER_LINKS else start):
        x, y, z, radius = spheres[0, i], spheres[1, i], spheres[2, i], spheres[3, i] + MARGIN
        if max(table[0, 0] - x, x - table[1, 0], table[0, 1] - y, y - table[1, 1], z) < radius:
            return True
    for box in range(len(solids.boxes)):
        if _meets_box(link, start, stop, solids.boxes[box], solids.box_frames[box], MARGIN, placed):
            return True
    if lowest > solids.top + PERSON_MARGIN:
        return False
    return (
        _meets_points(link, start, stop, solids.occupied, MARGIN, placed)
        or _meets_points(link, start, stop, solids.people, PERSON_MARGIN, placed)
        or (link > SHOULDER_LINKS and _meets_points(link, start, stop, solids.shadow_edges, MARGIN, placed))
    )


@inlined
def _gap(spheres: Array, start: int, stop: int, x: Metres, y: Metres, z: Metres) -> Metres:
    """From a point to the nearest of some spheres."""
    gap = f32(10)
    for i in range(np.uint32(start), np.uint32(stop)):
        dx, dy, dz = spheres[0, i] - x, spheres[1, i] - y, spheres[2, i] - z
        gap = least(gap, np.sqrt(dx * dx + dy * dy + dz * dz) - spheres[3, i])
    return gap


@fast_kernel
def _meets_points(link: int, start: int, stop: int, obstacles: Obstacles, margin: Metres, placed: Placed) -> bool:
    centres, radii, points, gaps, spheres = (
        obstacles.centres,
        obstacles.radii,
        obstacles.points,
        placed.gaps,
        placed.spheres,
    )
    x, y, z, reach = placed.bounds[0, link], placed.bounds[1, link], placed.bounds[2, link], placed.bounds[3, link]
    nearest = f32(10)
    for cell in range(len(radii)):
        dx, dy, dz, within = (
            centres[0, cell] - x,
            centres[1, cell] - y,
            centres[2, cell] - z,
            radii[cell] + reach + margin,
        )
        gaps[cell] = dx * dx + dy * dy + dz * dz - within * within
        nearest = least(nearest, gaps[cell])
    for cell in range(len(radii) if nearest < 0 else 0):
        if (
            gaps[cell] < 0
            and _gap(spheres, start, stop, centres[0, cell], centres[1, cell], centres[2, cell]) < radii[cell] + margin
        ):
            for i in range(obstacles.starts[cell], obstacles.starts[cell + 1]):
                if _gap(spheres, start, stop, points[0, i], points[1, i], points[2, i]) < margin:
                    return True
    return False


@inlined
def _meets_box(link: int, start: int, stop: int, box: Array, pose: Array, margin: Metres, placed: Placed) -> bool:
    """`pose` is that of the frame that the box is in."""
    is_near = _box_gap(placed.bounds, link, link + 1, box, pose) < margin
    return bool(is_near and _box_gap(placed.spheres, start, stop, box, pose) < margin)


@fast_kernel
def _box_gap(spheres: Array, start: int, stop: int, box: Array, pose: Array) -> Metres:
    gap = f32(10)
    for i in range(np.uint32(start), np.uint32(stop)):
        x, y, z = spheres[0, i] - f32(pose[0, 3]), spheres[1, i] - f32(pose[1, 3]), spheres[2, i] - f32(pose[2, 3])
        squared = f32(0)
        for axis in range(3):
            along = f32(pose[0, axis]) * x + f32(pose[1, axis]) * y + f32(pose[2, axis]) * z
            squared += max(box[0, axis] - along, along - box[1, axis], f32(0)) ** 2
        gap = least(gap, np.sqrt(squared) - spheres[3, i])
    return gap


@fast_kernel
def _links_meet(link: int, other: int, starts: Array, overlap: Metres, placed: Placed) -> bool:
    bounds, spheres = placed.bounds, placed.spheres
    if _gap(bounds, other, other + 1, bounds[0, link], bounds[1, link], bounds[2, link]) > bounds[3, link]:
        return False
    for i in range(starts[link], starts[link + 1]):
        x, y, z, radius = spheres[0, i], spheres[1, i], spheres[2, i], spheres[3, i] - overlap
        if (
            _gap(bounds, other, other + 1, x, y, z) < radius
            and _gap(spheres, starts[other], starts[other + 1], x, y, z) < radius
        ):
            return True
    return False
