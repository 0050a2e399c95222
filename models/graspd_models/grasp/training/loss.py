"""What the critic learns from each attempt. Near misses teach as much as failures do, so margins are learned too."""

import torch
from torch import Tensor
from torch.nn import functional

from graspd_models.training.loop import Batch

NEEDED_CLEARANCE = 0.0008  # Metres, at which half of a perfect arm's attempts touch: real faces are not flat.
ROUGHNESS = 0.0006  # Likewise, as a pose error that every arm has.
LOGISTIC_SCALE = 0.36  # Of a pose error, along the one direction in which there is least room.
SWOLLEN_SHARE, SWELLING = 0.25, 0.0025  # Some things, and hands, are larger than they seem.
STRAINED_SHARE = 0.25  # Of grips with no reserve, that meet a heavier load than was drawn. Reserve divides it.
CARRY_WEIGHT = 3  # They are few.


def critic_loss(outputs: Tensor, drawn: Batch) -> Tensor:
    _, arrives, holds, undisturbed, room, reserve, lever, swings, takes_two, topples = outputs.unbind(1)
    clearance, tried, carried = drawn["clearance"], drawn["tried"], drawn["carried"]
    entropy, distance = functional.binary_cross_entropy_with_logits, functional.smooth_l1_loss
    true_reserve = drawn["reserve"].clamp(min=0.5)
    return (
        entropy(arrives, _chance_of_arriving(clearance, drawn["pose_error"]))
        + 2 * entropy(holds, drawn["holds"] * (1 - STRAINED_SHARE / true_reserve), tried)
        + CARRY_WEIGHT * entropy(undisturbed, drawn["steady"], carried)
        + 0.5 * entropy(swings, drawn["swings"], tried)
        + entropy(takes_two, drawn["takes_two"], carried)
        + entropy(topples, drawn["topples"], carried)
        + 0.3 * distance(room, clearance.clamp(min=-0.002) / 0.002 - 2)
        + 0.4 * distance(reserve * tried, (true_reserve.log() - 1) * tried)
        + 0.1 * distance(lever, 2 * torch.log(drawn["lever"] / 0.02 + 0.25))
    )


def _chance_of_arriving(clearance: Tensor, pose_error: Tensor) -> Tensor:
    scale = LOGISTIC_SCALE * (pose_error.square() + ROUGHNESS**2).sqrt()
    as_it_seems = torch.sigmoid((clearance - NEEDED_CLEARANCE) / scale)
    return torch.lerp(as_it_seems, torch.sigmoid((clearance - SWELLING) / scale / 1.5), SWOLLEN_SHARE)
