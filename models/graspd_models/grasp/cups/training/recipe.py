"""`graspd train cup`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as entropy

from graspd_models.grasp.cups.encoding import FACTS
from graspd_models.grasp.cups.training.attempts import collect
from graspd_models.grasp.cups.training.network import CupNetwork, export
from graspd_models.grasp.training.attempts import Attempts, joined
from graspd_models.grasp.training.calibration import calibrate
from graspd_models.grasp.training.calibration import recalibrate as recalibrate
from graspd_models.runtime.folder import Manifest
from graspd_models.training.export import to_trainable
from graspd_models.training.layouts import load_layouts
from graspd_models.training.loop import Batch, fit, on_device
from graspd_models.training.run import Run
from graspd_models.training.shards import cached_shards

LAYOUT_SHARDS = 10  # Of each of the two sorts.
SHARDS, VIEWS_PER_SHARD = 64, 125
STEPS, BATCH, LEARNING_RATE = 12_000, 512, 3e-3
BLUR = 0.1  # On what is the same for all of an object's grasps. Without it, each scene's outcomes are learned by heart.
LIMITS = (
    "Round cups of 10 to 60 mm, on rigid, airtight objects of up to 10 kg. Scores are calibrated in simulation only: "
    "no real cup has been tried."
)


def train(run: Run) -> Manifest:
    return calibrate(run, learn_critic(run), trained_with=run.partner_hashes("detection", "shape"))


def learn_critic(run: Run) -> Path:
    """A models folder that holds it, not yet calibrated."""
    own = run.depending_on(*run.partner_hashes("detection", "shape").values())
    attempts = _attempts(run, own.scratch("-attempts"))
    torch.manual_seed(run.seed)
    network, critic = CupNetwork(), own.scratch("-network")
    data = {name: on_device(values) for name, values in attempts.items()}

    def loss_of(_: int, rng: Generator) -> Tensor:
        rows = on_device(rng.integers(0, len(data["labels"]), run.rooted(BATCH, 64)))
        drawn = {name: values[rows].float() for name, values in data.items()}
        drawn["scalars"][:, :FACTS] += BLUR * torch.randn_like(drawn["scalars"][:, :FACTS])
        return cup_loss(network, drawn)

    fit(network, loss_of, run.rooted(STEPS), LEARNING_RATE, own.checkpoint(""), run.seed)
    replace(run, out=critic).publish(export(network), LIMITS, trainable=to_trainable(network))
    return critic


def _attempts(run: Run, folder: Path) -> Attempts:
    load = partial(load_layouts, run.work, run.rooted(LAYOUT_SHARDS), run.seed, run.jobs)
    layouts = load() + load(assorted=True)
    rows = np.random.default_rng(run.seed).integers(0, len(layouts), (run.rooted(SHARDS), run.rooted(VIEWS_PER_SHARD)))
    makers = [partial(collect, run.partners, [layouts[i] for i in row], (run.seed, at)) for at, row in enumerate(rows)]
    return joined(cached_shards(folder, makers, run.jobs))


def cup_loss(network: CupNetwork, drawn: Batch) -> Tensor:
    _, seals, bears, comes_free = network(drawn["spokes"], drawn["scalars"]).unbind(1)
    sealed, borne, freed = drawn["labels"].unbind(1)
    return 2 * entropy(seals, sealed) + entropy(bears, borne, sealed) + entropy(comes_free, freed, sealed)
