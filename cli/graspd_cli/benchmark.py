import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from graspd import Client, GraspPlanner, InvalidInput
from graspd_cli.common import (
    CORES,
    AsJson,
    GripperChoice,
    Jobs,
    ModeChoice,
    Models,
    Ray,
    Seed,
    Server,
    cluster,
    connected,
    load_gripper,
)
from graspd_cli.sources import load

_NAMES = {"gsr": "grasp success rate", "dr": "declutter rate", "touched": "touched on the way in"}


def benchmark(
    scene: Annotated[
        Literal["packed", "pile", "bin"], typer.Argument(help="Standing, dropped in a heap, or 15 in a bin.")
    ],
    setting: Annotated[
        Literal["random", "fixed", "noisy", "unfamiliar"], typer.Option(help="The camera and noise protocol.")
    ] = "random",
    objects: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The published object sets; else held-out procedural ones.")
    ] = None,
    split: Annotated[Literal["test", "train"], typer.Option(help="Tune on train; report test.")] = "test",
    rounds: Annotated[int, typer.Option(min=1)] = 200,
    planner: Annotated[str, typer.Option(help="graspd, top-down, or module:factory for your own.")] = "graspd",
    gripper: GripperChoice = "franka_hand",
    mode: ModeChoice = "free",
    avoid: Annotated[bool, typer.Option("--avoid", help="Tell the planner which grasps failed.")] = False,
    targeted: Annotated[bool, typer.Option("--targeted", help="One attempt a round, at one masked object.")] = False,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    jobs: Jobs = CORES,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Run the clutter-removal benchmark. graspd is called through gRPC, on a server of its own unless one is given."""
    from rich.console import Console
    from rich.progress import track

    from graspd_sim.benchmark.rounds import Benchmark
    from graspd_sim.benchmark.scores import count_faults, score

    if models and (server or planner != "graspd"):
        raise InvalidInput("--models: it applies only to the server that the benchmark starts")
    test = Benchmark(
        scene, setting, objects and objects.resolve(), split, seed, load_gripper(gripper), mode, avoid, targeted
    )
    with ExitStack() as stack:
        stack.enter_context(cluster(ray))
        make_planner: Callable[[], GraspPlanner]
        if planner == "graspd" and ray and not server:  # Other machines cannot reach a server on our loopback.
            from graspd_models.local import load_pipeline

            make_planner = partial(load_pipeline, models and models.resolve())
        elif planner == "graspd":
            client = stack.enter_context(connected(server, models))
            make_planner = partial(Client, client.address, credentials=client.credentials)
        else:
            make_planner = load(
                "graspd_sim.benchmark.baseline:TopDown" if planner == "top-down" else planner, "--planner"
            )
        playing = test.run(make_planner, rounds, jobs)
        played = list(track(playing, f"{setting} {scene}", total=rounds, console=Console(stderr=True)))
    scores, faults = score(played), count_faults(played)
    if as_json:
        print(json.dumps({**scores, "faults": faults, "attempts": [a._asdict() for r in played for a in r.attempts]}))
        return
    for name, rate in scores.items():
        print("{}: {percent:.1f}% of {of} (95% interval {low:.1f} to {high:.1f})".format(_NAMES[name], **rate))
    print("faults:", ", ".join(f"{count} {fault}" for fault, count in faults.items()) or "none")
