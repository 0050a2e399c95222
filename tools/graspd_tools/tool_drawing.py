"""What a tool looks like at a grasp. Pictures and the viewer know nothing else of its shape."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array, transform
from graspd.values.plan import Grasp
from graspd_tools.outlines import box_edges

STEM = 0.04  # Metres of the sketch behind the palm's face.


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
    solid = grasp.gripper.solid
    half, tip, face = grasp.opening / 2, solid.tip_at(grasp.opening), solid.palm_face
    sketch = [
        ((0, -half, tip), (0, -half, face)),
        ((0, half, tip), (0, half, face)),
        ((0, -half, face), (0, half, face)),
        ((0, 0, face), (0, 0, face - STEM)),
    ]
    left, right, *body = (transform(grasp.pose, part) for part in solid.parts(grasp.opening))
    edges = np.concatenate([box_edges(box) for box in solid.body])
    return ToolDrawing(
        tips=[left, right],
        body=body,
        edges=transform(grasp.pose, edges),
        sketch=transform(grasp.pose, np.array(sketch)),
    )
