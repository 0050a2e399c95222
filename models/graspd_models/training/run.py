"""One training run's settings, and the one way that it becomes a model folder."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graspd_models.runtime.folder import MANIFEST, Manifest, Model, hash_of, write_folder
from graspd_models.training.layouts import load_layouts
from graspd_models.training.provenance import NO_COMMAND, origin
from graspd_sim.scenes.layouts import Layout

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
    """The share of the recipe's samples to learn from."""
    jobs: int = 1
    command: str = NO_COMMAND
    """For the manifest. Only the command line knows what was run."""

    @property
    def partners(self) -> Path | None:
        """Where the models that this one is trained against are; None for the shipped ones."""
        return self.out if any(self.out.glob(f"*/{MANIFEST}")) else None

    def partner_hashes(self, *names: str) -> dict[str, str]:
        return {name: Model(name, self.partners).manifest.sha256 for name in names}

    def depending_on(self, *hashes: str) -> Run:
        """The same run with a work folder of its own, so that it never resumes from what other inputs made."""
        return replace(self, work=self.work / hash_of("".join(hashes).encode())[:12])

    def scaled(self, amount: int) -> int:
        return max(1, round(amount * self.effort))

    def rooted(self, amount: int, least: int = 1) -> int:
        """For steps and batch sizes, whose product is the effort."""
        return max(least, round(amount * math.sqrt(self.effort)))

    def layouts(self, held_out: bool = False) -> list[Layout]:
        return load_layouts(
            self.work, self.rooted(HELD_OUT_SHARDS if held_out else LAYOUT_SHARDS), self.seed, self.jobs, held_out
        )

    def picking_layouts(self, held_out: bool = False) -> list[Layout]:
        """Those, and as many again that are all for grasping."""
        shards = self.rooted(HELD_OUT_SHARDS if held_out else LAYOUT_SHARDS)
        return self.layouts(held_out) + load_layouts(self.work, shards, self.seed, self.jobs, held_out, assorted=True)

    def scratch(self, part: str) -> Path:
        return self.work / f"{self.model}{part}-seed{self.seed}-effort{self.effort:g}"

    def checkpoint(self, part: str) -> Path:
        return Path(f"{self.scratch(part)}.pt")

    def publish(
        self,
        weights: bytes,
        limits: str,
        evaluate: Callable[[Path], dict[str, float]] | None = None,
        trainable: bytes | None = None,
        extras: Mapping[str, bytes] | None = None,
        **fields: Any,
    ) -> Manifest:
        """Score the exported weights through the serving code, then write their folder. `fields` go in the manifest."""
        manifest = Manifest(
            format=1,
            model=self.model,
            sha256=hash_of(weights),
            seed=self.seed,
            scores={},
            limits=limits,
            trainable_sha256=None if trainable is None else hash_of(trainable),
            **origin(self.command),
        ).model_copy(update=fields)
        if evaluate is not None:
            self.work.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.work) as trial:  # Where a cluster's workers can read it.
                write_folder(Path(trial) / self.model, manifest, weights)
                scores = {name: round(float(score), 4) for name, score in evaluate(Path(trial)).items()}
            # Scoring may have taken up cached work too.
            manifest = manifest.model_copy(update={"scores": scores, **origin(self.command)})
        write_folder(self.out / self.model, manifest, weights, trainable, extras)
        return manifest
