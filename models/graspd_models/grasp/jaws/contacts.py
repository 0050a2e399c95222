"""What the critic reads of the surface that the fingers will close on."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, greatest, inlined, least
from graspd_models.collision.points import Metres, f32
from graspd_models.grasp.jaws.hand import Hand, tip_at
from graspd_models.grasp.jaws.point_features import NEAR, marked, soft, write_point

COLUMNS, ROWS, GRID_LENGTH = 4, 6, f32(0.05)
GRID_POINTS = 160  # At most this many fill a grid.
CONTACT_VALUES = 11
CONTACT_X = (3, 4)  # Those whose sign changes with x's.
BAND = f32(0.005)  # Points this close to the outermost make up a contact, and the closer count for more.


@inlined
def _around_jaws(hand: Hand, half_opening: Metres, x: Metres, y: Metres, z: Metres) -> bool:
    return bool((abs(x) < f32(2) * hand.finger_x + f32(0.004)) & (abs(y) < half_opening + NEAR) & (z < hand.tip + NEAR))


@fast_kernel
def describe_surface(
    local: Array,
    owners: Array,
    label: np.int32,
    doubts: Array,
    hand: Hand,
    jaws: tuple[Metres, Metres],
    marks: Array,
    picked: Array,
    points: Array,
    touch: Array,
    sides: Array,
) -> None:
    """Describe how the points owned by `label` lie between the jaws, given as half the opening and half the width.

    Measured points have no `doubts`.
    """
    xs, ys, zs, (half_opening, half_width) = local[0], local[1], local[2], jaws
    tip, length = tip_at(hand, half_width), min(hand.tip - hand.face, GRID_LENGTH)
    low, high = f32(1), f32(-1)
    for i in range(len(owners)):
        x, y, z, own = xs[i], ys[i], zs[i], owners[i] == label
        # The last row lies beyond the fingertips, and the outer columns beside the fingers.
        column = np.int32(min(max(x / hand.finger_x + f32(2), f32(0)), f32(COLUMNS - 1)))
        row = np.int32(min(max(((z - tip) / length + f32(1)) * f32(ROWS - 1), f32(0)), f32(ROWS - 1)))
        marks[i] = 1 + column * ROWS + row if own & _around_jaws(hand, half_opening, x, abs(y), z) else 0
    for i in range(len(owners)):
        held = (owners[i] == label) & (abs(xs[i]) < hand.finger_x) & (zs[i] < tip) & (abs(ys[i]) < half_opening)
        away = f32(0) if held else f32(10)
        low, high = least(low, ys[i] + away), greatest(high, ys[i] - away)
    found, flat = marked(marks, len(owners), picked), touch.reshape(touch.size)
    _describe_contact(local, doubts, picked[:found], hand, half_opening, tip, f32(-1), -low, sides[0])
    _describe_contact(local, doubts, picked[:found], hand, half_opening, tip, f32(1), high, sides[1])
    for k in range(len(flat)):
        flat[k] = -1
    for k in range(0, found, 1 + found // GRID_POINTS):
        y, left = ys[picked[k]], np.uint32(marks[picked[k]] - 1)
        right = np.uint32(left + len(flat) // 2)
        flat[left], flat[right] = greatest(flat[left], -y), greatest(flat[right], y)
    for k in range(len(flat)):
        flat[k] = f32(1.3) - soft(half_width - flat[k], f32(0.008))
    for slot in range(min(found, len(points))):
        i = picked[slot * found // min(found, len(points))]
        trust = -soft(doubts[i], f32(0.003)) if len(doubts) else f32(1)
        write_point(points[slot], xs[i], ys[i], zs[i], half_width - abs(ys[i]), True, trust)


@fast_kernel
def _describe_contact(
    local: Array,
    doubts: Array,
    near: Array,
    hand: Hand,
    half_opening: Metres,
    tip: Metres,
    side: Metres,
    extent: Metres,
    out: Array,
) -> None:
    """Where one finger will press, how broadly, and how the surface slopes there. The outermost point, `extent` from
    the middle, is as noisy as the sensor, so a plane is fitted to those near it."""
    mm, stride = f32(1000), 1 + len(near) // (2 * GRID_POINTS)
    total = xs = zs = ds = xx = zz = xz = xd = zd = dd = doubt = f32(0)
    for k in range(0, len(near), stride):
        i = near[k]
        x, z, depth = local[0, i] * mm, (local[2, i] - tip) * mm, extent - side * local[1, i]
        if 0 <= depth < BAND and abs(x) < hand.finger_x * mm and z < 0:
            weight, d = f32(1) - depth / BAND, depth * mm
            total += weight
            xs, zs, ds = xs + weight * x, zs + weight * z, ds + weight * d
            xx, zz, dd = xx + weight * x * x, zz + weight * z * z, dd + weight * d * d
            xz, xd, zd = xz + weight * x * z, xd + weight * x * d, zd + weight * z * d
            doubt += weight * doubts[i] if len(doubts) else f32(0)
    each, gap = f32(1) / max(total, f32(1e-3)), half_opening - extent
    x, z, d = xs * each, zs * each, ds * each
    # A square millimetre more of spread keeps the slopes of a few points near level.
    xx, zz, dd = xx * each - x * x + f32(1), zz * each - z * z + f32(1), dd * each - d * d
    xz, xd, zd = xz * each - x * z, xd * each - x * d, zd * each - z * d
    determinant = max(xx * zz - xz * xz, f32(1))
    slope_x, slope_z = (xd * zz - zd * xz) / determinant, (zd * xx - xd * xz) / determinant
    out[0] = f32(2) * soft(gap, f32(0.003)) - f32(2.5)
    out[1] = f32(2) * soft(gap + d / mm, f32(0.004)) - f32(2.5)
    out[2] = np.log1p(total * stride) - 1.5
    out[3], out[4] = x / 4, f32(2) * soft(slope_x, f32(0.4))
    out[5], out[6] = f32(2) * soft(z, f32(12)) + 2, f32(2) * soft(slope_z, f32(0.4))
    out[7], out[8] = np.sqrt(abs(xx)) / 2 - 1.5, np.sqrt(abs(zz)) / 4 - 1.5
    out[9] = 2 * np.sqrt(abs(dd - slope_x * xd - slope_z * zd)) - 1
    out[10] = f32(3) * soft(doubt * each, f32(0.002)) - f32(2.5)
