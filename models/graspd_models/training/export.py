"""Networks to bytes, and back."""

import io
import logging
import warnings

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from graspd_models.runtime.folder import TRAINABLE, Model, read_checked


def to_onnx(
    network: nn.Module, example: dict[str, Tensor], free_axes: tuple[int, ...], only: str | None = None
) -> bytes:
    """Export with inputs named as in `example`. Each, or `only` one, may be of any size along `free_axes`."""
    for chatty in ("torch.onnx", "onnx_ir", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(tensor.cpu() for tensor in example.values()),
            input_names=list(example),
            dynamic_shapes=[
                dict.fromkeys(free_axes if only in (None, name) else (), torch.export.Dim.DYNAMIC) for name in example
            ],
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with this machine's paths.
    weights: bytes = model.SerializeToString()
    return weights


def to_trainable(network: nn.Module, half: bool = False) -> bytes:
    """The weights by name. ONNX export folds layers together, so training cannot resume from that."""
    buffer = io.BytesIO()
    arrays = {
        name: (value.half() if half and value.ndim > 1 else value) for name, value in network.state_dict().items()
    }
    np.savez(buffer, allow_pickle=False, **{name: value.cpu().numpy() for name, value in arrays.items()})
    return buffer.getvalue()


def load_trainable(network: nn.Module, model: Model) -> None:
    arrays = np.load(io.BytesIO(read_checked(model.folder / TRAINABLE, model.manifest.trainable_sha256)))
    network.load_state_dict({name: torch.from_numpy(value) for name, value in arrays.items()})
