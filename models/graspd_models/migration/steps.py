"""What each model needs. A step loads its model as a server would, and changes nothing."""

from collections.abc import Callable
from pathlib import Path

from graspd_models.detection.detector import Detector
from graspd_models.grasp.jaws.critic import Critic
from graspd_models.runtime.folder import MANIFEST, Manifest, locate, read_manifest
from graspd_models.runtime.inputs import OtherInputs

Step = Callable[[Path], str | None]
"""From a models folder that holds the step's model, to why the shipped one should take its place, if it should."""

# Release 0.1.0's. Recalibrating kept the network's hash and command, so only the calibration tells a copy.
RELEASED_CRITIC = "a6d28720e07e9ce3621a2548103760d263b2e90dd5eea839adfff1e2a95939a1"
RELEASED_CALIBRATION = (1.1243776285770477, 1.5566081193664292)


def detection(models: Path) -> str | None:
    try:
        Detector(models)
    except OtherInputs:
        return "it reads another release's inputs, and learned only from generated data"
    return None


def grasp(models: Path) -> str | None:
    try:
        manifest = Critic(models).model.manifest
    except OtherInputs:
        return "it reads another release's inputs, and learned only from simulated attempts"
    if (manifest.sha256, manifest.calibration) == (RELEASED_CRITIC, RELEASED_CALIBRATION) and manifest != _shipped():
        return "it is a copy of the released critic, which was calibrated with the old detector"
    return None


def has_shipped_network(critic: Manifest) -> bool:
    """Whether it was at most recalibrated, and not trained."""
    return critic.sha256 in (RELEASED_CRITIC, _shipped().sha256)


def _shipped() -> Manifest:
    return read_manifest(locate("grasp", None) / MANIFEST)


# Changes are made in this order. Detection is last, so that a server refuses a folder that is only half done.
STEPS: dict[str, Step] = {"grasp": grasp, "detection": detection}
