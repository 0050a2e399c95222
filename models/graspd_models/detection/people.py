"""A person rules out all that they touch, so it takes some evidence to be one."""

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_models.detection.outputs import Reading

MIN_AREA, BODY_AREA = 0.0012, 0.03  # Square metres: two fingers, and an arm.
NOT_LOOSE = -0.5  # A logit. The network says what a pixel is if it is not loose, even where it probably is loose.


def shows_a_body(reading: Reading, pinhole: Array) -> bool:
    """More of a person than a hand, which may then be anywhere near."""
    is_sure = (reading.kinds == Kind.PERSON.value) & (reading.looseness < NOT_LOOSE)
    return bool(np.square(reading.depth[is_sure]).sum() / (pinhole[0] * pinhole[1]) > BODY_AREA)


def confirm_people(reading: Reading, pinhole: Array) -> None:
    """Make fixed, in place, each patch of person that is only noise, or the doubtful part of an object."""
    is_person = reading.kinds == Kind.PERSON.value
    if is_person.any():
        count, patches = cv2.connectedComponents(is_person.view(np.uint8))
        is_sure = is_person & (reading.looseness < NOT_LOOSE)
        areas = np.bincount(patches[is_sure], reading.depth[is_sure] ** 2, count) / (pinhole[0] * pinhole[1])
        reading.kinds[is_person] = np.where(areas[patches[is_person]] > MIN_AREA, Kind.PERSON, Kind.FIXED)
