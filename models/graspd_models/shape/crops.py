"""What the shape network reads: an RGB-D crop and a mask around each object, and the crop's camera."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.scene.scan import NO_COLOR, Scan

SIDE, CHANNELS, CAMERA_VALUES = 32, 11, 10
CROP_X, CAMERA_X = 4, (2, 4)  # The channel and the camera values whose sign a mirror changes.
ANCHORS = 256
POINTS_PER_ANCHOR = 4
MARGIN = 1.3  # The surroundings show where an object ends, and where it is only hidden.
MIN_PIXELS = 3


@dataclass(frozen=True)
class Crops:
    """One row an object. Its points are `centre + radius * p`, for p as the network reads and writes them."""

    labels: list[int]
    centres: Array
    radii: Array
    inputs: dict[str, Array]

    def to_table(self, points: Array) -> Array:
        placed: Array = self.centres[:, None] + self.radii[:, None, None] * points
        return placed


def crop_objects(scan: Scan, labels: Array) -> Crops:
    """Crops of the labelled objects that have readings, in the order of their labels."""
    pixels = np.flatnonzero((labels != 0) & (scan.depth > 0))
    owners = labels.ravel()[pixels]
    order = np.argsort(owners, kind="stable")
    names, starts, counts = np.unique(owners[order], return_index=True, return_counts=True)
    names, starts, counts = (values[counts >= MIN_PIXELS] for values in (names, starts, counts))
    rows = len(names)
    centres, radii = np.empty((rows, 3), np.float32), np.empty(rows, np.float32)
    inputs: dict[str, Array] = {
        "crop": np.zeros((rows, CHANNELS, SIDE, SIDE), np.float32),
        "camera": np.empty((rows, CAMERA_VALUES), np.float32),
        "anchors": np.empty((rows, ANCHORS, 3), np.float32),
        "cells": np.empty((rows, ANCHORS), np.int64),
    }
    color = NO_COLOR if scan.color is None else scan.color
    eye, pixels = scan.table_from_camera[:3, 3].astype(np.float32), pixels[order]
    for i in range(rows):
        own = pixels[starts[i] : starts[i] + counts[i]]
        radii[i] = _crop(
            own,
            labels,
            scan.depth,
            color,
            scan.points,
            scan.pinhole,
            eye,
            centres[i],
            *(values[i] for values in inputs.values()),
        )
    return Crops(names.tolist(), centres, radii, inputs)


@kernel
def _crop(
    own: Array,
    labels: Array,
    depth: Array,
    color: Array,
    points: Array,
    pinhole: Array,
    eye: Array,
    centre: Array,
    crop: Array,
    camera: Array,
    anchors: Array,
    cells: Array,
) -> float:
    height, width = depth.shape
    fx, fy, cx, cy = pinhole
    top, bottom, left, right = own[0] // width, own[-1] // width, (own % width).min(), (own % width).max()
    label = labels[top, own[0] % width]
    side = max(bottom - top + 1, right - left + 1, 8) * MARGIN
    first_row, first_column = (top + bottom - side) / 2, (left + right - side) / 2
    distance = 0.0
    centre[:] = 0
    for i in range(ANCHORS):
        # Golden-ratio steps spread the anchors evenly, whichever of them are taken.
        row, column = divmod(own[int(i * 0.6180339887 % 1 * len(own))], width)
        distance += depth[row, column] / ANCHORS
        cells[i] = int((row - first_row) / side * SIDE / 2) * (SIDE // 2) + int(
            (column - first_column) / side * SIDE / 2
        )
        for axis in range(3):
            anchors[i, axis] = points[row, column, axis]
            centre[axis] += points[row, column, axis] / ANCHORS
    radius = side / MARGIN / 2 * distance / fx
    for i in range(ANCHORS):
        for axis in range(3):
            anchors[i, axis] = (anchors[i, axis] - centre[axis]) / radius
    for i in range(SIDE):
        for j in range(SIDE):
            row, column = round(first_row + (i + 0.5) * side / SIDE), round(first_column + (j + 0.5) * side / SIDE)
            if 0 <= row < height and 0 <= column < width and depth[row, column] > 0:
                crop[0, i, j] = 1
                for channel in range(3 if len(color) else 0):
                    crop[8 + channel, i, j] = color[row, column, channel] / 255
                crop[1, i, j] = min(max((depth[row, column] - distance) / radius, -2), 2)
                crop[2, i, j] = min(max(points[row, column, 2] / radius, -0.5), 3)
                if labels[row, column] == label:
                    crop[3, i, j] = 1
                    for axis in range(3):
                        crop[4 + axis, i, j] = min(max((points[row, column, axis] - centre[axis]) / radius, -3), 3)
                elif labels[row, column] != 0:
                    crop[7, i, j] = 1
    # The crop's own intrinsics, as angles, then the view's direction and the scale.
    camera[0], camera[1] = 4 * side / fx, 4 * side / fy
    camera[2], camera[3] = (first_column + side / 2 - cx) / fx, (first_row + side / 2 - cy) / fy
    length = np.sqrt((centre[0] - eye[0]) ** 2 + (centre[1] - eye[1]) ** 2 + (centre[2] - eye[2]) ** 2)
    for axis in range(3):
        camera[4 + axis] = (centre[axis] - eye[axis]) / length
    camera[7], camera[8], camera[9] = np.log(radius / 0.05), min(max(centre[2] / radius, -1), 4), min(distance, 2)
    return float(radius)
