"""Clouds coloured by descriptor."""

import cv2
import numpy as np

from graspd.geometry import Array

SIDE, MARGIN = 400, 1.15
VIEW = np.radians(25)  # From straight above, so that what hangs shows too.


def draw_descriptors(points: Array, descriptors: Array, marks: Array | None = None, span: float | None = None) -> Array:
    """RGB, `span` metres wide. The hue goes round the flat garment, whose middle is grey. Marks are numbered from 0."""
    axes = np.array([[1, 0, 0], [0, -np.cos(VIEW), -np.sin(VIEW)], [0, -np.sin(VIEW), np.cos(VIEW)]])
    seen = points @ axes.T
    middle, scale = (seen.min(0) + seen.max(0))[:2] / 2, SIDE / (span or MARGIN * np.ptp(seen[:, :2], axis=0).max())
    hue = np.degrees(np.arctan2(descriptors[:, 1], descriptors[:, 0])) % 360
    hsv = np.column_stack([hue, np.linalg.norm(descriptors, axis=1).clip(0, 1), np.full(len(hue), 0.85)])
    inks = 255 * cv2.cvtColor(hsv[None].astype(np.float32), cv2.COLOR_HSV2RGB)[0]
    image, order = np.full((SIDE, SIDE, 3), 255, np.uint8), seen[:, 2].argsort()
    reach = int(np.clip(0.5 * scale * np.ptp(seen[:, :2], axis=0).max() / np.sqrt(len(points)), 1, 4))
    dot = np.argwhere(np.ones((2 * reach + 1,) * 2)) - reach
    pixels = np.rint((seen[order, None, :2] - middle) * scale + SIDE / 2 + dot).astype(int).clip(0, SIDE - 1)
    image[pixels[..., 1], pixels[..., 0]] = inks[order, None]
    for number, mark in enumerate([] if marks is None else marks @ axes.T):
        if np.isfinite(mark).all():
            x, y = np.rint((mark[:2] - middle) * scale + SIDE / 2).astype(int).tolist()
            cv2.circle(image, (x, y), 11, (0, 0, 0), -1, cv2.LINE_AA)
            cv2.putText(image, str(number), (x - 5, y + 5), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA)
    return image
