from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Annotated, Literal

import typer

from graspd import Frame, InvalidInput, Plan, Robot
from graspd.picking import Pick, clear_table
from graspd.values.containers import describe
from graspd.values.options import PlanArguments
from graspd_cli.common import (
    Approach,
    AsJson,
    CameraFile,
    CloudInWorld,
    DepthBuffer,
    DepthScale,
    GripperChoice,
    LevelContainer,
    Models,
    Obstacles,
    Picture,
    RayDepth,
    Reach,
    Rectified,
    Seed,
    Server,
    TableHeight,
    Target,
    Workspace,
    box_of,
    connected,
    container_of,
    limits_of,
    load_gripper,
    target_of,
)
from graspd_cli.following import follow
from graspd_cli.sources import ColorTopic, DepthTopic, RobotChoice, Source, SourceChoice, WorldFrame, make
from graspd_tools.plan_json import json_of

MAX_PICTURES = 16


def pick(
    source: SourceChoice,
    camera: CameraFile = None,
    robot: RobotChoice = None,
    gripper: GripperChoice = "franka_hand",
    target: Target = None,
    table_height: TableHeight = None,
    workspace: Workspace = None,
    container: LevelContainer = None,
    approach: Approach = None,
    reach: Reach = None,
    obstacle: Obstacles = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many plans.")] = None,
    depth_scale: DepthScale = None,
    rectified: Rectified = False,
    ray_depth: RayDepth = False,
    depth_buffer: DepthBuffer = None,
    cloud_in_world: CloudInWorld = False,
    world_frame: WorldFrame = None,
    depth_topic: DepthTopic = None,
    color_topic: ColorTopic = None,
    scene: Annotated[Literal["pile", "packed"], typer.Option(help="For sim: in a heap, or standing.")] = "pile",
    objects: Annotated[int, typer.Option(min=1, max=15, help="For sim: how many.")] = 6,
    wrist: Annotated[bool, typer.Option("--wrist", help="For sim: put the camera on the wrist.")] = False,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    as_json: AsJson = False,
    picture: Picture = None,
) -> None:
    """Plan for a source's frames. Only the simulated arm, or one given as --robot, executes the grasps."""
    origin = Source(
        source,
        camera,
        depth_scale,
        rectified,
        world_frame,
        depth_topic,
        color_topic,
        ray_depth,
        depth_buffer,
        cloud_in_world,
    )
    hand = load_gripper(gripper)
    options: PlanArguments = {"gripper": hand, "target": target_of(target), "seed": seed, "details": bool(picture)}
    options |= {"table_height": table_height, "workspace": box_of(workspace), "container": container_of(container)}
    options |= limits_of(approach, reach, obstacle)
    if robot and not origin.is_live:
        raise InvalidInput("--robot: saved frames show the past, so no arm may move on them")
    if robot and workspace is None:
        raise InvalidInput("--workspace: an arm needs one, or it would reach for anything in view")
    if source == "sim" and (
        robot
        or camera
        or workspace
        or container
        or approach
        or reach
        or obstacle
        or table_height is not None
        or gripper != "franka_hand"
    ):
        raise InvalidInput("--source sim: the simulated cell has its own arm, gripper, camera, table and workspace")
    arm: Robot | None
    with ExitStack() as stack:
        if source == "sim":
            from graspd_sim.cell import OPTIONS, Cell
            from graspd_sim.physics.world import World

            cell = Cell(stack.enter_context(World()), scene, objects, seed, wrist)
            arm, eye, options = cell.robot, cell.camera, options | OPTIONS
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
        if source == "sim":
            typer.echo(f"cleared {cell.in_tray()} of {len(cell.world.objects)}", err=as_json)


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
