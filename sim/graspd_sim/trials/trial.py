"""One grasp, tried by the same rules in any engine: grip, retreat, rise and move sideways."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

import numpy as np

from graspd.geometry import Array
from graspd.values.plan import Grasp
from graspd_sim.physics.carry import STEADY_TURN, angle_between, legs_of

Verdict = Literal["steady", "swung", "dropped", "two", "toppled", "crashed"]

CRASH_OVERLAP = 0.001  # Metres. A shallower brush pushes a loose thing aside.
ROOMY = 0.008  # More room than this is no better.
TOPPLED_TURN, TOPPLED_FALL = np.radians(45), 0.015  # A neighbour that only slides or rolls has come to no harm.
LIFTED, IN_HAND = 0.01, 0.25  # Metres that an item rises in the retreat; and from the TCP at the end.
JOLT = 0.12  # Of the move sideways.
ASTIR = np.radians(3)  # A neighbour that has turned this far by then may yet fall.


class Bench(Protocol):
    """An engine that holds a scene at rest, and a hand. Items are known by their index."""

    @property
    def item_poses(self) -> list[Array]:
        """Where they came to rest."""

    def restore(self) -> None:
        """Put every item back."""

    def poses(self) -> Array:
        """N×4×4, each at its item's centre of mass."""

    def clearance(self, pose: Array, opening: float) -> float:
        """From the open hand to anything, if it were there: up to ROOMY, and negative inside."""

    def grip(self, pose: Array, opening: float) -> None:
        """Appear there, and close."""

    def move(self, start: Array, end: Array, seconds: float) -> None:
        """Carry the TCP along a straight line."""

    def set_aside(self, indices: Iterable[int]) -> None:
        """These cost nothing more, until they are restored."""


class Trial(NamedTuple):
    verdict: Verdict
    held: int | None = None
    """The item, if exactly one arrived."""
    turn: float = 0.0
    """Radians that it turned in the hand."""


def clearance_of(bench: Bench, grasp: Grasp) -> float:
    """The least on the way in, with the scene at rest."""
    bench.restore()
    return min(bench.clearance(pose, grasp.opening) for pose in np.linspace(grasp.pose, grasp.pregrasp, 4))


def try_grasp(bench: Bench, grasp: Grasp) -> Trial:
    """The way in is measured and not played out, which would take most of the time."""
    if clearance_of(bench, grasp) < -CRASH_OVERLAP:
        return Trial("crashed")
    resting = bench.poses()
    bench.grip(grasp.pose, grasp.opening)
    gripped = bench.poses()
    retreat, rise, (above, aside, seconds) = legs_of(grasp)
    bench.move(*retreat)
    after = bench.poses()
    is_lifted = after[:, 2, 3] - resting[:, 2, 3] > LIFTED
    if not is_lifted.any():
        return Trial("dropped")
    is_astir = is_lifted | (angle_between(resting, after) > ASTIR)
    bench.set_aside(np.flatnonzero(~is_astir).tolist())
    bench.move(*rise)
    # A short move with the same acceleration shows whether the long one would change anything.
    end = jolted = above + JOLT * (aside - above)
    bench.move(above, jolted, seconds * JOLT**0.5)
    if angle_between(gripped, bench.poses())[is_astir].max() > ASTIR:
        bench.move(jolted, end := aside, seconds)
    last = bench.poses()
    arrived = np.flatnonzero(is_lifted & (np.linalg.norm(last[:, :3, 3] - end, axis=1) < IN_HAND))
    if len(arrived) != 1:
        return Trial("two" if len(arrived) else "dropped")
    held = int(arrived[0])
    turn = float(angle_between(gripped, last)[held])
    if turn > STEADY_TURN:
        return Trial("swung", held, turn)
    is_astir[held] = False
    has_toppled = (resting[:, 2, 3] - last[:, 2, 3] > TOPPLED_FALL) & (angle_between(resting, last) > TOPPLED_TURN)
    return Trial("toppled" if has_toppled[is_astir].any() else "steady", held, turn)
