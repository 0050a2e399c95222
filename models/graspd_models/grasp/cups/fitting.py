"""Fitting a cup to an object: where its lip meets what was measured, and what room it has on the way in."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.cups import Cup
from graspd.values.plan import APPROACH_DISTANCE
from graspd.values.reasons import Reason
from graspd_kernels import fast_kernel, inlined, least
from graspd_models.collision.obstacles import Nearby, Obstacles, gather
from graspd_models.collision.points import Metres, f32, to_grasp_frame
from graspd_models.grasp.checks.check import BODY_CLEARANCE, SHAPE_MARGIN
from graspd_models.scene.plane_fitting import thinnest_direction

BEFORE, BEYOND = f32(0.2), f32(0.05)  # Metres along the approach, within which the surface is sought.
SMALLEST_PATCH = 0.011  # Metres in radius. A smaller one has too few readings for a normal.
AT_THE_MIDDLE = f32(0.5)  # Of the patch's radius.
MIN_MEASURED_POINTS = 8
LOPSIDED = 0.3  # Of the patch's radius: readings whose middle is this far off the axis are at an edge.
LEAST_SKIN = 0.006  # Metres in front of the lip that are left to the critic, since noise reaches that high.
OWN_SKIN = f32(0.02)  # Likewise for the object's predicted points, which are rougher.
ROOMY = f32(0.012)


class Stem(NamedTuple):
    """A cup as the kernels see it, in float32 so that loops over points vectorise."""

    lip: Metres
    patch: Metres
    """The radius within which readings give the surface."""
    skin: Metres
    radius: Metres
    length: Metres
    body_radius: Metres
    back: Metres
    """How far behind the lip the body's back is when the approach begins."""

    @classmethod
    def of(cls, cup: Cup) -> Stem:
        return cls(
            lip=f32(cup.radius),
            patch=f32(max(cup.radius, SMALLEST_PATCH)),
            skin=f32(max(min(cup.travel, 0.015), cup.radius * np.tan(cup.max_tilt), LEAST_SKIN)),
            radius=f32(cup.stem_diameter / 2),
            length=f32(cup.stem_length),
            body_radius=f32(cup.body_diameter / 2),
            back=f32(cup.stem_length + cup.body_length + APPROACH_DISTANCE),
        )


@fast_kernel
def seat_lips(poses: Array, labels: Array, stem: Stem, obstacles: Obstacles, nearby: Nearby) -> tuple[Array, Array]:
    """Slide each pose along its approach, in place, onto its object. Returns reasons and the inward normals there."""
    reasons, normals = np.empty(len(poses), np.uint8), np.empty((len(poses), 3), f32)
    scatter = np.empty((3, 3))
    for i in range(len(poses)):
        pose = poses[i]
        to_grasp_frame(pose, obstacles.centres, 0, len(obstacles.radii), nearby.centres, 0)
        xs, ys, zs = nearby.centres[0], nearby.centres[1], nearby.centres[2]
        for cell in range(len(xs)):
            gap = _from_cylinder(xs[cell], ys[cell], zs[cell], stem.patch, -BEFORE, BEYOND)
            nearby.gaps[cell] = gap - obstacles.radii[cell]
        count = gather(obstacles, pose, f32(0), nearby)
        reason, depth, (x, y, z) = _surface(nearby, count, labels[i], stem.patch, scatter)
        reasons[i] = reason.value
        for row in range(3):
            pose[row, 3] += depth * pose[row, 2]
            normals[i, row] = pose[row, 0] * x + pose[row, 1] * y + pose[row, 2] * z
    return reasons, normals


@fast_kernel
def _surface(
    nearby: Nearby, count: int, label: int, patch: Metres, scatter: Array
) -> tuple[Reason, float, tuple[float, float, float]]:
    """The plane of the object's readings around the first that the axis meets: its depth there, and its normal."""
    xs, ys, zs, owners = nearby.points[0, :count], nearby.points[1, :count], nearby.points[2, :count], nearby.owners
    first, ahead = f32(1), (0.0, 0.0, 1.0)
    for i in range(count):
        is_met = (owners[i] == label) & (xs[i] * xs[i] + ys[i] * ys[i] < (AT_THE_MIDDLE * patch) ** 2)
        first = least(first, zs[i] + (f32(0) if is_met else f32(10)))
    if first > BEYOND:
        return Reason.MISSES, 0.0, ahead
    n = sx = sy = sz = xx = yy = zz = xy = xz = yz = f32(0)
    for i in range(count):
        x, y, z = xs[i], ys[i], zs[i] - first
        weight = f32((owners[i] == label) & (x * x + y * y < patch * patch) & (abs(z) < f32(1.5) * patch))
        x, y, z = weight * x, weight * y, weight * z
        n, sx, sy, sz = n + weight, sx + x, sy + y, sz + z
        xx, yy, zz, xy, xz, yz = xx + x * x, yy + y * y, zz + z * z, xy + x * y, xz + x * z, yz + y * z
    if n < MIN_MEASURED_POINTS:
        return Reason.UNSEEN, 0.0, ahead
    scatter[0, 0], scatter[1, 1], scatter[2, 2] = xx - sx * sx / n, yy - sy * sy / n, zz - sz * sz / n
    scatter[0, 1] = scatter[1, 0] = xy - sx * sy / n
    scatter[0, 2] = scatter[2, 0] = xz - sx * sz / n
    scatter[1, 2] = scatter[2, 1] = yz - sy * sz / n
    a, b, c = thinnest_direction(scatter)
    if np.hypot(sx, sy) > LOPSIDED * patch * n or not abs(c) > 0.2:
        return Reason.CANNOT_SEAL, 0.0, ahead
    sign = np.sign(c)
    return Reason.NONE, float(first + (sz + (a * sx + b * sy) / c) / n), (sign * a, sign * b, sign * c)


@fast_kernel
def clearances(poses: Array, labels: Array, stem: Stem, obstacles: Obstacles, nearby: Nearby) -> Array:
    """Metres, up to ROOMY, between anything and all that each cup sweeps on its way in; negative inside."""
    metres = np.empty(len(poses), f32)
    for i in range(len(poses)):
        to_grasp_frame(poses[i], obstacles.centres, 0, len(obstacles.radii), nearby.centres, 0)
        xs, ys, zs = nearby.centres[0], nearby.centres[1], nearby.centres[2]
        for cell in range(len(xs)):
            nearby.gaps[cell] = _from_sweep(stem, xs[cell], ys[cell], zs[cell]) - obstacles.radii[cell]
        count = gather(obstacles, poses[i], ROOMY, nearby)
        metres[i] = _clearance(nearby, count, labels[i], stem)
    return metres


@fast_kernel
def _clearance(nearby: Nearby, count: int, label: int, stem: Stem) -> Metres:
    xs, ys, zs, owners = nearby.points[0, :count], nearby.points[1, :count], nearby.points[2, :count], nearby.owners
    nearest, predicted = ROOMY, np.int32(-label)
    for i in range(count):
        is_surface = zs[i] > -(max(OWN_SKIN, stem.skin) if owners[i] == predicted else stem.skin)
        margin = SHAPE_MARGIN if owners[i] < 0 else f32(0)
        nearest = least(nearest, _from_sweep(stem, xs[i], ys[i], zs[i]) - margin + f32(is_surface))
    return nearest


@inlined
def _from_sweep(stem: Stem, x: Metres, y: Metres, z: Metres) -> Metres:
    """The lip sweeps its own width, and the stem behind it another."""
    lip = _from_cylinder(x, y, z, stem.lip, -f32(APPROACH_DISTANCE) - stem.skin, f32(0))
    shaft = _from_cylinder(x, y, z, stem.radius, -stem.back, f32(0))
    body = _from_cylinder(x, y, z, stem.body_radius, -stem.back, -stem.length)
    return min(min(lip, shaft), body - BODY_CLEARANCE)


@inlined
def _from_cylinder(x: Metres, y: Metres, z: Metres, radius: Metres, low: Metres, high: Metres) -> Metres:
    """Never more than the true distance."""
    return max(f32(np.sqrt(x * x + y * y)) - radius, max(low - z, z - high))
