"""From the detector's maps to objects: cut the foreground where objects meet, then rejoin what belongs together."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.kernels import kernel
from graspd.plan import MAX_OBJECTS
from graspd_models.scene import Scene

CUT_LOGIT = -1.0  # Cutting too eagerly is safe, as pieces are rejoined; a missed cut is not undone.
MIN_PIECE_PIXELS, MIN_OBJECT_PIXELS = 4, 20
MAX_PIECES = 1024
GROWTH_ROUNDS = 4
JOIN_DISTANCE, JOIN_SHARE = 0.012, 0.25  # Centres agree within these metres plus this share of the pieces' reach.
MIN_CONFIDENCE = 0.8  # Mean probability of "an object" over a whole mask.
MIN_HEIGHT = 0.004  # Anything flatter is a mark on the table.


def group_pixels(logits: Array, to_centre: Array, scene: Scene) -> Array:
    height, width = scene.depth.shape
    objectness, meeting = logits[:, :height, :width]
    foreground = (objectness > 0) & (scene.depth > 0)
    cores = (foreground & (meeting < CUT_LOGIT)).view(np.uint8)
    count, pieces = cv2.connectedComponents(cores, connectivity=4)
    sums = _piece_sums(
        pieces, count, np.ascontiguousarray(objectness), to_centre, scene.depth, scene.pinhole, scene.points
    )
    labels: Array = _grow(_label_of_piece(sums)[pieces], foreground, scene.depth)
    return labels


def _label_of_piece(sums: Array) -> Array:
    """Join pieces that vote for one centre, largest first, and number the groups that look like objects."""
    order = np.argsort(-sums[1:, 0], kind="stable")[:MAX_PIECES] + 1
    order = order[sums[order, 0] >= MIN_PIECE_PIXELS]
    group_of, groups = _join(sums[order])
    pixels, confidence, top = groups[:, 0], groups[:, 5] / np.maximum(groups[:, 0], 1), groups[:, 6]
    kept = np.flatnonzero((pixels >= MIN_OBJECT_PIXELS) & (confidence >= MIN_CONFIDENCE) & (top >= MIN_HEIGHT))
    kept = kept[np.argsort(-pixels[kept], kind="stable")][:MAX_OBJECTS]
    label_of_group, label_of_piece = np.zeros(len(groups), np.int32), np.zeros(len(sums), np.int32)
    label_of_group[kept] = np.arange(1, len(kept) + 1)
    label_of_piece[order] = label_of_group[group_of]
    return label_of_piece


@kernel
def _piece_sums(
    pieces: Array, count: int, objectness: Array, to_centre: Array, depth: Array, pinhole: Array, points: Array
) -> Array:
    """For each piece: pixels; sums of the voted centre (3), the vote's length and the probability; its top."""
    fx, fy, cx, cy = pinhole
    sums = np.zeros((count, 7))
    for row in range(pieces.shape[0]):
        for column in range(pieces.shape[1]):
            piece, z = pieces[row, column], depth[row, column]
            if piece:
                dx, dy, dz = to_centre[:, row // 4, column // 4]
                sums[piece, 0] += 1
                sums[piece, 1] += (column - cx) / fx * z + dx
                sums[piece, 2] += (row - cy) / fy * z + dy
                sums[piece, 3] += z + dz
                sums[piece, 4] += np.sqrt(dx * dx + dy * dy + dz * dz)
                sums[piece, 5] += 1 / (1 + np.exp(-objectness[row, column]))
                sums[piece, 6] = max(sums[piece, 6], abs(points[row, column, 2]))
    return sums


@kernel
def _join(sums: Array) -> tuple[Array, Array]:
    groups, group_of = np.zeros_like(sums), np.arange(len(sums))
    for piece in range(len(sums)):
        best = 1.0
        for group in range(piece):
            if groups[group, 0]:
                gap = 0.0
                for axis in range(1, 4):
                    gap += (sums[piece, axis] / sums[piece, 0] - groups[group, axis] / groups[group, 0]) ** 2
                reach = min(sums[piece, 4] / sums[piece, 0], groups[group, 4] / groups[group, 0])
                # A scrap's vote is rough, and it is more often part of something than a thing itself.
                allowed = (JOIN_DISTANCE + JOIN_SHARE * reach) * (2 if sums[piece, 0] < 2 * MIN_OBJECT_PIXELS else 1)
                if np.sqrt(gap) / allowed < best:
                    best, group_of[piece] = np.sqrt(gap) / allowed, group
        for column in range(6):
            groups[group_of[piece], column] += sums[piece, column]
        groups[group_of[piece], 6] = max(groups[group_of[piece], 6], sums[piece, 6])
    return group_of, groups


@kernel
def _grow(labels: Array, foreground: Array, depth: Array) -> Array:
    """Give each cut-away pixel the label of the neighbour closest to it in depth."""
    height, width = labels.shape
    rows, columns = np.nonzero(foreground & (labels == 0))
    found = np.zeros(len(rows), np.int32)
    for _ in range(GROWTH_ROUNDS):
        for i in range(len(rows)):
            row, column = rows[i], columns[i]
            if found[i]:
                continue
            gap = 0.03 * depth[row, column]
            for r in range(max(row - 1, 0), min(row + 2, height)):
                for c in range(max(column - 1, 0), min(column + 2, width)):
                    if labels[r, c] and abs(depth[r, c] - depth[row, column]) < gap:
                        found[i], gap = labels[r, c], abs(depth[r, c] - depth[row, column])
        for i in range(len(rows)):
            labels[rows[i], columns[i]] = found[i]
    return labels
