"""The model folder: `model.onnx`, and a `manifest.json` that says what it is and how it was made."""

import hashlib
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from graspd.errors import GraspdError, InvalidInput, ServerError
from graspd.geometry import Array
from graspd.writing import write_files
from graspd_models.runtime.batching import Batcher, Run
from graspd_models.runtime.inputs import OtherInputs, Shapes, difference
from graspd_models.runtime.sessions import CUDA, session_of

MANIFEST, WEIGHTS, TRAINABLE = "manifest.json", "model.onnx", "trainable.npz"
CLOTH = ("embedding", "flow")
SET_ASIDE = ".before-migration"  # In the name of each folder that `graspd migrate` has taken out of use.


class Manifest(BaseModel, frozen=True):
    format: Literal[1]
    model: str
    sha256: str
    command: str
    """What was run, or "none: " and why no command can be named."""
    commit: str | None = None
    """Of the code that ran; with `-dirty` after it where the tree had uncommitted changes."""
    version: str | None = None
    """Of the package that ran, where it was installed and not a clone."""
    resumed_from: list[str] = []
    """The other commits or versions whose data, checkpoints or trials the run took up."""
    committed_in: str | None = None
    """For shipped weights whose own `commit` is not known: the first that holds them."""
    started_from: str | None = None
    """The hash of the weights that these were tuned or converted from."""
    trained_with: dict[str, str] = {}
    """The hash of each model whose output this one learned from."""
    notes: list[str] = []
    """What the other fields cannot say about how it was made and scored."""
    seed: int
    scores: dict[str, float]
    """On data that neither the weights nor the calibration were fitted to."""
    limits: str
    calibrated_with: dict[str, str] = {}
    """The hash of each model whose output this one was calibrated on."""
    calibration: tuple[FiniteFloat, FiniteFloat] = (1, 0)
    """The slope and offset that make the critic's logit a true one."""
    trainable_sha256: str | None = None
    """Of the weights in torch's layout, where the model can be fine-tuned."""
    classes: list[str] = []


class Model:
    """A loaded folder. Calling it runs the network on the calling thread alone."""

    def __init__(self, name: str, models: Path | None = None, inputs: Shapes | None = None) -> None:
        """Load `models/name` where that exists, and the shipped model otherwise. It must read `inputs`, if given."""
        self.folder = locate(name, models)
        self.manifest = read_manifest(self.folder / MANIFEST)
        if self.manifest.model != name:
            raise InvalidInput(f"{self.folder}: holds a {self.manifest.model} model, not a {name} model")
        weights = read_checked(self.folder / WEIGHTS, self.manifest.sha256)
        try:
            session = session_of(weights)
        except GraspdError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no base.
            raise InvalidInput(f"{self.folder / WEIGHTS}: {error}") from None
        self.input_shapes = {each.name: tuple(each.shape) for each in session.get_inputs()}
        self.input_names = list(self.input_shapes)
        if inputs and (mismatch := difference(self.input_shapes, inputs)):
            fix = f"run {migrate_command(models)}" if models and self.folder == models / name else "reinstall graspd"
            raise OtherInputs(f"{self.folder}: this {name} model is for another release ({mismatch}); {fix}")
        self._run: Run = partial(session.run, None)
        takes_batches = all(
            each.shape and not isinstance(each.shape[0], int)
            for each in (*session.get_inputs(), *session.get_outputs())
        )
        if takes_batches and CUDA in session.get_providers():
            self._run = Batcher(self._run)

    def __call__(self, **inputs: Array) -> list[Array]:
        outputs = self._run(inputs)
        if not all(np.isfinite(each).all() for each in outputs):  # The kernels would index with them.
            raise ServerError(f"the {self.manifest.model} model gave NaN or infinity")
        return outputs

    def in_batches(self, inputs: dict[str, Array], size: int) -> Array:
        """The first output for one or more rows of inputs, run `size` rows at a time."""
        batches = (slice(first, first + size) for first in range(0, len(next(iter(inputs.values()))), size))
        return np.concatenate([self(**{name: values[rows] for name, values in inputs.items()})[0] for rows in batches])


def locate(name: str, models: Path | None) -> Path:
    if models is not None:
        if not any(models.glob(f"*/{MANIFEST}")):
            raise InvalidInput(f"models: {models} holds no model folder, such as {models / name / MANIFEST}")
        if (models / name).exists():
            return models / name
        if misnamed := spares(name, models):  # Serving the shipped one would pass for success.
            raise InvalidInput(f"models: {misnamed[0]} holds a {name} model, so it must be named {name}")
    return Path(__file__).parents[1].joinpath(*package_of(name).split(".")[1:], "weights")


def spares(name: str, models: Path) -> list[Path]:
    """The folders that hold a `name` model under another name, and have not been set aside."""
    folders = (path.parent for path in models.glob(f"[!.]*/{MANIFEST}") if _model_in(path) == name)
    return sorted(folder for folder in folders if folder.name != name and SET_ASIDE not in folder.name)


def changed_partners(manifest: Manifest, models: Path | None) -> list[str]:
    """Of the models that this one was calibrated with, those in whose place another is served."""
    fitted = manifest.calibrated_with
    return [name for name in fitted if read_manifest(locate(name, models) / MANIFEST).sha256 != fitted[name]]


def migrate_command(models: Path) -> str:
    return f"graspd migrate {shlex.quote(str(models))}"


def package_of(name: str) -> str:
    """Where a model's code, recipe and shipped weights are."""
    if name == "cup":
        return "graspd_models.grasp.cups"
    return f"graspd_models.cloth.{name}" if name in CLOTH else f"graspd_models.{name}"


def _model_in(manifest: Path) -> str | None:
    with suppress(InvalidInput):
        return read_manifest(manifest).model
    return None


def read_checked(path: Path, sha256: str | None) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"{path}: {error.strerror}") from None
    if hash_of(content) != sha256:
        raise InvalidInput(f"{path}: its hash is not the manifest's; the file is damaged or was replaced")
    return content


def hash_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_folder(
    folder: Path,
    manifest: Manifest,
    weights: bytes,
    trainable: bytes | None = None,
    extras: Mapping[str, bytes] | None = None,
) -> None:
    """`extras` are other files for the folder, by name."""
    files = {WEIGHTS: weights, **(extras or {})}
    if trainable is not None:
        files[TRAINABLE] = trainable
    files[MANIFEST] = manifest.model_dump_json(indent=2, exclude_defaults=True).encode() + b"\n"
    write_files(folder, files, overwrite=True)


def read_manifest(path: Path) -> Manifest:
    try:
        return Manifest.model_validate_json(path.read_text("utf-8-sig"))
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, UnicodeError) as error:
        raise InvalidInput(f"{path.parent}: not a readable model folder: {error}") from None
