"""Frames from files. This package needs the `cpu` extra."""

from graspd.files.calibration import Calibration, read_calibration
from graspd.files.frames import read_frame, read_labels

__all__ = ["Calibration", "read_calibration", "read_frame", "read_labels"]
