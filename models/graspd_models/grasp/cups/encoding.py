"""The cup critic's inputs: what a camera shows along spokes about the lip, and a few numbers."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.cups import FRICTION, TIPPING_ARM, Cup
from graspd.values.options import PlanOptions
from graspd_kernels import fast_kernel, inlined
from graspd_models.collision.points import Metres, f32
from graspd_models.collision.surroundings import Surroundings
from graspd_models.collision.visibility import Sight
from graspd_models.grasp.bulk import USUAL_DENSITY, covariances, covered_shares, volumes_of
from graspd_models.grasp.cups.seams import lines_in
from graspd_models.scene.scene import USUAL_DOUBT

SPOKES, RINGS, RING_VALUES = 16, 6, 7
SPOKE_VALUES = RINGS * RING_VALUES + 7
FACTS, POSE_VALUES = 14, 10
INPUT_SHAPES = {"spokes": (SPOKES, SPOKE_VALUES), "scalars": (FACTS + POSE_VALUES,)}
INSIDE, OUTSIDE = (0.35, 0.7, 1), (0.003, 0.0065, 0.011)  # The rings: in radii, and in metres beyond the lip.
STRIDE, GROWTH, FURTHEST = f32(0.004), f32(1.15), f32(0.15)  # Of the walk along a spoke to the mask's edge.
PAST_EDGE = f32(0.006)
LINE = f32(0.015)  # Brings a line's strength to about 1.
HEAVIEST = 10  # The critic has met no more.
GRAVITY = 9.81
ANGLES = np.arange(SPOKES) * 2 * np.pi / SPOKES
DIRECTIONS = np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]).astype(f32)


class Pictures(NamedTuple):
    """One layer for each view, as in a `Sight`."""

    colors: Array
    lines: Array
    has_color: Array
    unsensed: Array

    @classmethod
    def of(cls, around: Surroundings) -> Pictures:
        size, views = around.occupancy.sight.depth.shape, around.scene.views
        colors, lines, unsensed = np.zeros((*size, 3), np.uint8), np.zeros((*size, 2), np.uint8), np.zeros(size, bool)
        for index, (scan, labels) in enumerate(views):
            layer = np.s_[index, : labels.shape[0], : labels.shape[1]]
            unsensed[layer] = scan.unsensed
            if scan.color is not None:
                colors[layer], lines[layer] = scan.color, lines_in(scan.color, labels)
        return cls(colors, lines, np.array([scan.color is not None for scan, _ in views]), unsensed)


class Loads(NamedTuple):
    """One row an object."""

    labels: Array
    middles: Array
    facts: Array
    tipping: Array
    """The share of the cup's grip that each metre of lever takes, at a usual density."""

    @classmethod
    def of(cls, around: Surroundings, cup: Cup, options: PlanOptions) -> Loads:
        clouds, heaviest = around.clouds, min(options.max_mass, HEAVIEST)
        scatters = covariances(clouds)
        volumes = volumes_of(scatters)
        weights = GRAVITY * np.clip(volumes * USUAL_DENSITY, min(0.02, heaviest), heaviest)
        spreads = np.sqrt(np.linalg.eigvalsh(scatters).clip(1e-6))
        columns = (
            *np.log(spreads / 0.02).T,
            np.log(volumes / 1.5e-4) / 2,
            3 * covered_shares(clouds),
            np.log(around.doubts.mean(1).clip(3e-4, 0.02) / USUAL_DOUBT),
            np.log(weights / (FRICTION * cup.force)) / 2 + 1,
            np.log(GRAVITY * heaviest / cup.force) / 2,
            np.log(heaviest),
            2 * np.log(cup.diameter / 0.03),
            np.log(cup.force / 30),
            np.log(cup.travel / 0.01),
            4 * (cup.max_tilt - 0.4),
            np.log(options.pose_error / 0.002 + 0.25),
        )
        facts = np.column_stack(np.broadcast_arrays(*columns)).astype(f32)
        return cls(around.labels, clouds.mean(2), facts, (weights / (TIPPING_ARM * cup.radius * cup.force)).astype(f32))


def ring_radii(cup: Cup) -> Array:
    return np.append(np.multiply(INSIDE, cup.radius), np.add(OUTSIDE, cup.radius)).astype(f32)


@fast_kernel
def encode(
    poses: Array, objects: Array, rooms: Array, radii: Array, loads: Loads, sight: Sight, pictures: Pictures
) -> tuple[Array, Array]:
    """`rooms` are the poses' clearances."""
    spokes = np.zeros((len(poses), SPOKES, SPOKE_VALUES), f32)
    scalars = np.empty((len(poses), FACTS + POSE_VALUES), f32)
    m, vectors = np.empty((3, 4), f32), np.empty((3, 3), f32)
    for i in range(len(poses)):
        pose, index = poses[i], objects[i]
        view = _best_view(pose, loads.labels[index], sight, m)
        _project(sight.projections[view], pose, m)
        # In the grasp frame: to the object's middle, to the camera, and up.
        vectors[:] = 0
        for axis in range(3):
            for row in range(3):
                vectors[0, axis] += pose[row, axis] * (loads.middles[index, row] - pose[row, 3])
                vectors[1, axis] += pose[row, axis] * (sight.eyes[view, row] - pose[row, 3])
            vectors[2, axis] = pose[2, axis]
        layer = _Layer(
            sight.depth[view], sight.labels[view], pictures.colors[view], pictures.lines[view], pictures.unsensed[view]
        )
        _read_spokes(m, layer, loads.labels[index], radii, vectors, spokes[i])
        scalars[i, :FACTS] = loads.facts[index]
        _describe_pose(m, vectors, loads.tipping[index], scalars[i, FACTS:])
        scalars[i, -3], scalars[i, -2] = rooms[i] / f32(0.006) - 1, pictures.has_color[view]
        scalars[i, -1] = min(pose[2, 3] / f32(0.02), f32(2)) - 1
    return spokes, scalars


class _Layer(NamedTuple):
    depth: Array
    labels: Array
    color: Array
    lines: Array
    unsensed: Array


@fast_kernel
def _project(projection: Array, pose: Array, m: Array) -> None:
    """Fill in `m`: from the grasp frame to homogeneous pixels."""
    for row in range(3):
        for column in range(4):
            m[row, column] = 0
            for k in range(4):
                m[row, column] += projection[row, k] * pose[k, column]


@fast_kernel
def _best_view(pose: Array, label: int, sight: Sight, m: Array) -> int:
    """Of those that show the object at the lip, the one that gives the lip most pixels."""
    best, most = 0, -1.0
    for view in range(len(sight.depth)):
        _project(sight.projections[view], pose, m)
        column, row, _ = _pixel(m, f32(0), f32(0))
        is_inside = 0 <= column < sight.sizes[view, 0] - 1 and 0 <= row < sight.sizes[view, 1] - 1
        if is_inside:
            worth = _pixel_density(m) * (1 if sight.labels[view, int(row + 0.5), int(column + 0.5)] == label else 1e-3)
            if worth > most:
                best, most = view, worth
    return best


@inlined
def _pixel(m: Array, x: Metres, y: Metres) -> tuple[f32, f32, Metres]:
    """The column, row and depth of a point in the lip's plane."""
    depth = max(m[2, 0] * x + m[2, 1] * y + m[2, 3], f32(1e-3))
    return (m[0, 0] * x + m[0, 1] * y + m[0, 3]) / depth, (m[1, 0] * x + m[1, 1] * y + m[1, 3]) / depth, depth


@fast_kernel
def _pixel_density(m: Array) -> float:
    """Pixels to a square millimetre of the lip's plane."""
    step = f32(0.001)
    (a, b, _), (c, d, _), (e, f, _) = _pixel(m, f32(0), f32(0)), _pixel(m, step, f32(0)), _pixel(m, f32(0), step)
    return float(abs((c - a) * (f - b) - (d - b) * (e - a)))


@inlined
def _sample(m: Array, layer: _Layer, x: Metres, y: Metres, eye_z: Metres) -> tuple[int, int, Metres]:
    """The row and column of a point in the lip's plane, and how far the surface that shows there stands in front of
    that plane. The row is −1 where there is no reading."""
    across, down, distance = _pixel(m, x, y)
    depth = layer.depth
    if not (0 <= across < depth.shape[1] - 1 and 0 <= down < depth.shape[0] - 1):
        return -1, 0, f32(0)
    row, column, top, left = int(down + f32(0.5)), int(across + f32(0.5)), int(down), int(across)
    measured = depth[row, column]
    if measured <= 0:
        return -1, 0, f32(0)
    a, b, c, d = depth[top, left], depth[top, left + 1], depth[top + 1, left], depth[top + 1, left + 1]
    if min(min(a, b), min(c, d)) > 0:
        upper, lower = a + (b - a) * (across - f32(left)), c + (d - c) * (across - f32(left))
        measured = upper + (lower - upper) * (down - f32(top))
    return row, column, (measured / distance - f32(1)) * eye_z


@inlined
def _squashed(value: f32) -> f32:
    return f32(2) * value / (f32(1) + abs(value))


@fast_kernel
def _read_spokes(m: Array, layer: _Layer, label: int, radii: Array, vectors: Array, out: Array) -> None:
    eye_z, color = vectors[1, 2], layer.color
    distance = np.sqrt(vectors[1, 0] ** 2 + vectors[1, 1] ** 2 + eye_z**2)
    middle_row, middle_column, _ = _sample(m, layer, f32(0), f32(0), eye_z)
    middle_row = max(middle_row, 0)
    for spoke in range(SPOKES):
        x, y, values = DIRECTIONS[spoke, 0], DIRECTIONS[spoke, 1], out[spoke]
        last_row, last_column = middle_row, middle_column
        for ring in range(RINGS):
            row, column, height = _sample(m, layer, x * radii[ring], y * radii[ring], eye_z)
            at = ring * RING_VALUES
            if row < 0:
                values[at] = -1
                continue
            change = f32(0)
            for k in range(3):
                change += abs(f32(color[row, column, k]) - f32(color[last_row, last_column, k]))
            values[at], values[at + 1] = f32(layer.unsensed[row, column]), f32(layer.labels[row, column] != label)
            values[at + 2], values[at + 3] = _squashed(height / f32(0.002)), _squashed(height / f32(0.015))
            values[at + 4] = _squashed(change / f32(60))
            values[at + 5], values[at + 6] = LINE * layer.lines[row, column, 0], LINE * layer.lines[row, column, 1]
            last_row, last_column = row, column
        reach, line, to_line = _to_edge(m, layer, label, x, y)
        values[-7], values[-6] = LINE * line, np.log(to_line / f32(0.02))
        beyond = reach + PAST_EDGE
        values[-5] = np.log(reach / radii[len(INSIDE) - 1]) - 1
        values[-4] = _squashed(_sample(m, layer, x * beyond, y * beyond, eye_z)[2] / f32(0.01))
        values[-3] = _squashed((x * vectors[0, 0] + y * vectors[0, 1]) / f32(0.03))
        values[-2] = 2 * (x * vectors[1, 0] + y * vectors[1, 1]) / distance
        values[-1] = 2 * (x * vectors[2, 0] + y * vectors[2, 1])


@inlined
def _to_edge(m: Array, layer: _Layer, label: int, x: f32, y: f32) -> tuple[Metres, f32, Metres]:
    """How far the object's mask goes along a spoke; and the darkest line well before that, with how far off it is."""
    reach, labels = STRIDE, layer.labels
    darkest, to_darkest, last, to_last = f32(0), STRIDE, f32(0), STRIDE
    before, to_before = last, to_last
    while reach < FURTHEST:
        across, down, _ = _pixel(m, x * reach, y * reach)
        if not (0 <= across < labels.shape[1] - 1 and 0 <= down < labels.shape[0] - 1):
            break
        row, column = int(down + f32(0.5)), int(across + f32(0.5))
        if labels[row, column] != label:
            break
        if before > darkest:  # Two strides behind, or it would be the object's own outline.
            darkest, to_darkest = before, to_before
        before, to_before, last, to_last = last, to_last, f32(layer.lines[row, column, 0]), reach
        reach = max(reach + STRIDE, reach * GROWTH)
    return reach, darkest, to_darkest


@fast_kernel
def _describe_pose(m: Array, vectors: Array, tipping: f32, out: Array) -> None:
    (x, y, z), eye, up = vectors[0], vectors[1], vectors[2]
    rise = x * up[0] + y * up[1] + z * up[2]
    lever = np.sqrt(max(x * x + y * y + z * z - rise * rise, f32(0)))  # Of the object's weight, about the lip.
    out[0], out[1] = np.log(lever / 0.02 + 0.2), np.log(tipping * (lever + 0.005)) / 2 + 1
    out[2], out[3] = _squashed(z / f32(0.03)), 3 * np.sqrt(up[0] ** 2 + up[1] ** 2) - 1
    out[4] = 3 * np.sqrt((eye[0] ** 2 + eye[1] ** 2) / (eye[0] ** 2 + eye[1] ** 2 + eye[2] ** 2)) - 1
    out[5], out[6] = np.log(_pixel_density(m) + 1e-3) + 2, np.log(max(m[2, 3], 0.05) / 0.7)
