from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graspd import Client, Cup, InvalidInput
from graspd.values.effectors import Effector, find_fingers
from graspd.values.grippers import FRANKA_HAND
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
    load_grippers,
)
from graspd_cli.sources import load

if TYPE_CHECKING:
    from graspd_sim.benchmark.playing import MakePlanner

ROUNDS, TOTE_ROUNDS = 200, 60
_CLUTTER, _CLEARING = ("packed", "pile", "bin"), ("table", "tote")


def benchmark(
    scene: Annotated[
        Literal["packed", "pile", "bin", "table", "tote", "cartons", "twins"],
        typer.Argument(
            help="Clutter removal: standing, in a heap, or 15 in a bin. "
            "Real work, with a carry: a table, a deep tote, packed cartons, or real frames with true meshes."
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
    rounds: Annotated[int | None, typer.Option(min=1, show_default=f"{ROUNDS}; {TOTE_ROUNDS} in a tote")] = None,
    planner: Annotated[str, typer.Option(help="graspd, top-down, or module:factory for your own.")] = "graspd",
    gripper: GripperChoice = None,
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
        ("--mode", mode != "free", _CLUTTER),
        ("--avoid", avoid, _CLUTTER),
        ("--targeted", targeted, _CLUTTER),
        ("--planner top-down", planner == "top-down", _CLUTTER),
        ("--objects", objects, _CLUTTER + _CLEARING),
        ("--split", split != "test", _CLUTTER + _CLEARING),
        ("--rounds", rounds, (*_CLUTTER, *_CLEARING, "cartons")),
        ("--seed", seed, (*_CLUTTER, *_CLEARING, "cartons")),
        ("--pictures", pictures, (*_CLEARING, "cartons", "twins")),
        ("--twins", twins, ("twins",)),
    ):
        if given and scene not in scenes:
            raise InvalidInput(f"{option}: it does not apply to {scene}, only to {', '.join(scenes)}")
    if models and (server or planner != "graspd"):
        raise InvalidInput("--models: it applies only to the server that the benchmark starts")
    assets = objects and objects.resolve()
    rounds = rounds or (TOTE_ROUNDS if scene in ("tote", "cartons") else ROUNDS)
    grippers = load_grippers(gripper or (["cup_30"] if scene == "cartons" else None))
    if len(grippers) > 1 and scene in (*_CLUTTER, "twins"):
        raise InvalidInput(f"--gripper: {scene} takes one")
    planners = _planners(planner, server, models, ray)
    match scene:
        case "twins":
            from graspd_sim.benchmark.twin_files import find_twins

            if twins is None:
                raise InvalidInput("--twins: give the folder of real frames with true meshes")
            _on_twins(find_twins(twins), grippers[0], planners, jobs, pictures, as_json)
        case "table" | "tote" | "cartons":
            from graspd_sim.benchmark.cartons import PACKED_TOTE, PackedCartons
            from graspd_sim.benchmark.clearing import Clearing, scanned_objects
            from graspd_sim.benchmark.places import PLACES

            urdfs = scanned_objects(assets, split) if assets else []
            kind, place = (PackedCartons, PACKED_TOTE) if scene == "cartons" else (Clearing, PLACES[scene])
            with planners as make_planner:
                clearing = kind(place, urdfs, seed, bool(pictures), grippers).run(make_planner, rounds, jobs)
                reports.report_clearing(reports.watch_carries(clearing, scene, rounds, pictures), as_json)
        case _:
            from graspd_sim.benchmark.rounds import Benchmark

            test = Benchmark(scene, setting, assets, split, seed, find_fingers(grippers[0]), mode, avoid, targeted)
            with planners as make_planner:
                playing = test.run(make_planner, rounds, jobs)
                reports.report_clutter(list(reports.watch(playing, f"{setting} {scene}", rounds)), as_json)


def _on_twins(
    folders: list[Path],
    gripper: Effector,
    planners: AbstractContextManager[MakePlanner],
    jobs: int,
    pictures: Path | None,
    as_json: bool,
) -> None:
    from graspd_sim.benchmark.cup_twins import CupTwins
    from graspd_sim.benchmark.twins import Twins

    if not isinstance(gripper, Cup) and gripper != FRANKA_HAND:
        raise InvalidInput("--gripper: twins are for franka_hand, or for a cup")
    if isinstance(gripper, Cup) and pictures:
        raise InvalidInput("--pictures: they are of carries, and a cup on twins makes none")
    with planners as make_planner:
        if isinstance(gripper, Cup):
            trying = CupTwins(gripper).run(make_planner, folders, jobs)
            reports.report_cup_twins(list(reports.watch(trying, "twins", len(folders))), as_json)
        else:
            replaying = Twins(keep_failures=bool(pictures)).run(make_planner, folders, jobs)
            reports.report_twins(reports.watch_carries(replaying, "twins", len(folders), pictures), as_json)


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
