"""A convolutional network in eight-bit integers."""

import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
from onnxruntime import quantization

from graspd.geometry import Array


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: list[dict[str, Array]]) -> None:
        self._left = iter(samples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self._left, None)


def quantised(weights: bytes, samples: list[dict[str, Array]]) -> bytes:
    """Each layer's range is the mean of those that `samples` give it, so that a rare extreme does not coarsen it."""
    logging.disable(logging.WARNING)  # It advises steps that the exporter has already taken.
    try:
        with TemporaryDirectory() as folder:
            quantization.quantize_static(
                onnx.load_from_string(weights),
                out := Path(folder) / "model.onnx",
                _Samples(samples),
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,  # Full eight-bit weights overflow on x86 without VNNI.
                extra_options={"CalibMovingAverage": True},
            )
            return out.read_bytes()
    finally:
        logging.disable(logging.NOTSET)
