"""One training run's settings, and the one way that it becomes a model folder."""

import hashlib
import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor, nn

from graspd_models.folder import MANIFEST, WEIGHTS, Manifest
from graspd_models.training.layouts import load_layouts
from graspd_sim.layouts import Layout

LAYOUT_SHARDS, HELD_OUT_SHARDS = 70, 3


@dataclass(frozen=True)
class Run:
    model: str
    out: Path
    """The finished folder is `out / model`. The critic is trained against the models that it finds here."""
    work: Path
    """Generated data and checkpoints."""
    seed: int = 0
    effort: float = 1.0
    """The share of the shipped model's data and steps to use."""
    jobs: int = 1

    @property
    def partners(self) -> Path | None:
        """Where the models that this one is trained against are; None for the shipped ones."""
        return self.out if any(self.out.glob(f"*/{MANIFEST}")) else None

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.effort))

    def layouts(self, held_out: bool = False) -> list[Layout]:
        return load_layouts(
            self.work, self.scaled(HELD_OUT_SHARDS if held_out else LAYOUT_SHARDS), self.seed, self.jobs, held_out
        )

    def checkpoint(self, part: str = "") -> Path:
        return self.work / f"{self.model}{part}-seed{self.seed}-effort{self.effort:g}.pt"

    def publish(
        self,
        weights: bytes,
        evaluate: Callable[[Path], dict[str, float]],
        limits: str,
        calibrated_with: dict[str, str] | None = None,
    ) -> Manifest:
        """Score the exported weights through the serving code, then put their folder in place."""
        manifest = Manifest(
            format=1,
            model=self.model,
            sha256=hashlib.sha256(weights).hexdigest(),
            command=f"graspd train {self.model} --seed {self.seed} --effort {self.effort:g}",
            seed=self.seed,
            scores={},
            limits=limits,
            calibrated_with=calibrated_with or {},
        )
        with TemporaryDirectory() as trial:
            _write(Path(trial) / self.model, weights, manifest)
            scores = {name: round(score, 4) for name, score in evaluate(Path(trial)).items()}
        manifest = manifest.model_copy(update={"scores": scores})
        _write(self.out / self.model, weights, manifest)
        return manifest


def _write(folder: Path, weights: bytes, manifest: Manifest) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / WEIGHTS).write_bytes(weights)
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")


def to_onnx(network: nn.Module, example: dict[str, Tensor], free_axes: tuple[int, ...]) -> bytes:
    """Export with inputs named as in `example`, each of any size along `free_axes`."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.cpu().eval(),
            tuple(tensor.cpu() for tensor in example.values()),
            input_names=list(example),
            dynamic_shapes=[dict.fromkeys(free_axes, torch.export.Dim.DYNAMIC) for _ in example],
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # Stack traces, with this machine's paths.
    weights: bytes = model.SerializeToString()
    return weights
