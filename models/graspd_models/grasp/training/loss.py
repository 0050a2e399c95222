"""What the critic learns from each attempt. Near misses teach as much as failures do, so margins are regressed too."""

import torch
from torch import Tensor
from torch.nn import functional

from graspd_models.grasp.training.attempts import VERDICTS
from graspd_models.grasp.training.network import FAILURES
from graspd_models.training.loop import Batch

NEEDED_CLEARANCE = 0.0008  # Metres, at which half of a perfect arm's attempts touch: real faces are not flat.
ROUGHNESS = 0.0006  # Likewise, as a pose error that every arm has.
LOGISTIC_SCALE = 0.36  # Of a pose error, along the one direction in which there is least room.
STEADY = VERDICTS.index("steady")


def critic_loss(outputs: Tensor, drawn: Batch) -> Tensor:
    arrives, holds, room, turn, lever = outputs[:, 1:-FAILURES].unbind(1)
    clearance, played = drawn["clearance"], drawn["played"]
    entropy, distance = functional.binary_cross_entropy_with_logits, functional.smooth_l1_loss
    scale = LOGISTIC_SCALE * (drawn["pose_error"].square() + ROUGHNESS**2).sqrt()
    failures = drawn["verdict"][:, None] == STEADY + 1 + torch.arange(FAILURES, device=outputs.device)
    return (
        entropy(arrives, torch.sigmoid((clearance - NEEDED_CLEARANCE) / scale))
        + 2 * entropy(holds, (drawn["verdict"] == STEADY).float(), played)
        + 2 * entropy(outputs[:, -FAILURES:], failures.float(), played[:, None])
        + 0.3 * distance(room, clearance.clamp(min=-0.002) / 0.002 - 2)
        + 0.3 * distance(turn * played, (torch.asinh(drawn["turn"] / 0.05) - 1.5) * played)
        + 0.2 * distance(lever, 2 * torch.log(drawn["lever"] / 0.02 + 0.25))
    )
