"""What each model needs. A step loads its model as a server would, and changes nothing."""

from collections.abc import Callable
from pathlib import Path

from graspd_models.detection.detector import Detector
from graspd_models.grasp.planner import jaws_critic
from graspd_models.runtime.folder import Model
from graspd_models.runtime.inputs import OtherInputs

type Step = Callable[[Path], str | None]
"""From a models folder that holds the step's model, to why the shipped one should take its place, if it should."""

RELEASED_SHAPE = "4b336725aa5372ea4622ea845c8fbab6a52dad3fb8b1c1878908c4d583f3fbed"  # Release 0.1.0's.


def detection(models: Path) -> str | None:
    try:
        Detector(models)
    except OtherInputs:
        return "it reads another release's inputs, and learned only from generated data"
    return None


def shape(models: Path) -> str | None:
    """One that was adapted reads the same inputs as ever, and stays."""
    if Model("shape", models).manifest.sha256 == RELEASED_SHAPE:
        return "it is a copy of the released one, and holds nothing of yours"
    return None


def grasp(models: Path) -> str | None:
    try:
        jaws_critic(models)
    except OtherInputs:
        return "it reads another release's inputs, and learned only from simulated attempts"
    return None


# Changes are made in this order. What a server refuses is last, so that it refuses a folder that is only half done.
STEPS: dict[str, Step] = {"shape": shape, "grasp": grasp, "detection": detection}
