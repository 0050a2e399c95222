"""ONNX Runtime, on the CPU or on CUDA."""

import os
from typing import Any, Literal

from graspd.errors import InvalidInput

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import; the Linux wheel has telemetry on.
import onnxruntime

Device = Literal["cpu", "cuda"]
CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_provider = CPU


def use(device: Device) -> None:
    """For every model that this process loads from now on."""
    global _provider
    if device == "cuda":
        if CUDA not in onnxruntime.get_available_providers():
            raise InvalidInput(
                '--device: cuda needs the gpu extra, in place of cpu: pip install ".[gpu]" in a new environment. '
                "macOS has no CUDA"
            )
        onnxruntime.preload_dlls()
    _provider = CUDA if device == "cuda" else CPU


def session_of(weights: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # It never shrinks, and grows again for each thread and image size.
    # Image sizes vary from call to call, so no exhaustive search; and poses need all of float32's digits.
    settings = {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"} if _provider == CUDA else {}
    session = onnxruntime.InferenceSession(weights, options, providers=[(_provider, settings)])
    if _provider not in session.get_providers():  # It has fallen back to the CPU, and would not say so.
        raise InvalidInput("--device: cuda was asked for, but no GPU works here; the lines above say why")
    session.disable_fallback()
    session._model_bytes = None  # A second copy of the weights, kept only to fall back with: 13 MB over all models.
    return session
