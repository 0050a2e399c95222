"""What is known of a still scene, from all of its views."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from graspd.geometry import Array, invert, transform
from graspd.values.kinds import Kind
from graspd_models.scene.scan import Labelled

OWN_FRINGE = 5  # Pixels. So near the camera, an edge and its shadow are wide.
USUAL_DOUBT, MAX_DOUBT = 0.003, 0.1  # Metres. The first stands for a shape that comes with none.
BESIDE_OBJECT = 0.025  # Metres. What is this near an object may be part of it, and stays.


class Shapes(NamedTuple):
    """By label."""

    clouds: dict[int, Array]
    """Each object's whole surface, as K×3 points."""
    doubts: dict[int, Array]
    """How many metres each of those points is likely to be from the true surface, where that is known."""


class Floor(NamedTuple):
    """A support, and the objects that rest on it."""

    table_from_floor: Array
    labels: Sequence[int]


class Enclosure(NamedTuple):
    """A container, as far as a hand must know it."""

    table_from_box: Array
    """The origin is the middle of its inner floor."""
    size: Array
    walls: Array
    """K×2×3 boxes along its own axes."""


@dataclass(frozen=True, eq=False)
class Scene:
    """In the table frame, where the main support is z = 0. An object has one label in every view, and 0 is no
    object's."""

    views: Sequence[Labelled]
    """What each camera measured, with each pixel's kind and each object's mask."""
    shapes: dict[int, Array]
    """Each label's whole surface, as K×3 points. An object with almost no depth readings has none."""
    result_from_table: Array = field(default_factory=lambda: np.eye(4))
    """The main support's pose in the frame that results are in."""
    floors: Sequence[Floor] = ()
    """The other supports. An object that none of them lists is on the main one."""
    enclosures: Sequence[Enclosure] = ()
    doubts: dict[int, Array] = field(default_factory=dict)
    """Of the shapes' points."""

    def doubts_of(self, label: int) -> Array:
        if label in self.doubts:
            return self.doubts[label]
        return np.full(len(self.shapes[label]), USUAL_DOUBT, np.float32)

    def in_frame(self, table_from_new: Array) -> Scene:
        """The same scene in another table frame. It has no more floors than it had."""
        new_from_table = invert(table_from_new)
        return Scene(
            [Labelled(scan.in_frame(scan.camera_from_table @ table_from_new), labels) for scan, labels in self.views],
            {label: transform(new_from_table, cloud) for label, cloud in self.shapes.items()},
            self.result_from_table @ table_from_new,
            [each._replace(table_from_floor=new_from_table @ each.table_from_floor) for each in self.floors],
            [each._replace(table_from_box=new_from_table @ each.table_from_box) for each in self.enclosures],
            self.doubts,
        )

    def without_own_hand(self) -> Scene | None:
        """With no readings where the gripper that carries a camera shows; None if none does."""
        masks = [scan.kinds == Kind.OWN_HAND.value for scan, _ in self.views]
        if not any(mask.any() for mask in masks):
            return None
        clouds, views = np.stack(list(self.shapes.values())), []
        lows, highs = clouds.min(1) - BESIDE_OBJECT, clouds.max(1) + BESIDE_OBJECT
        for (scan, labels), mask in zip(self.views, masks, strict=True):
            with_fringe = cv2.dilate(mask.view(np.uint8), np.ones((2 * OWN_FRINGE + 1,) * 2, np.uint8)).view(bool)
            gone = with_fringe & (labels == 0) & (scan.kinds != Kind.PERSON.value)
            points = scan.points[gone][:, None]
            gone[gone] = ~((points > lows) & (points < highs)).all(2).any(1)
            views.append(Labelled(replace(scan, depth=np.where(gone, np.float32(0), scan.depth)), labels))
        return replace(self, views=views)
