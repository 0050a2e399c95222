from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Annotated, Literal

import typer

from graspd import Frame, InvalidInput, Plan, Robot
from graspd.picking import Pick, clear_table
from graspd.values.containers import describe
from graspd.values.options import PlanArguments
from graspd_cli.cell import Cell
from graspd_cli.common import (
    AsJson,
    Models,
    Picture,
    Seed,
    Server,
    Target,
    connected,
    target_of,
)
from graspd_cli.following import follow
from graspd_cli.sources import RobotChoice, Source, make
from graspd_tools.plan_json import json_of

MAX_PICTURES = 16


def pick(
    origin: Source,
    cell: Cell,
    robot: RobotChoice = None,
    target: Target = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many plans.")] = None,
    scene: Annotated[
        Literal["pile", "packed", "bin"], typer.Option(help="For sim: heaped, standing, or in a tote.")
    ] = "pile",
    objects: Annotated[int, typer.Option(min=1, max=15, help="For sim: how many.")] = 6,
    wrist: Annotated[bool, typer.Option("--wrist", help="For sim: put the camera on the wrist.")] = False,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    as_json: AsJson = False,
    picture: Picture = None,
) -> None:
    """Plan for a source's frames. Only the simulated arm, or one given as --robot, executes the grasps."""
    is_simulated = origin.name == "sim"
    if robot and not origin.is_live:
        raise InvalidInput("--robot: saved frames show the past, so no arm may move on them")
    if robot and cell.workspace is None:
        raise InvalidInput("--workspace: an arm needs one, or it would reach for anything in view")
    if is_simulated and (robot or origin.camera or cell != Cell()):
        raise InvalidInput("--source sim: the simulated cell has its own arm, gripper, camera, table and workspace")
    options: PlanArguments = {**cell.options(), "target": target_of(target), "seed": seed, "details": bool(picture)}
    arm: Robot | None
    with ExitStack() as stack:
        if is_simulated:
            from graspd_sim.cell import Cell as SimulatedCell
            from graspd_sim.physics.world import World

            simulated = SimulatedCell(stack.enter_context(World()), scene, objects, seed, wrist)
            arm, eye, options = simulated.robot, simulated.camera, options | simulated.options
        else:
            arm = make(robot, "--robot", "pick", stack) if robot else None
            eye = stack.enter_context(origin.opened(arm))
        client = stack.enter_context(connected(server, models))
        if arm is not None:
            picks = clear_table(eye, client.stream(), arm, **options)
            _show(islice(((each.frame, each.plan, each) for each in picks), frames), as_json, picture)
        else:
            plans = stack.enter_context(closing(follow(client, eye, origin.is_live, options)))
            _show(islice(((frame, plan, None) for frame, plan in plans), frames), as_json, picture)
        if is_simulated:
            typer.echo(f"cleared {simulated.in_tray()} of {len(simulated.world.objects)}", err=as_json)


def _show(steps: Iterator[tuple[Frame, Plan, Pick | None]], as_json: bool, picture: Picture) -> None:
    """Each step is a frame, its plan, and what the arm made of it; None where there is no arm."""
    drawn: list[tuple[Frame, Plan]] = []
    try:
        for frame, plan, attempt in steps:
            extras = {"frame_number": plan.frame_number, "age": plan.age}
            extras |= {"lifted": attempt.succeeded if attempt else None}
            extras |= {"unreachable": len(attempt.unreachable) if attempt else None}
            print(json_of(plan, **extras) if as_json else _line(plan, attempt), flush=True)
            if picture and len(drawn) < MAX_PICTURES and (plan.grasps or attempt is None):
                drawn.append((frame, plan))
    finally:
        if picture and drawn:
            from graspd_tools.pictures import draw_plan, save_pictures

            save_pictures([draw_plan(*each) for each in drawn], picture)
            typer.echo(f"drew {len(drawn)} plans in {picture}", err=True)


def _line(plan: Plan, attempt: Pick | None) -> str:
    if not plan.grasps:
        return f"frame {plan.frame_number}: no grasp: {plan.reason} ({describe(plan.status)})"
    grasp, outcome = plan.grasps[0], ""
    if attempt:
        if attempt.grasp is None:
            return f"frame {plan.frame_number}: the arm cannot reach the {len(attempt.unreachable)} grasps offered"
        grasp = attempt.grasp
        outcome = f", after {len(attempt.unreachable)} out of reach" if attempt.unreachable else ""
        outcome += ": lifted" if attempt.succeeded else ": failed"
    place = " ".join(f"{value:.3f}" for value in grasp.pose[:3, 3])
    what = f"object {grasp.object_id} at {place} ({plan.frame}), score {grasp.score:.2f}"
    return f"frame {plan.frame_number}: {what}{outcome}"
