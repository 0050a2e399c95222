import json
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from graspd import InvalidInput, Plan
from graspd_cli.common import (
    AsJson,
    Color,
    DepthScale,
    GripperChoice,
    ModeChoice,
    Models,
    Picture,
    Seed,
    Server,
    load_gripper,
    open_planner,
    picture_of,
)

_GRASP_FIELDS = ("pose", "opening", "score", "object_id", "width", "pregrasp", "retreat")


def plan(
    depth: Annotated[Path, typer.Argument(help="A PNG, TIFF or npy file. Integers are millimetres, floats metres.")],
    camera: Annotated[
        Path, typer.Option(metavar="FILE", help="JSON with fx, fy, cx, cy and perhaps world_from_camera.")
    ],
    color: Color = None,
    depth_scale: DepthScale = None,
    target: Annotated[str | None, typer.Option(metavar="NAME|ID", help="A class such as cup, or an object id.")] = None,
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Your own label image, in place of detection.")
    ] = None,
    gripper: GripperChoice = "franka_hand",
    mode: ModeChoice = "free",
    table_height: Annotated[float | None, typer.Option(metavar="METRES", help="The table's world z.")] = None,
    min_score: Annotated[float, typer.Option(help="Leave out grasps less likely than this.")] = 0.5,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    as_json: AsJson = False,
    picture: Picture = None,
) -> None:
    """Plan grasps for one frame, in this process unless --server is given."""
    from rich.console import Console

    from graspd.files import read_frame, read_labels

    frame, hand = read_frame(depth, camera, color, depth_scale), load_gripper(gripper)
    masks = None if labels is None else read_labels(labels)
    wanted = int(target) if target and target.isdecimal() else target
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
        result = planner.plan(
            frame,
            gripper=hand,
            mode=mode,
            target=wanted,
            labels=masks,
            table_height=table_height,
            min_score=min_score,
            seed=seed,
        )
        if picture:
            from graspd_models.picture import save_pictures

            save_pictures([picture_of(planner, frame, result, masks, hand)], picture)
    print(_as_json(result) if as_json else _as_table(result))


def _as_json(result: Plan) -> str:
    grasps = [{name: np.asarray(getattr(grasp, name)).tolist() for name in _GRASP_FIELDS} for grasp in result.grasps]
    return json.dumps({**vars(result), "grasps": grasps})


def _as_table(result: Plan) -> str:
    if not result.grasps:
        return f"No grasp: {result.reason}."
    lines = [
        f"Grasps for {result.gripper}, in metres in the {result.frame} frame:",
        f"score  object  opening  {'TCP':^20}  {'approach':^17}",
    ]
    for grasp in result.grasps:
        position = " ".join(f"{value:6.3f}" for value in grasp.pose[:3, 3])
        approach = " ".join(f"{value:5.2f}" for value in grasp.pose[:3, 2])
        lines.append(f"{grasp.score:5.3f}  {grasp.object_id:6}  {grasp.opening:7.3f}  {position}  {approach}")
    return "\n".join(lines)
