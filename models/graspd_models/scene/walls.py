"""Upright walls among a container's points, which are in a frame whose z = 0 is its floor."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, make_pose
from graspd.values.containers import MAX_DIVIDERS, Divider
from graspd_kernels import fast_kernel

BIN = 0.005  # Metres. A wall's points fall in one or two bins.
LIP, LEAN = 0.04, 0.25  # The most that a rim juts out, in metres; and that a wall leans, for each metre up.
OUTSKIRTS = 0.06  # A side's wall is this near its outermost points.
RIM = 0.015  # Points this near the top are of the rim.
MIN_POINTS, MIN_COVER = 10, 0.35  # Of a wall; and the share of its length that they span.
STRETCHES, CLEAR_OF_WALLS = 12, 0.025
MIN_SURE_SPAN, MIN_SPAN = 0.5, 0.65  # Of the way across, for a divider: in points known to be of walls, or in any.
THINNEST, THICKEST = 0.002, 0.012


class Side(NamedTuple):
    foot: float
    """Where its inner face is, along its axis, near the floor. For one that is not seen, where the readings end."""
    rim: float
    """Likewise, near the top."""
    top: float
    is_seen: bool


def squarest_turn(points: Array) -> Array:
    """The turn about z that puts the walls along the axes."""
    some = np.ascontiguousarray(points[:: 1 + len(points) // 1000, :2] - points[:, :2].mean(0))
    angle = 0.0
    for span, count in ((np.pi / 4, 31), (0.05, 21)):
        angles = angle + np.linspace(-span, span, count)
        angle = float(angles[_sharpness(some, angles).argmax()])
    cos, sin = np.cos(angle), np.sin(angle)
    return make_pose([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], (0, 0, 0))


def find_side(walls: Array, inside: Array, eye: Array, axis: int, sign: int) -> Side:
    """The side that lies furthest along `sign` on `axis`. `inside` are points of the floor and the contents."""
    outward, along, heights = sign * walls[:, axis], walls[:, 1 - axis], walls[:, 2]
    first, last = _quantiles(along, 0.01, 0.99)
    clear_of_corners = np.abs(along - (first + last) / 2) < 0.35 * (last - first)
    inmost = _quantiles(sign * inside[:, axis], 0.98)[0] if len(inside) else -np.inf
    (end,) = _quantiles(outward, 0.995)
    unseen = Side(sign * max(end, inmost), 0, 0, False)
    if np.count_nonzero(clear_of_corners) < MIN_POINTS:
        return unseen
    # Flying pixels trail from the rim, so the wall is where points bunch, and not where they end.
    outermost = clear_of_corners & (outward > _quantiles(outward[clear_of_corners], 0.97)[0] - OUTSKIRTS)
    line, (tallest,) = _commonest(outward[outermost]), _quantiles(heights[outermost], 0.97)
    own = (
        clear_of_corners & (outward > line - LIP - LEAN * (tallest - heights)) & (outward < line + BIN + LEAN * heights)
    )
    cover = len(np.unique((along[own] * STRETCHES / (last - first)).astype(int))) / STRETCHES
    if np.count_nonzero(own) < MIN_POINTS or cover < MIN_COVER or inmost > line + LIP:
        return unseen
    outward, heights = outward[own], heights[own]
    (top,) = _quantiles(heights, 0.95)
    (rim,) = _quantiles(outward[heights > top - RIM], 0.15)
    on_face = heights < top - min(RIM, top / 3)
    if np.count_nonzero(on_face) < MIN_POINTS:  # It is black, or edge on.
        return Side(sign * rim, sign * rim, top, True)
    outward, heights = outward[on_face], heights[on_face]
    foot = _commonest(outward[heights <= _quantiles(heights, 0.35)[0]])
    if sign * eye[axis] > foot:  # That was its outer face.
        foot = max(foot - THICKEST, min(rim, foot - THINNEST))
    return Side(sign * foot, sign * max(foot, rim), top, True)


def dividers_in(walls: Array, contents: Array, half: Array, height: float) -> tuple[Divider, ...]:
    """The points are from the container's middle. What was taken for contents may be a divider too."""
    points = np.concatenate([walls, contents])
    is_inner = (np.abs(points[:, :2]) < half - CLEAR_OF_WALLS).all(1) & (points[:, 2] > 0.25 * height)
    inner, is_wall = points[is_inner], (np.arange(len(points)) < len(walls))[is_inner]
    dividers: list[Divider] = []
    for axis in (0, 1) if len(inner) >= MIN_POINTS else ():
        places = ((inner[:, axis] + half[axis]) / BIN).astype(int)
        stretches = (STRETCHES * (inner[:, 1 - axis] / half[1 - axis] + 1) / 2).astype(int)
        cells, size = places * STRETCHES + stretches, (int(2 * half[axis] / BIN) + 1, STRETCHES)
        every, sure = (np.bincount(each, minlength=size[0] * size[1]).reshape(size) for each in (cells, cells[is_wall]))
        every, sure = every[:-1] + every[1:], sure[:-1] + sure[1:]
        # A divider goes most of the way across, and unlike a row of cartons has nothing beside it.
        beside = np.maximum(np.roll(every, 3, axis=0), np.roll(every, -3, axis=0))
        spans = np.count_nonzero((sure > 0) & (every > beside), axis=1) / MIN_SURE_SPAN
        spans = np.maximum(spans, np.count_nonzero(every > 3 * beside, axis=1) / MIN_SPAN) / STRETCHES
        counts = np.where(spans >= 1, every.sum(1), 0)
        while counts.any() and len(dividers) < MAX_DIVIDERS:
            peak = int(counts.argmax())
            own = inner[(places == peak) | (places == peak + 1)]
            dividers.append(Divider(axis, float(np.median(own[:, axis])), min(_quantiles(own[:, 2], 0.95)[0], height)))
            counts[max(peak - 4, 0) : peak + 5] = 0
    return tuple(dividers)


def _quantiles(values: Array, *shares: float) -> list[float]:
    """`np.quantile` takes ten times as long over so few."""
    ordered = np.sort(values)
    return [float(ordered[int(share * len(ordered))]) for share in shares]


def _commonest(values: Array) -> float:
    """The median of the densest centimetre. A divider's end or a rib does not move it."""
    ordered = np.sort(values)
    ends = np.searchsorted(ordered, ordered + 2 * BIN)
    start = int((ends - np.arange(len(ordered))).argmax())
    return float(ordered[(start + ends[start]) // 2])


@fast_kernel
def _sharpness(points: Array, angles: Array) -> Array:
    """How tightly the points bunch along both axes, once turned back by each angle."""
    scores, counts = np.zeros(len(angles)), np.empty((2, 512))
    for index, angle in enumerate(angles):
        cos, sin = np.cos(angle) / BIN, np.sin(angle) / BIN
        counts[:] = 0
        for i in range(len(points)):
            x, y = points[i, 0], points[i, 1]
            for axis, turned in enumerate((cos * x + sin * y, cos * y - sin * x)):
                place = min(max(turned + 256, 0), 510)
                counts[axis, int(place)] += 1 - (place - int(place))
                counts[axis, int(place) + 1] += place - int(place)
        for axis in range(2):
            for k in range(511):
                scores[index] += (counts[axis, k] + counts[axis, k + 1]) ** 2
    return scores
