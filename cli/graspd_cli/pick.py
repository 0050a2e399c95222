from contextlib import nullcontext
from typing import Annotated, Literal

import typer

from graspd import Client
from graspd.picking import clear_table
from graspd_cli.common import Models, Picture, Seed, Server, open_planner, picture_of


def pick(
    source: Annotated[Literal["sim"], typer.Option(help="Where frames come from, and what moves.")],
    scene: Annotated[Literal["pile", "packed"], typer.Option(help="Objects dropped in a heap, or standing.")] = "pile",
    objects: Annotated[int, typer.Option(min=1, max=15, help="How many objects to put on the table.")] = 6,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    picture: Picture = None,
) -> None:
    """Clear a simulated table: stream the camera's frames, and execute the grasps that come back."""
    from graspd_sim.benchmark.table import TABLE_HEIGHT, WORKSPACE
    from graspd_sim.cell import Cell
    from graspd_sim.world import World

    with (
        World() as world,
        open_planner(server, models) as planner,
        planner.stream() if isinstance(planner, Client) else nullcontext(planner) as stream,
    ):
        cell = Cell(world, scene, objects, seed)
        total, cleared, pictures = len(world.objects), 0, []
        for attempt in clear_table(cell, stream, cell, workspace=WORKSPACE, table_height=TABLE_HEIGHT):
            plan = attempt.plan
            cleared += attempt.succeeded
            if plan.grasps:
                outcome, seconds = "lifted" if attempt.succeeded else "failed", sum(plan.timings.values())
                print(f"score {plan.grasps[0].score:.2f}, planned in {1000 * seconds:.0f} ms: {outcome}", flush=True)
            else:
                print(f"no grasp: {plan.reason}", flush=True)
            if picture:
                pictures.append(picture_of(planner, attempt.frame, plan))
            if not world.objects:
                break
    if picture:
        from graspd_models.picture import save_pictures

        save_pictures(pictures, picture)
        print(f"drew each attempt in {picture}")
    print(f"cleared {cleared} of {total}")
