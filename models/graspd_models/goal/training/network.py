"""graspd's own goal network. It finds each block in each image, then attends to the blocks that the action names."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from graspd.values.actions import COLORS
from graspd_models.goal.encodings import DIAMETER, ROLES, VERBS
from graspd_models.training.export import to_onnx
from graspd_models.training.layers import Residual, conv, mlp, soft_length
from graspd_models.training.loop import Batch, low_precision

SIZE, STRIDE, WIDTH = (120, 160), 8, 48
CENTRE, REACH = (0.5, 0.0, 0.05), 0.25  # Metres. They only set the scale of the first guesses.


class GoalNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            conv(3, 16, 4, 2), conv(16, 32, 3, 2), Residual(conv(32, 32)), conv(32, WIDTH, 3, 2),
            Residual(conv(WIDTH, WIDTH)), Residual(conv(WIDTH, WIDTH, dilation=2)),
        )  # fmt: skip
        self.heat_head = nn.Conv2d(WIDTH, len(COLORS), 1)
        self.block, self.block_head = mlp(WIDTH + 3, 128, 128), nn.Linear(128, 7)
        self.place_head = nn.Linear(2, 3)
        self.token = mlp(ROLES + VERBS + 1 + 3 + 3 + 16, 96, 96)
        self.summary, self.token_head = nn.Linear(128, 16), nn.Linear(96, 9)
        self.pair, self.pair_head = mlp(ROLES + VERBS + 4, 48, 48), nn.Linear(48, 1)
        rows, columns = (torch.linspace(-1, 1, side // STRIDE) for side in SIZE)
        self.grid, self.centre = nn.Buffer(torch.cartesian_prod(rows, columns)), nn.Buffer(torch.tensor(CENTRE))

    def forward(self, first: Tensor, current: Tensor, hand: Tensor, roles: Tensor) -> Tensor:
        return self.outputs(first, current, hand, roles)[0]

    def outputs(self, first: Tensor, current: Tensor, hand: Tensor, roles: Tensor) -> tuple[Tensor, Tensor]:
        """The goal; and the position and fourfold yaw of each block, in the first image and then the current one."""
        images = (torch.stack([first, current], 1).flatten(0, 1).float() - 110) / 64
        with low_precision(self.training):
            features = self.trunk(images.contiguous(memory_format=torch.channels_last)).float()
        heat = self.heat_head(features).flatten(2)
        weights, strength = heat.softmax(2), heat.logsumexp(2, keepdim=True) / 8 - 1
        pixels = weights @ self.grid
        seen = self.block(torch.cat([weights @ features.flatten(2).mT, pixels, strength], 2))
        found = self.block_head(seen)
        found = torch.cat([self.place_head(pixels) + 0.2 * found[..., :3], found[..., 3:]], 2)
        found, seen = (each.reshape(len(first), 2 * len(COLORS), -1) for each in (found, seen))
        places, yaws, leans = found.split([3, 2, 2], 2)
        roles, later = roles.repeat(1, 2, 1), torch.arange(2 * len(COLORS), device=roles.device) >= len(COLORS)
        to_hand = ((hand[:, :3] - self.centre) / REACH)[:, None] - places
        facts = [roles, later.float().expand(len(first), -1)[..., None], places, to_hand.abs(), self.summary(seen)]
        votes = self.token_head(self.token(torch.cat(facts, 2)))
        where, turning = votes[..., :1].softmax(1), votes[..., 1:2].softmax(1)
        place = (where * (places * (1 - roles[..., -1:]) + votes[..., 2:5] * (0.2 + roles[..., -1:]))).sum(1)
        shares = (where * votes[..., 5:]).sum(1)
        # Each block pushes the closing axis to lie across the way to it; the hand pulls it to stay as it is.
        x, y, z = (places - place[:, None]).unbind(2)
        apart = x * x + y * y + 0.01
        push = self.pair_head(
            self.pair(
                torch.cat([roles, torch.stack([apart.sqrt(), 5 * z, 5 * places[..., 2], facts[1][..., 0]], 2)], 2)
            )
        )
        pairs = (push * torch.stack([x * x - y * y, 2 * x * y], 2) / apart[..., None]).sum(1) + (
            1 + shares[:, :1]
        ) * hand[:, 3:]
        yaw = (turning * yaws).sum(1) * (1 - roles[:, 0, -1:]) + roles[:, 0, -1:] * functional.pad(
            shares[:, 3:], (0, 1)
        )
        lean = (where * leans).sum(1) * shares[:, 1:2]
        goal = torch.cat([(self.centre + REACH * place) / DIAMETER + 0.5, yaw, pairs, lean, shares[:, 2:3]], 1)
        return goal, torch.cat([self.centre + REACH * places, yaws], 2)


def goal_loss(network: GoalNetwork, batch: Batch) -> Tensor:
    """`goal` holds x, y and z, the closing axis's yaw, and the sines of the goal's tilt and the hand's. `blocks`, where
    the simulator gives them, are what `outputs` should find."""
    predicted, blocks = network.outputs(batch["first"], batch["current"], batch["hand"], batch["roles"])
    position, (yaw, tilt, present) = batch["goal"][:, :3], batch["goal"][:, 3:].unbind(1)

    def harmonic(times: int) -> Tensor:
        return torch.stack([(times * yaw).cos(), (times * yaw).sin()], 1)

    leaning = predicted[:, 8] * yaw.cos() - predicted[:, 7] * yaw.sin() + predicted[:, 9] * present
    loss = (
        20 * soft_length((predicted[:, :3] - 0.5) * DIAMETER - position, 0.001).mean()
        + 0.5 * soft_length(predicted[:, 3:5] - harmonic(4), 0.05).mean()
        + 0.3 * functional.softplus(-3 * (predicted[:, 5:7] * harmonic(2)).sum(1)).mean()
        + 3 * (leaning - tilt).abs().mean()
    )
    if "blocks" in batch:
        errors = blocks - batch["blocks"]
        loss = loss + 30 * soft_length(errors[..., :3], 0.001).mean() + soft_length(errors[..., 3:], 0.05).mean()
    return loss


def export(network: GoalNetwork) -> bytes:
    example = {name: torch.zeros(1, 3, *SIZE, dtype=torch.uint8) for name in ("first", "current")}
    return to_onnx(
        network, example | {"hand": torch.zeros(1, 5), "roles": torch.zeros(1, len(COLORS), ROLES + VERBS)}, ()
    )
