"""The Muon optimiser, which needs far fewer samples than Adam.

Torch's takes only matrices, and always works in bfloat16, which costs a second a step on a CPU that emulates it.
"""

import torch
from torch import Tensor, nn

MOMENTUM, ROUNDS = 0.95, 5
QUINTIC = (3.4445, -4.775, 2.0315)  # Its rounds take every singular value to about 1.
ADAM_RMS = 0.2  # Of an update, so that one learning rate suits both.


class Muon(torch.optim.Optimizer):
    def __init__(self, weights: list[nn.Parameter], weight_decay: float, bfloat16: bool) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})
        self._precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (each for each in group["params"] if each.grad is not None):
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            rows = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1).to(self._precision)
            update = _orthogonal(rows.T).T if len(rows) > rows.shape[1] else _orthogonal(rows)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update.reshape(weight.shape), alpha=group["lr"] * ADAM_RMS * max(rows.shape) ** 0.5)


def _orthogonal(wide: Tensor) -> Tensor:
    wide = wide / torch.linalg.matrix_norm(wide).clamp(min=1e-7)
    for _ in range(ROUNDS):
        square = wide @ wide.T
        wide = QUINTIC[0] * wide + (QUINTIC[1] * square + QUINTIC[2] * square @ square) @ wide
    return wide
