from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graspd import Client, InvalidInput
from graspd_cli import benchmark_reports as reports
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

if TYPE_CHECKING:
    from graspd_sim.benchmark.playing import MakePlanner

ROUNDS, TOTE_ROUNDS = 200, 60
_CLUTTER, _CLEARING = ("packed", "pile", "bin"), ("table", "tote")


def benchmark(
    scene: Annotated[
        Literal["packed", "pile", "bin", "table", "tote", "twins"],
        typer.Argument(
            help="Clutter removal: standing, in a heap, or 15 in a bin. "
            "Real work, with a carry: a table, a deep tote, or real frames with true meshes."
        ),
    ],
    setting: Annotated[
        Literal["random", "fixed", "noisy", "unfamiliar"], typer.Option(help="The camera and noise protocol.")
    ] = "random",
    objects: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The published object sets; else held-out procedural ones.")
    ] = None,
    split: Annotated[Literal["test", "train"], typer.Option(help="Tune on train; report test.")] = "test",
    twins: Annotated[Path | None, typer.Option(metavar="DIR", help="Real frames with true meshes.")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, show_default=f"{ROUNDS}; {TOTE_ROUNDS} in the tote")] = None,
    planner: Annotated[str, typer.Option(help="graspd, top-down, or module:factory for your own.")] = "graspd",
    gripper: GripperChoice = "franka_hand",
    mode: ModeChoice = "free",
    avoid: Annotated[bool, typer.Option("--avoid", help="Tell the planner which grasps failed.")] = False,
    targeted: Annotated[bool, typer.Option("--targeted", help="One attempt a round, at one masked object.")] = False,
    pictures: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each failed carry here.")] = None,
    seed: Seed = 0,
    server: Server = None,
    models: Models = None,
    jobs: Jobs = CORES,
    ray: Ray = None,
    as_json: AsJson = False,
) -> None:
    """Measure a planner. graspd is called through gRPC, on a server of its own unless one is given."""
    for option, given, scenes in (
        ("--setting", setting != "random", _CLUTTER),
        ("--gripper", gripper != "franka_hand", _CLUTTER),
        ("--mode", mode != "free", _CLUTTER),
        ("--avoid", avoid, _CLUTTER),
        ("--targeted", targeted, _CLUTTER),
        ("--planner top-down", planner == "top-down", _CLUTTER),
        ("--objects", objects, _CLUTTER + _CLEARING),
        ("--split", split != "test", _CLUTTER + _CLEARING),
        ("--rounds", rounds, _CLUTTER + _CLEARING),
        ("--seed", seed, _CLUTTER + _CLEARING),
        ("--pictures", pictures, (*_CLEARING, "twins")),
        ("--twins", twins, ("twins",)),
    ):
        if given and scene not in scenes:
            raise InvalidInput(f"{option}: it does not apply to {scene}, only to {', '.join(scenes)}")
    if models and (server or planner != "graspd"):
        raise InvalidInput("--models: it applies only to the server that the benchmark starts")
    assets = objects and objects.resolve()
    rounds = rounds or (TOTE_ROUNDS if scene == "tote" else ROUNDS)
    planners = _planners(planner, server, models, ray)
    match scene:
        case "twins":
            from graspd_sim.benchmark.twin_files import find_twins
            from graspd_sim.benchmark.twins import Twins

            if twins is None:
                raise InvalidInput("--twins: give the folder of real frames with true meshes")
            folders = find_twins(twins)
            with planners as make_planner:
                replaying = Twins(keep_failures=bool(pictures)).run(make_planner, folders, jobs)
                reports.report_twins(reports.watch_carries(replaying, scene, len(folders), pictures), as_json)
        case "table" | "tote":
            from graspd_sim.benchmark.clearing import Clearing, scanned_objects
            from graspd_sim.benchmark.places import PLACES

            urdfs = scanned_objects(assets, split) if assets else []
            with planners as make_planner:
                clearing = Clearing(PLACES[scene], urdfs, seed, bool(pictures)).run(make_planner, rounds, jobs)
                reports.report_clearing(reports.watch_carries(clearing, scene, rounds, pictures), as_json)
        case _:
            from graspd_sim.benchmark.rounds import Benchmark

            test = Benchmark(scene, setting, assets, split, seed, load_gripper(gripper), mode, avoid, targeted)
            with planners as make_planner:
                playing = test.run(make_planner, rounds, jobs)
                reports.report_clutter(list(reports.watch(playing, f"{setting} {scene}", rounds)), as_json)


@contextmanager
def _planners(planner: str, server: str | None, models: Path | None, ray: str | None) -> Iterator[MakePlanner]:
    """What makes a planner in each process that plays, with any server and cluster that it needs."""
    with cluster(ray):
        if planner != "graspd":
            yield load("graspd_sim.benchmark.baseline:TopDown" if planner == "top-down" else planner, "--planner")
        elif ray and not server:  # Other machines cannot reach a server on our loopback.
            from graspd_models.local import load_pipeline

            yield partial(load_pipeline, models and models.resolve())
        else:
            with connected(server, models) as client:
                yield partial(Client, client.address, credentials=client.credentials)
