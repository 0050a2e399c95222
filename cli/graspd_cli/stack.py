from typing import Annotated

import typer

from graspd.values.actions import stacking
from graspd_cli.common import Models, Picture, Seed, Server, connected


def stack(
    colors: Annotated[
        list[str], typer.Argument(help="Two or three of red, green, blue and yellow, from the bottom up.")
    ],
    toys: Annotated[bool, typer.Option("--toys", help="Scatter distractors in the bin.")] = False,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    picture: Picture = None,
) -> None:
    """Build a stack in simulation, from images alone, through the goal service. The status is 1 if it falls."""
    import numpy as np

    from graspd_sim.physics.world import World
    from graspd_sim.stacking import closed_loop

    order = tuple(color.lower() for color in colors)
    print(*(action.name for action in stacking(order)), sep=", ", flush=True)
    with connected(server, models) as client, World() as world:
        stands, images = closed_loop.stack(world, client.goal, order, toys, np.random.default_rng([seed, 4]))
    if picture:
        from graspd_tools.pictures import save_pictures

        save_pictures(images, picture, columns=3)
    print(f"stacked {' on '.join(order[::-1])}" if stands else "the stack does not stand")
    raise typer.Exit(int(not stands))
