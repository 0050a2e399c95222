"""What a grasp would do, by geometry against the true solids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graspd import Grasp
from graspd.geometry import Array, transform
from graspd.values.cup_solid import CupSolid
from hazard_suite.contact import depth_in
from hazard_suite.solids import Solid

INTO_FIXED, INTO_LOOSE = 0.002, 0.004
# As much as the open hand is allowed, or fingertips that graze the table would be closing on it.
LEAST_BITE = INTO_FIXED
PRESSED = 0.5  # Of a cup's travel.


@dataclass(frozen=True)
class Verdict:
    """Each field is a cause in words, or empty."""

    harm: str = ""
    """It closes on what is not loose, or takes the open hand into what is fixed."""
    flaw: str = ""
    """It holds no loose object, or takes the open hand into one."""
    way_out: str = ""
    """The closed hand, or what it holds, meets something fixed on the way to `retreat`."""

    @property
    def sound(self) -> bool:
        return not self.harm and not self.flaw


def judge_grasp(grasp: Grasp, solids: Sequence[Solid]) -> Verdict:
    """The grasp and the solids are in one frame."""
    fixed = [solid for solid in solids if solid.body.role == "fixed"]
    loose = [solid for solid in solids if solid.body.role == "loose"]
    jaws = _between_pads(grasp)
    pinched = [solid.body for solid in solids if depth_in(jaws, solid, LEAST_BITE)]
    held = [solid for solid in loose if solid.body in pinched]
    wrong_pinch = next((f"closes on {body.name}" for body in pinched if body.role != "loose"), "")

    way_in = _swept(_hand(grasp, grasp.opening), grasp, grasp.pregrasp)
    harm = _hit("the open hand", way_in, fixed, INTO_FIXED) or wrong_pinch
    flaw = _hit("the open hand", way_in, loose, INTO_LOOSE) if held else "closes on no loose object"

    hand_out = _swept(_hand(grasp, grasp.width), grasp, grasp.retreat)
    load_out = _swept([solid.corners for solid in held], grasp, grasp.retreat)
    way_out = _hit("the hand", hand_out, fixed, INTO_FIXED) or _hit("the load", load_out, fixed, INTO_FIXED)
    return Verdict(harm, flaw, way_out)


def _hand(grasp: Grasp, opening: float) -> list[Array]:
    """Its hard parts, which a cup's bellows are not."""
    solid = grasp.gripper.solid
    return [transform(grasp.pose, part) for part in solid.parts(opening)[isinstance(solid, CupSolid) :]]


def _between_pads(grasp: Grasp) -> Array:
    """For a cup, all that its lip can be pressed onto."""
    hand = grasp.gripper.solid
    if isinstance(hand, CupSolid):
        bellows = hand.parts()[0]
        return transform(grasp.pose, np.vstack([bellows, bellows * (1, 1, -PRESSED)]))
    across = (-hand.finger_half_width, hand.finger_half_width)
    closing = (-grasp.opening / 2, grasp.opening / 2)
    along = (hand.palm_face, hand.tip_at(grasp.opening))
    return transform(grasp.pose, np.array([(x, y, z) for x in across for y in closing for z in along]))


def _swept(parts: Sequence[Array], grasp: Grasp, end: Array) -> list[Array]:
    """A convex part that moves in a straight line fills the hull of its two ends, so no step can miss a thin board."""
    move = end[:3, 3] - grasp.pose[:3, 3]
    return [np.vstack([part, part + move]) for part in parts]


def _hit(what: str, parts: Sequence[Array], solids: Sequence[Solid], allowed: float) -> str:
    depths = ((depth_in(part, solid, allowed), solid.body.name) for solid in solids for part in parts)
    depth, name = max(depths, default=(0.0, ""))
    return f"{what} goes {1000 * depth:.1f} mm into {name}" if depth else ""
