"""What a search needs of whatever takes hold of an object."""

from typing import NamedTuple, Protocol

from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.constraints import Cone
from graspd.values.plan import Grasp
from graspd_models.grasp.candidates import Candidates


class Probes(NamedTuple):
    """Points on a tool and along its approach, for asking what the cameras saw there."""

    points: Array
    """4×N: x, y and z in the grasp frame, and the share of half the opening that each adds to its y."""
    coarse: int
    """This many, from the first, are enough for the way out."""


class Tool(Protocol):
    """One gripper, at work in one scene. Each fit returns the candidates and a `Reason` for each: `NONE` if it fits."""

    @property
    def extras(self) -> Array:
        """K×2×3 boxes in the grasp frame that the fits take no account of, such as a camera's bracket."""

    @property
    def hull(self) -> Array:
        """N×3 corners in the grasp frame, between which all of it lies."""

    @property
    def envelope(self) -> Array:
        """K×2×3 boxes in the grasp frame that hold it, however it is set."""

    @property
    def probes(self) -> Probes: ...

    def propose(self, targets: Array, cone: Cone, count: int, rng: Generator) -> Candidates:
        """First guesses, on each target equally often, and mostly near the cone."""

    def fit_to_object(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Move each pose, in place, onto its object. It is cheap, and the pose is final."""

    def fit_to_gap(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """Find room on the way in, among all that is around the object."""

    def shortfalls(self, candidates: Candidates) -> tuple[Candidates, Array]:
        """In place of `fit_to_gap`: the tightest fit to each object, and how many metres it is from having room."""

    def arriving(self, candidates: Candidates) -> Array:
        """N×K×2×3 boxes in the grasp frame that hold the tool, and all that it closes over."""

    def leaving(self, candidates: Candidates) -> Array:
        """Likewise, but without the object that it then holds."""

    def features(self, candidates: Candidates) -> dict[str, Array]:
        """Its critic's inputs."""

    def score(self, candidates: Candidates) -> Array:
        """Each one's chance of success."""

    def grasps(self, candidates: Candidates, out_from_table: Array) -> list[Grasp]:
        """With their poses in another frame."""
