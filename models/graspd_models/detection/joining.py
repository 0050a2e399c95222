"""Joining pieces into objects, likeliest pair first. A small learned network judges each pair, touching or not,
so that an object cut in two by an occluder comes out whole."""

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel, kernel
from graspd_models.detection import pieces as p
from graspd_models.detection.pieces import Pieces

FEATURES, HIDDEN = 30, 96
MAX_VOTE_GAP = 0.22  # Metres. Pieces that vote further apart are not worth judging.
NOISE = 0.0015**2  # Keeps a flat piece's covariance invertible.
LINE_SAMPLES = 16
# A logit. A split costs twice what a merge does: half a thing is taken off centre, in too small a box.
SPLIT_COST = 0.7
LIKE_COLOR, SAME_TOP = 0.15, 0.004
SIZEABLE, DARK, ONE_HUE = 30, 0.04, 0.03  # Pixels; light added, as dark things have no hue; and a share of the light.


def is_one_hue(pieces: Pieces) -> bool:
    """Whether several pieces are all alike in colour. The joiner would take that as a sign that they are one thing."""
    sums = pieces.sums[pieces.sums[:, p.PIXELS] >= SIZEABLE]
    colors = sums[:, p.COLOR : p.COLOR + 3] / sums[:, p.PIXELS, None] + DARK
    return len(sums) >= 3 and bool(np.ptp(colors / colors.sum(1, keepdims=True), axis=0).max() < ONE_HUE)


@fast_kernel
def join_pieces(pieces: Pieces, depth: Array, layer: Array, head: Array, trusts_color: bool) -> None:
    """Join in place. `layer` is FEATURES×HIDDEN; a constant feature carries its bias, and `head` ends with its own.
    Unless it `trusts_color`, pieces that do not touch must be equally tall."""
    count = len(pieces.group)
    logits, features, hidden = (
        np.full((count, count), -1.0, np.float32),
        np.empty(FEATURES, np.float32),
        np.empty(HIDDEN, np.float32),
    )

    def judge(a: int, b: int) -> None:
        logit = -1.0
        is_plain = pieces.borders[a, b, p.LENGTH] > 0 or abs(pieces.tops[a] - pieces.tops[b]) < SAME_TOP
        if (trusts_color or is_plain) and describe_pair(pieces, depth, a, b, features):
            hidden[:] = 0
            for i in range(FEATURES):
                for j in range(HIDDEN):
                    hidden[j] += features[i] * layer[i, j]
            logit = head[HIDDEN] + SPLIT_COST
            for j in range(HIDDEN):
                logit += max(hidden[j], 0) * head[j]
        logits[a, b] = logits[b, a] = logit

    for a in range(1, count):
        for b in range(1, a):
            judge(a, b)
    while True:
        a, b = divmod(int(logits.argmax()), count)
        if logits[a, b] <= 0:
            return
        merge(pieces, a, b)
        logits[b], logits[:, b] = -1, -1
        for other in range(1, count):
            if other != a:
                judge(a, other)


@kernel
def merge(pieces: Pieces, kept: int, gone: int) -> None:
    for column in range(p.COLUMNS):
        pieces.sums[kept, column] += pieces.sums[gone, column]
        pieces.sums[gone, column] = 0
    pieces.tops[kept] = max(pieces.tops[kept], pieces.tops[gone])
    for other in range(len(pieces.group)):
        for layer in range(3):
            pieces.borders[kept, other, layer] += pieces.borders[gone, other, layer]
            pieces.borders[other, kept, layer] = pieces.borders[kept, other, layer]
        if pieces.group[other] == gone:
            pieces.group[other] = kept


@fast_kernel
def describe_pair(pieces: Pieces, depth: Array, a: int, b: int, out: Array) -> bool:
    """Write the pair's features to `out`, unless it cannot be one object."""
    sums = pieces.sums
    if sums[a, p.PIXELS] < sums[b, p.PIXELS]:
        a, b = b, a
    large, small = sums[a, p.PIXELS], sums[b, p.PIXELS]
    if small == 0:
        return False
    votes, length = _gap(sums, a, b, p.VOTE), pieces.borders[a, b, p.LENGTH]
    if votes > MAX_VOTE_GAP and length == 0:
        return False
    apart, seam = _gap(sums, a, b, p.POINT), pieces.borders[a, b, p.SEAM] / max(length, 1)
    (volume_a, area_a), (volume_b, area_b), (volume, area) = (
        _spread(sums, a, a),
        _spread(sums, b, b),
        _spread(sums, a, b),
    )
    in_front, level, behind = _along_line(pieces, a, b, depth)
    between = max(in_front + level + behind, 1)
    (girth_a, rise_a), (girth_b, rise_b) = _cross_section(sums, a, b), _cross_section(sums, b, a)
    values = (
        1.0,
        np.log(large) / 2 - 3,
        np.log(small) / 2 - 2,
        1.0 if length > 0 else 0.0,
        np.log1p(length) / 2.0,
        min(length / np.sqrt(small), 3.0),
        3.0 * seam,
        3.0 * np.sqrt(seam),
        pieces.borders[a, b, p.STEP] / max(length, 1) / 0.007,
        np.log(votes / 0.03 + 0.1),
        np.log(apart / 0.05 + 0.1),
        min(votes / (apart + 0.005), 2.0) * 2 - 1,
        sums[a, p.REACH] / large / 0.03 - 1,
        sums[b, p.REACH] / small / 0.03 - 1,
        # How much bulkier the two are together than apart: little, if they share a plane or a line.
        (volume - (large * volume_a + small * volume_b) / (large + small)) / 2,
        (volume - area - min(volume_a - area_a, volume_b - area_b)) / 2,
        np.log(abs(pieces.tops[a] - pieces.tops[b]) / 0.01 + 0.2),
        np.log(abs(sums[a, p.POINT + 2] / large - sums[b, p.POINT + 2] / small) / 0.01 + 0.2),
        3 * np.sqrt(_gap(sums, a, b, p.COLOR)),
        2 * in_front / between,
        2 * level / between,
        2 * behind / between,
        2 * between / LINE_SAMPLES,
        # Two ends of one object have the same cross-section.
        np.log(abs(girth_a - girth_b) + 0.05),
        np.log(abs(rise_a - rise_b) + 0.05),
        (min(girth_a, girth_b) + 8) / 2,
        4 * (1 - sums[b, p.OBJECTNESS] / small),
        min(sums[a, p.DEPTH] / large, 2.0) - 0.7,
        # In a crowd, two like pieces are often two like things. Among a few they seldom are.
        np.log(len(pieces.group)) - 2.5,
        np.log(1 + _look_alikes(sums, a)) - 0.7,
    )
    for i in range(FEATURES):
        out[i] = values[i]
    return True


@fast_kernel
def _look_alikes(sums: Array, a: int) -> int:
    """How many other pieces have about this one's size and colour."""
    count = 0
    for other in range(1, len(sums)):
        if other != a and 0.5 * sums[a, p.PIXELS] < sums[other, p.PIXELS] < 2 * sums[a, p.PIXELS]:
            count += _gap(sums, a, other, p.COLOR) < LIKE_COLOR
    return count


@fast_kernel
def _gap(sums: Array, a: int, b: int, first: int) -> float:
    """The distance between two pieces' means of three columns."""
    squared = 0.0
    for column in range(first, first + 3):
        squared += (sums[a, column] / sums[a, p.PIXELS] - sums[b, column] / sums[b, p.PIXELS]) ** 2
    return float(np.sqrt(squared))


@fast_kernel
def _covariance(sums: Array, a: int, b: int, i: int, j: int) -> float:
    """Of two pieces' points together, along axes `i` and `j`."""
    count, product, first, second = (
        sums[a, p.PIXELS] + sums[b, p.PIXELS],
        p.PRODUCTS + 3 * i + j,
        p.POINT + i,
        p.POINT + j,
    )
    means = (sums[a, first] + sums[b, first]) * (sums[a, second] + sums[b, second]) / count**2
    return float((sums[a, product] + sums[b, product]) / count - means + NOISE * (i == j))


@fast_kernel
def _cross_section(sums: Array, a: int, b: int) -> tuple[float, float]:
    """Logarithms of `a`'s variance across the line to `b`, and of its variance in height."""
    total, along, length = 0.0, 0.0, 1e-9
    for i in range(3):
        step = sums[a, p.POINT + i] / sums[a, p.PIXELS] - sums[b, p.POINT + i] / sums[b, p.PIXELS]
        total, length = total + _covariance(sums, a, a, i, i), length + step * step
        for j in range(3):
            other = sums[a, p.POINT + j] / sums[a, p.PIXELS] - sums[b, p.POINT + j] / sums[b, p.PIXELS]
            along += step * other * _covariance(sums, a, a, i, j)
    return np.log(max(total - along / length, NOISE)), np.log(max(_covariance(sums, a, a, 2, 2), NOISE))


@fast_kernel
def _spread(sums: Array, a: int, b: int) -> tuple[float, float]:
    """Logarithms of the product of all three variances of two pieces' points, and roughly of the two largest."""
    xx, yy, zz = _covariance(sums, a, b, 0, 0), _covariance(sums, a, b, 1, 1), _covariance(sums, a, b, 2, 2)
    xy, xz, yz = _covariance(sums, a, b, 0, 1), _covariance(sums, a, b, 0, 2), _covariance(sums, a, b, 1, 2)
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    minors = xx * yy - xy * xy + xx * zz - xz * xz + yy * zz - yz * yz
    return np.log(max(determinant, NOISE**3)), np.log(max(minors, NOISE**2))


@fast_kernel
def _along_line(pieces: Pieces, a: int, b: int, depth: Array) -> tuple[int, int, int]:
    """Of samples on the line between two pieces that show something else: how many are nearer, level, and further."""
    sums, in_front, level, behind = pieces.sums, 0, 0, 0
    for sample in range(1, LINE_SAMPLES + 1):
        share = sample / (LINE_SAMPLES + 1)
        of_a, of_b = share / sums[a, p.PIXELS], (1 - share) / sums[b, p.PIXELS]
        row = round(sums[a, p.ROW] * of_a + sums[b, p.ROW] * of_b)
        column = round(sums[a, p.COLUMN] * of_a + sums[b, p.COLUMN] * of_b)
        owner = pieces.group[pieces.image[row, column]]
        if depth[row, column] > 0 and owner != a and owner != b:
            offset = depth[row, column] - sums[a, p.DEPTH] * of_a - sums[b, p.DEPTH] * of_b
            in_front, level, behind = (
                in_front + (offset < -0.012),
                level + (abs(offset) <= 0.012),
                behind + (offset > 0.012),
            )
    return in_front, level, behind
