"""The pipeline with every stage in this process."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from graspd_models.detection.detector import Detector
from graspd_models.grasp.planner import Planner
from graspd_models.naming.namer import Namer
from graspd_models.pipeline import Pipeline
from graspd_models.shape.completer import Completer

STAGE_KINDS: tuple[Callable[[Path | None], Any], ...] = (Detector, Completer, Planner, Namer)


def load_pipeline(models: Path | None = None) -> Pipeline:
    """Model folders under `models` take the place of the shipped ones of the same names."""
    return Pipeline(*(kind(models) for kind in STAGE_KINDS))
