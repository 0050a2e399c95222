"""Plans on seeded scenes in which a grasp can do harm, and judges each plan against the true solids.

python benchmarks/hazards.py [--kinds a,b] [--scenes 20] [--seed 0] [--models DIR] [--pictures DIR] [--in-process]

To look into a failure, `hazard_suite.catalogue.make_scene(kind, seed, index)` makes its scene again.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.progress import track

from graspd import Client, Frame, GraspPlanner, InvalidInput, Plan
from graspd.geometry import Array
from graspd_models.local import load_pipeline
from graspd_services.process import running_server
from graspd_tools.pictures import draw_masks, draw_plan, save_pictures
from hazard_suite.catalogue import KINDS, Right, make_scene
from hazard_suite.outcomes import Outcome, judge_plan, refusal
from hazard_suite.report import report
from hazard_suite.scene import Scene


def main(
    kinds: Annotated[str, typer.Option(help=f"With commas between: {', '.join(KINDS)}.")] = "",
    scenes: Annotated[int, typer.Option(min=1, help="Of each kind.")] = 20,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    gripper: str = "franka_hand",
    models: Path | None = None,
    pictures: Annotated[Path | None, typer.Option(help="A folder to draw each failure in.")] = None,
    in_process: Annotated[bool, typer.Option("--in-process", help="Plan here, not through gRPC.")] = False,
) -> None:
    results: dict[str, list[Outcome]] = {kind: [] for kind in _chosen(kinds)}
    with _planner(models, in_process) as planner:
        for kind, index in track(list(product(results, range(scenes))), "Planning"):
            scene = make_scene(kind, seed, index)
            plan, outcome = _attempt(planner, scene, KINDS[kind].right, gripper, details=pictures is not None)
            results[kind].append(outcome)
            if outcome.faults:
                print(f"{kind} {index}: {'; '.join(outcome.faults)}", flush=True)
            if outcome.faults and pictures:
                save_pictures([_picture(scene.frame, plan)], pictures / f"{kind}-{seed}-{index}.png")
    print(report(results))


def _chosen(kinds: str) -> list[str]:
    names = [name.strip() for name in kinds.split(",")] if kinds else list(KINDS)
    for name in names:
        if name not in KINDS:
            raise typer.BadParameter(f'no kind "{name}"; known: {", ".join(KINDS)}', param_hint="--kinds")
    return names


@contextmanager
def _planner(models: Path | None, in_process: bool) -> Iterator[GraspPlanner]:
    if in_process:
        yield load_pipeline(models)
        return
    with running_server(*(["--models", str(models)] if models else [])) as server, Client(server.address) as client:
        yield client


def _attempt(
    planner: GraspPlanner, scene: Scene, right: Right, gripper: str, details: bool
) -> tuple[Plan | None, Outcome]:
    options = scene.options.copy()
    options["gripper"], options["details"] = gripper, details
    try:
        plan = planner.plan(scene.frame, **options)
    except InvalidInput as error:
        return None, refusal(error)
    return plan, judge_plan(plan, scene, right)


def _picture(frame: Frame, plan: Plan | None) -> Array:
    """The frame alone, if it was refused or has no support to draw the shapes on."""
    if plan is not None:
        with suppress(InvalidInput):
            return draw_plan(frame, plan)
    return draw_masks(frame, np.zeros(frame.depth.shape, np.int32))


if __name__ == "__main__":
    typer.run(main)
