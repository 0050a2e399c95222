"""What a check is."""

from typing import Protocol

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_models.collision.points import f32
from graspd_models.grasp.candidates import Candidates

# Hard floors, about a near sensor's noise. The critic rewards any more room than this.
CLEARANCE = f32(0.002)
BODY_CLEARANCE = f32(0.003)
TABLE_CLEARANCE = f32(0.003)
GLASS_CLEARANCE = f32(0.008)  # Its outline is often drawn a few pixels small.
PERSON_CLEARANCE = f32(0.02)
SHAPE_MARGIN = f32(0.0015)  # Added around other objects' predicted points.
MAX_UPWARD = 0.1  # The z of an approach.


class Check(Protocol):
    @property
    def reason(self) -> Reason:
        """What is said of a candidate that fails."""

    def passes(self, candidates: Candidates) -> Array:
        """A boolean for each."""
