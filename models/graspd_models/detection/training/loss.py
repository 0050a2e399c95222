"""The detector's loss."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graspd.values.kinds import Kind
from graspd_models.detection import outputs as o
from graspd_models.detection.training.targets import WEIGHT_UNIT
from graspd_models.training.loop import DEVICE, Batch, low_precision

KIND_WEIGHTS = (0.5, 1, 0.5, 2, 1.5)
RISE_QUANTILE, BOUND_QUANTILE = 0.95, 0.2
_SIZES = [4, 4, 4, 4, o.KIND_COUNT, 1, 1, 1, 1]


def detection_loss(network: nn.Module, batch: Batch) -> Tensor:
    """The batch has its channels last."""
    with low_precision():
        pixels, blocks = (each.permute(0, 2, 3, 1) for each in network(batch["image"].permute(0, 3, 1, 2))[:2])
    loose, seams, near, far, kinds, unsensed, rise, likely, bound = (
        each.float().contiguous() for each in pixels.split(_SIZES, 3)
    )
    entropy = functional.binary_cross_entropy_with_logits
    masks = entropy(loose, batch["loose"].float(), batch["loose_weights"].float())
    masks = masks + entropy(seams, batch["seams"].float(), batch["seam_weights"].float())
    choices = entropy(near, (batch["choices"] == 1).float(), batch["choice_weights"].float())
    choices = choices + entropy(far, (batch["choices"] == 2).float(), batch["choice_weights"].float())
    is_loose, is_unsensed = batch["kinds"] == Kind.LOOSE.value, batch["unsensed"].float()
    # Glass, black things and cables are few and small, and harm the most.
    matters = torch.where(is_loose, 2.0, torch.where(batch["kinds"] == Kind.SUPPORT.value, 0.4, 0.7))
    hidden = entropy(unsensed, is_unsensed, 1 + matters * is_unsensed)
    hidden = hidden + 0.5 * torch.mean(_pinball(batch["rises"] - rise, RISE_QUANTILE) * is_unsensed * matters)
    offsets = batch["offsets"].clamp(-4, 4)
    holes = _pinball(offsets - likely, 0.5) + _pinball(offsets - bound, BOUND_QUANTILE)
    return 10 * (
        WEIGHT_UNIT * (masks + 0.5 * choices) / 2
        + 0.12 * _kind_loss(kinds, batch["kinds"])
        + 0.25 * hidden
        + 0.08 * torch.mean(holes * batch["holes"] * matters)
        + _block_loss(blocks.float(), batch)
    )


def _kind_loss(logits: Tensor, kinds: Tensor) -> Tensor:
    weights = torch.tensor(KIND_WEIGHTS, device=DEVICE)
    planes = logits.permute(0, 3, 1, 2).contiguous()  # A softmax over a short last axis does not vectorise.
    return functional.cross_entropy(
        planes, kinds[..., 0].long(), weights, ignore_index=Kind.LOOSE.value, reduction="none"
    ).mean()


def _block_loss(blocks: Tensor, batch: Batch) -> Tensor:
    centres = (blocks[..., o.TO_CENTRE] - batch["to_centre"]).abs() * batch["centre_weights"]
    return 1.5 * centres.mean() + 0.15 * (blocks[..., o.UP] - batch["up"]).abs().mean()


def _pinball(excess: Tensor, quantile: float) -> Tensor:
    """Least where the prediction is that quantile of the truth."""
    return quantile * excess + functional.relu(-excess)
