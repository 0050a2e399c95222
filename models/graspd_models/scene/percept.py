"""What one frame shows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, exactly_rigid, invert
from graspd.values.containers import MAX_CONTAINERS
from graspd.values.frame import Frame
from graspd_models.scene.containers import Bin, overlap
from graspd_models.scene.focus import covered_by
from graspd_models.scene.reduction import Window, expand_labels
from graspd_models.scene.scan import Labelled, Scan
from graspd_models.scene.scene import Enclosure, Floor, Scene, Shapes
from graspd_models.scene.survey import Survey


class Look(NamedTuple):
    window: Window
    as_measured: Scan
    """Before its depth was repaired or rescaled, so that it agrees with the frame's pixels."""
    survey: Survey


class Bearing(NamedTuple):
    """Objects on one support, in the look that shows them best. The view's table frame is that support's."""

    view: Labelled
    labels: list[int]


@dataclass(frozen=True, eq=False)
class Percept:
    frame: Frame
    whole: Look
    close: Look | None
    """An object has the same label in both."""
    depth_scale: float

    @property
    def looks(self) -> list[Look]:
        """The closest first."""
        return [self.close, self.whole] if self.close else [self.whole]

    @cached_property
    def labels(self) -> Array:
        """Of the frame's own pixels."""
        labels = np.zeros(self.frame.depth.shape, np.int32)
        for window, as_measured, survey in reversed(self.looks):
            window.of(labels)[:] = expand_labels(survey.labels, as_measured, self.frame, window)
        return labels

    @cached_property
    def bins(self) -> list[tuple[Bin, Survey]]:
        """Each from the look that shows it best."""
        bins: list[tuple[Bin, Survey]] = []
        found = [(each, look.survey) for look in self.looks for each in look.survey.bins]
        # A closer look may cut one off.
        for each, survey in sorted(found, key=lambda pair: not pair[0].is_whole):
            if not any(overlap(each.box, other.box) for other, _ in bins):
                bins.append((each, survey))
        return bins[:MAX_CONTAINERS]

    @cached_property
    def bearings(self) -> list[Bearing]:
        """The main one first."""
        whole, bearings = self.whole.survey.labels, []
        outside = set(np.unique(self._blanked(whole)).tolist()) if self.close else set()
        for look in self.looks:
            scan, labels = look.survey.graspable
            for support in look.survey.supports:
                own = [each for each in support.labels if not self.close or (each in outside) == (look is self.whole)]
                if own:
                    bearings.append(Bearing(Labelled(scan.in_frame(support.camera_from_table), labels), own))
        return bearings

    def scene(self, shapes: list[Shapes]) -> Scene:
        """Given the shapes of each bearing's objects, in its own table frame."""
        main = (self.bearings[0].view.scan if self.bearings else self.looks[0].survey.scan).camera_from_table
        views = [Labelled(look.survey.scan.in_frame(main), look.survey.graspable.labels) for look in self.looks]
        if self.close:
            scan, labels = views[1]
            views[1] = Labelled(replace(scan, depth=self._blanked(scan.depth)), self._blanked(labels))
        table_from_camera, clouds, floors = invert(main), dict(shapes[0].clouds) if shapes else {}, []
        for bearing, own in zip(self.bearings[1:], shapes[1:], strict=True):
            floors.append(Floor(table_from_camera @ bearing.view.scan.camera_from_table, bearing.labels))
            clouds |= Scene([], own.clouds).in_frame(invert(floors[-1].table_from_floor)).shapes
        enclosures = [Enclosure(table_from_camera @ each.box.pose, each.box.size, each.walls) for each, _ in self.bins]
        doubts = {label: doubt for own in shapes for label, doubt in own.doubts.items()}
        return Scene(views, clouds, exactly_rigid(self.frame.result_from_camera) @ main, floors, enclosures, doubts)

    def _blanked(self, image: Array) -> Array:
        """An image of the whole scan's pixels, with zeros where the closer look replaces it."""
        assert self.close
        image = image.copy()
        image[covered_by(self.close.window, self.whole.window)] = 0
        return image
