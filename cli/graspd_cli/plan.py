from pathlib import Path
from typing import Annotated

import typer

from graspd import Container, InvalidInput, Plan
from graspd.rpc.saved_calls import saved_plan
from graspd.values.containers import describe
from graspd.values.options import PlanArguments, PlanOptions
from graspd_cli.cell import Cell
from graspd_cli.common import (
    AsJson,
    CameraFile,
    CloudInWorld,
    Color,
    DepthBuffer,
    DepthScale,
    MaxMass,
    ModeChoice,
    Models,
    Picture,
    PoseError,
    RayDepth,
    Rectified,
    Seed,
    Server,
    Target,
    check_container_has_world,
    open_planner,
    starting_up,
    target_of,
)
from graspd_tools.plan_json import json_of


@starting_up()
def plan(
    depth: Annotated[Path, typer.Argument(help="PNG, TIFF, EXR, npy, npz, PCD or PLY. Integers are mm, floats m.")],
    cell: Cell,
    camera: CameraFile = None,
    color: Color = None,
    depth_scale: DepthScale = None,
    rectified: Rectified = False,
    ray_depth: RayDepth = False,
    depth_buffer: DepthBuffer = None,
    cloud_in_world: CloudInWorld = False,
    target: Target = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own label image, in place of detection.")
    ] = None,
    mode: ModeChoice = "free",
    min_score: Annotated[float, typer.Option(help="Leave out grasps less likely than this.")] = 0.5,
    max_grasps: Annotated[int, typer.Option(help="Offer up to this many, spread over objects and directions.")] = 16,
    max_mass: MaxMass = PlanOptions.max_mass,
    pose_error: PoseError = PlanOptions.pose_error,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    as_json: AsJson = False,
    picture: Picture = None,
    save: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the call, for graspd replay.")] = None,
) -> None:
    """Plan grasps for one frame, in this process unless --server is given."""
    from rich.console import Console

    from graspd.files import read_frame, read_labels

    frame = read_frame(
        depth,
        camera,
        color,
        depth_scale,
        rectified,
        ray_depth=ray_depth,
        depth_buffer=depth_buffer,
        cloud_in_world=cloud_in_world,
    )
    options: PlanArguments = {
        **cell.options(),
        "mode": mode,
        "target": target_of(target),
        "labels": None if labels is None else read_labels(labels, camera, rectified),
        "min_score": min_score,
        "max_grasps": max_grasps,
        "max_mass": max_mass,
        "pose_error": pose_error,
        "seed": seed,
        "details": picture is not None,
    }
    check_container_has_world(frame, options)
    if (
        picture
        and picture.exists()
        and any(source and picture.samefile(source) for source in (depth, camera, color, labels))
    ):
        raise InvalidInput(f"--picture: {picture} is one of the inputs")
    with (
        Console(stderr=True).status("Planning. The first run after an install compiles kernels."),
        open_planner(server, models) as planner,
    ):
        result = None
        try:
            result = planner.plan(frame, **options)
        finally:  # A request that fails is the one most worth keeping.
            if save:
                saved_plan(frame, options, result).write(save)
        if picture:
            from graspd_tools.pictures import draw_plan, save_pictures

            save_pictures([draw_plan(frame, result)], picture)
    print(json_of(result) if as_json else _as_text(result))


def _as_text(result: Plan) -> str:
    answer = _as_table(result) if result.grasps else f"No grasp: {result.reason} ({describe(result.status)})."
    return "\n".join([answer, *map(_as_line, result.containers)])


def _as_line(container: Container) -> str:
    size = " × ".join(f"{side:.3f}" for side in container.size)
    place = " ".join(f"{value:.3f}" for value in container.pose[:3, 3])
    dividers = f", dividers: {len(container.dividers)}" if container.dividers else ""
    return f"Container of {size} m at {place}{dividers} ({describe(container.status)})."


def _as_table(result: Plan) -> str:
    is_mixed = any(grasp.gripper.name != result.gripper for grasp in result.grasps)
    lines = [
        f"Grasps for {result.gripper}, in metres in the {result.frame} frame:",
        f"score  object  opening  {'TCP':^20}  {'approach':^17}" + "  gripper" * is_mixed,
    ]
    for grasp in result.grasps:
        position = " ".join(f"{value:6.3f}" for value in grasp.pose[:3, 3])
        approach = " ".join(f"{value:5.2f}" for value in grasp.pose[:3, 2])
        row = f"{grasp.score:5.3f}  {grasp.object_id:6}  {grasp.opening:7.3f}  {position}  {approach}"
        lines.append(f"{row}  {grasp.gripper.name}" if is_mixed else row)
    if (best := result.grasps[0]).joints is not None:
        lines.append(f"The arm's path to the first, in {len(best.joints)} rows (--json gives them all):")
        for what, at in (("begins", 0), ("closes", best.closes_at), ("ends", -1)):
            lines.append(f"  {what:6}  " + " ".join(f"{value:6.3f}" for value in best.joints[at]))
    return "\n".join(lines)
