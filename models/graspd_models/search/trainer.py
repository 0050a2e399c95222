"""Training a searched network by its design's own optimiser, loss and rate, for a given time."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from graspd.geometry import Array
from graspd_models.search.network import Design, Searched
from graspd_models.search.task import Examples, Task, as_fed
from graspd_models.training.loop import DEVICE, low_precision, on_device

BATCH, SCORING_BATCH, WARM_UP = 64, 256, 0.03


class Trainer:
    def __init__(self, network: Searched, task: Task, design: Design, seed: int, augment: bool = False) -> None:
        network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.network, self.rng, self.batch = network, np.random.default_rng(seed), BATCH
        self._task, self._loss, self._augment, self._rate = task, design["loss"], augment, 0.9 ** design["rate_decay"]
        weights = [each for each in network.parameters() if each.requires_grad]
        self.optimiser = (
            torch.optim.AdamW(weights, weight_decay=0.05, fused=True)
            if design["optimizer"] == "adam"
            else torch.optim.SGD(weights, momentum=0.9, nesterov=True, weight_decay=5e-4, fused=True)
        )

    def step(self, progress: float) -> None:
        """`progress` runs from 0 to 1."""
        examples = self._task.train[self.rng.integers(len(self._task.train), size=self.batch)]
        loss = self._loss_of(
            self._outputs(self._varied(examples) if self._augment else examples, True), examples.targets
        )
        self.optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, foreach=True)
        self.optimiser.param_groups[0]["lr"] = self._rate * max(
            min(0.1 + progress / WARM_UP, 1, (1 - progress) / 0.7), 0
        )
        self.optimiser.step()

    @torch.no_grad()
    def held_out_loss(self, examples: Examples) -> float:
        return float(self._loss_of(self._outputs(examples, True), examples.targets))

    @torch.no_grad()
    def predict(self, examples: Examples, batch_statistics: bool = False) -> Array:
        """Children that share weights cannot share running statistics, and use each batch's."""
        batches = np.array_split(np.arange(len(examples)), 1 + len(examples) // SCORING_BATCH)
        return np.concatenate([self._outputs(examples[rows], batch_statistics).cpu().numpy() for rows in batches])

    def error(self, examples: Examples, most: int | None = None, batch_statistics: bool = False) -> float:
        """Infinite for a network that has diverged."""
        some = examples[:: 1 + (len(examples) - 1) // most] if most else examples
        outputs = self.predict(some, batch_statistics)
        return self._task.error(outputs, some.targets) if np.isfinite(outputs).all() else np.inf

    def _outputs(self, examples: Examples, training: bool) -> Tensor:
        inputs = (examples.inputs[name] for name in self._task.shapes)
        if self.network.training != training:
            self.network.train(training)
        with low_precision():
            outputs: Tensor = self.network(*(on_device(as_fed(each)) for each in inputs))
        return outputs

    def _loss_of(self, outputs: Tensor, targets: Array) -> Tensor:
        if self._task.classifies:
            return functional.cross_entropy(outputs, on_device(targets.astype(np.int64)), label_smoothing=0.05)
        ours, true = (
            (each - self.network.low) / self.network.span for each in (outputs, on_device(targets.astype(np.float32)))
        )
        errors = ours.log1p() - true.clamp(min=0).log1p() if self._loss == "msle" else ours - true
        # Scaled to about 1 at the start, as cross entropy is, so that one range of rates suits all.
        return 6 * errors.abs().mean() if self._loss == "mae" else 30 * errors.square().mean()

    def _varied(self, examples: Examples) -> Examples:
        shift, inputs = self._task.shift, dict(examples.inputs)
        down, across = self.rng.integers(2 * shift + 1, size=2)
        for name, images in examples.inputs.items():
            if images.ndim == 4:
                padded = np.pad(images, ((0, 0), (0, 0), (shift, shift), (shift, shift)), "edge")
                inputs[name] = padded[..., down : down + images.shape[2], across : across + images.shape[3]]
                if self._task.mirror:
                    inputs[name][::2] = inputs[name][::2, ..., ::-1]
        return Examples(inputs, examples.targets)
