"""Stacking from images alone: every goal comes from the goal service, ten times a second."""

from collections.abc import Callable

from numpy.random import Generator

from graspd.geometry import Array
from graspd.values.actions import Action, stacking
from graspd_sim.physics.world import World
from graspd_sim.stacking.camera import StackingCamera
from graspd_sim.stacking.cell import StackingCell
from graspd_sim.stacking.motion import perform

type Predict = Callable[[Array, Array, Array, str], Array]


def stack(
    world: World, predict: Predict, colors: tuple[str, ...], toys: bool, rng: Generator
) -> tuple[bool, list[Array]]:
    """Whether the stack stands at the end; and the first image and the last of each action."""
    actions, cell = stacking(colors), StackingCell(world, rng, toys)
    camera = StackingCamera(cell.bin, cell.toys, rng)
    first, images = camera.see(cell.state())[0], {}

    def goal_of(action: Action) -> Array:
        images[action] = camera.see(cell.state())[0]
        return predict(first, images[action], cell.hand.pose(), action.name)

    for _ in perform(cell, actions, goal_of):
        pass
    world.settle(0.5)
    return cell.is_stacked(colors), [first, *images.values()]
