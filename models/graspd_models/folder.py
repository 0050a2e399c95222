"""The model folder: `model.onnx`, and a `manifest.json` that says what it is and how it was made."""

import hashlib
import os
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from graspd.errors import InvalidInput
from graspd.geometry import Array

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Read at import; the Linux wheel has telemetry on.
import onnxruntime

MANIFEST, WEIGHTS = "manifest.json", "model.onnx"


class Manifest(BaseModel, frozen=True):
    format: Literal[1]
    model: str
    sha256: str
    command: str
    seed: int
    scores: dict[str, float]
    """On held-out simulated data."""
    limits: str
    calibrated_with: dict[str, str] = {}
    """The hash of each model whose output this one was trained on."""


class Model:
    """A loaded folder. Calling it runs the network on the calling thread alone."""

    def __init__(self, name: str, models: Path | None = None) -> None:
        """Load `models/name` where that exists, and the shipped model otherwise."""
        self.folder = locate(name, models)
        self.manifest, weights = _read(self.folder)
        if self.manifest.model != name:
            raise InvalidInput(f"{self.folder}: holds a {self.manifest.model} model, not a {name} model")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def __call__(self, **inputs: Array) -> list[Array]:
        return list(self._session.run(None, inputs))


def locate(name: str, models: Path | None) -> Path:
    if models is not None:
        if not any(models.glob(f"*/{MANIFEST}")):
            raise InvalidInput(f"models: {models} holds no model folder, such as {models / name / MANIFEST}")
        if (models / name).exists():
            return models / name
    return Path(__file__).parent / name / "weights"


def _read(folder: Path) -> tuple[Manifest, bytes]:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_text("utf-8-sig"))
        weights = (folder / WEIGHTS).read_bytes()
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{folder / MANIFEST}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"{folder}: not a readable model folder: {error}") from None
    if hashlib.sha256(weights).hexdigest() != manifest.sha256:
        raise InvalidInput(f"{folder / WEIGHTS}: its hash is not the manifest's; the file is damaged or was replaced")
    return manifest, weights
