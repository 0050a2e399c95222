"""What a tool looks like at a grasp. Pictures and the viewer know nothing else of its shape."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.cup_solid import CupSolid
from graspd.values.plan import Grasp
from graspd_tools.outlines import box_edges


@dataclass(frozen=True, eq=False)
class ToolDrawing:
    """In the frame that the grasp is in."""

    tips: list[Array]
    """The corners of each convex part that touches the object. They are drawn solid, and a view must show them all."""
    body: list[Array]
    """Those of each other part. They are drawn as glass, or they would hide the object."""
    edges: Array
    """N×2×3, of the body."""
    sketch: Array
    """N×2×3: the whole tool in a few strokes."""


def drawing_of(grasp: Grasp) -> ToolDrawing:
    solid, boxes = grasp.gripper.solid, grasp.gripper.solid.extras
    parts = [transform(grasp.pose, part) for part in solid.parts(grasp.opening)]
    if isinstance(solid, CupSolid):
        tips, edges = 1, _cylinder_edges(solid.rings()[1:])
    else:
        tips, edges = 2, box_edges(solid.palm)
    return ToolDrawing(
        tips=parts[:tips],
        body=parts[tips:],
        edges=transform(grasp.pose, np.concatenate([edges, *map(box_edges, boxes)])),
        sketch=transform(grasp.pose, solid.sketch(grasp.opening)),
    )


def _cylinder_edges(rings: Array) -> Array:
    """From K×2×N×3 points around their ends."""
    around = np.stack([rings, np.roll(rings, 1, axis=2)], axis=3).reshape(-1, 2, 3)
    return np.concatenate([around, rings[:, :, ::4].swapaxes(1, 2).reshape(-1, 2, 3)])
