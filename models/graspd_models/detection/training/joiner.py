"""Training the network that joins pieces, on the pieces that the trained U-Net really gives."""

from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.detection.detector import Detector
from graspd_models.detection.joining import FEATURES, HIDDEN, describe_pair, merge
from graspd_models.detection.pieces import Pieces
from graspd_models.training.loop import DEVICE, fit
from graspd_models.training.views import busy_example
from graspd_sim.scenes.layouts import Layout

BATCH = 1024
SURE_STRANGERS_KEPT = 0.1
_SEAM, _VOTES = 6, 9  # The features that order the first round's joins.


class Joiner(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer, self.head = nn.Linear(FEATURES, HIDDEN, bias=False), nn.Linear(HIDDEN, 1)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self.head(torch.relu(self.layer(features)))[:, 0]
        return logits


class WithJoiner(nn.Module):
    """The U-Net, with the joiner's weights as two more outputs."""

    def __init__(self, network: nn.Module, joiner: Joiner) -> None:
        super().__init__()
        self.network, self.joiner = network, joiner

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        layer, head = self.joiner.layer, self.joiner.head
        return *self.network(image), layer.weight.T, torch.cat([head.weight[0], head.bias])


def collect_pairs(layouts: list[Layout], models: Path, on_policy: bool, seed: tuple[int, ...]) -> Array:
    """Rows of features, whether the pair is one object, and a weight. Pairs are met while joining as the model would,
    or else by the truth."""
    detector, rng, rows = Detector(models), np.random.default_rng(seed), [np.empty((0, FEATURES + 2))]
    for layout in layouts:
        example = busy_example([layout], (240, 320), rng.random() < 0.8, rng)
        scan, _, pieces, _, (layer, head) = detector.cut(example.scan)
        overlap = np.zeros((len(pieces.group), example.labels.max() + 1))
        np.add.at(overlap, (pieces.image, example.labels), 1)
        changed = None
        while True:
            pairs, features = _all_pairs(pieces, scan.depth)
            truth, sizes = overlap.argmax(1)[pairs], overlap.sum(1)[pairs]
            same = (truth[:, 0] == truth[:, 1]) & (truth[:, 0] > 0)
            logits = np.maximum(features @ layer, 0) @ head[:-1] + head[-1]
            priority = logits if on_policy else np.where(same, 100 - features[:, _SEAM] - features[:, _VOTES], -1)
            share = np.where(on_policy & ~same & (logits < -5), SURE_STRANGERS_KEPT, 1)
            fresh = (np.ones(len(pairs), bool) if changed is None else (pairs == changed).any(1)) & (
                rng.random(len(pairs)) < share
            )
            rows.append(np.column_stack([features, same, np.sqrt(sizes.min(1) / 100).clip(0, 4) / share])[fresh])
            if not len(pairs) or priority.max() <= 0:
                break
            changed, gone = pairs[priority.argmax()].tolist()
            merge(pieces, changed, gone)
            overlap[changed] += overlap[gone]
    return np.concatenate(rows, dtype=np.float32)


def learn_joiner(pairs: Array, steps: int, checkpoint: Path, seed: int) -> Joiner:
    torch.manual_seed(seed)
    joiner, rows = Joiner(), torch.from_numpy(pairs).to(DEVICE)

    def loss_of(_: int, rng: Generator) -> Tensor:
        batch = rows[torch.from_numpy(rng.integers(0, len(rows), BATCH))]
        return functional.binary_cross_entropy_with_logits(joiner(batch[:, :FEATURES]), batch[:, -2], batch[:, -1])

    if len(rows):
        fit(joiner, loss_of, steps, 4e-3, checkpoint, seed)
    return joiner


@kernel
def _all_pairs(pieces: Pieces, depth: Array) -> tuple[Array, Array]:
    most = len(pieces.group) ** 2 // 2 + 1
    pairs, features, count = np.empty((most, 2), np.int64), np.empty((most, FEATURES), np.float32), 0
    for a in range(1, len(pieces.group)):
        for b in range(1, a):
            pairs[count, 0], pairs[count, 1] = a, b
            count += describe_pair(pieces, depth, a, b, features[count])
    return pairs[:count], features[:count]
