"""Descriptors and flow on held-out simulated garments, and marks on real stills, beside three baselines.

python benchmarks/cloth.py simulated [--models DIR] [--garments 60]
python benchmarks/cloth.py real DATA/cloth       # also draws out/cloth.png
python benchmarks/cloth.py speed
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import typer
from rich.progress import track
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from cloth_baselines import BASELINES, coherent_point_drift
from graspd import Client
from graspd.geometry import Array
from graspd_cli.common import connected
from graspd_models.cloth.embedding.embedder import Embedder, symmetries_of
from graspd_models.cloth.embedding.matching import aligned, sketch_of
from graspd_sim.cloth.scoring import Pair, flow_errors, held_out_pairs, score
from graspd_sim.cloth.stills import read_stills
from graspd_tools.cloth_pictures import draw_descriptors
from graspd_tools.pictures import save_pictures

app = typer.Typer()


@app.command()
def simulated(models: Path | None = None, garments: int = 60, seed: int = 1, baselines: bool = True) -> None:
    """Seed 0 is the one that training scores itself on."""
    rows, embedder = defaultdict[str, list[Array]](list), Embedder(models)
    makers = joblib.Parallel(-1, return_as="generator")(
        joblib.delayed(_pairs)(n, seed, baselines) for n in range(garments)
    )
    with connected(None, models) as client:
        for pair, described in (each for made in track(makers, "Scoring", garments) for each in made):
            source, target = pair.source.points, pair.target.points
            if pair.apart == "0.1 s":
                rows["0.1 s: mm of end-point error, ours and nearest neighbour's"].append(
                    1000 * np.array(flow_errors(pair, client.flow(source, target)))
                )
                continue
            described["embed"] = client.embed(source, pair.kind), client.embed(target, pair.kind)
            first, second = embedder.read(source, pair.kind), embedder.read(target, pair.kind)
            turned, _ = aligned(second, sketch_of(source, first.guesses[0]), symmetries_of(first, second), 1)
            described["match"] = first.guesses[0], turned  # What `match` compares, which it does not send.
            for name, descriptors in described.items():
                for label in [name] + [f"{name}, {pair.kind}"] * (name == "embed"):
                    rows[f"{pair.apart}: {label}"] += [np.ravel(each) for each in [score(pair, *descriptors)] if each]
    print("error, false-positive share and their metres: under the best symmetry, then strictly")
    for name, values in sorted(rows.items()):
        print(f"{name:60} {len(values):4} pairs ", *(f"{value:.3f}" for value in np.mean(values, axis=0)))


def _pairs(number: int, seed: int, baselines: bool) -> list[tuple[Pair, dict[str, tuple[Array, Array]]]]:
    return [
        (
            pair,
            {
                name: each(pair.source.points, pair.target.points)
                for name, each in BASELINES.items()
                if baselines and pair.apart != "0.1 s"
            },
        )
        for pair in held_out_pairs(number, seed)
    ]


@app.command()
def real(folder: Path, models: Path | None = None, picture: Path = Path("out/cloth.png")) -> None:
    """The corners are marked on the flat still. Each that shows in another is paired with one of those found."""
    errors, pictures = defaultdict[str, list[float]](list), []
    with connected(None, models) as client:
        for name, kind in (("template_square", "towel"), ("shirt", "tshirt")):
            flat, *others = read_stills(folder / name)
            marks, rows = client.mark(flat.points, flat.corners, kind), KDTree(flat.points).query(flat.corners)[1]
            for points, corners in (flat, *others):
                found = {"graspd": client.locate(points, marks).points}
                pictures.append(draw_descriptors(points, client.embed(points, kind), found["graspd"], span=0.45))
                for method, describe in BASELINES.items() if points is not flat.points else ():
                    source, target = describe(flat.points, points)
                    found[method] = points[cdist(source[rows], target).argmin(1)]
                for method, places in found.items() if points is not flat.points else ():
                    apart = cdist(corners, places)
                    errors[f"{kind}: {method}"] += (nearest := apart[linear_sum_assignment(apart)].tolist())
                    errors[f"both: {method}"] += nearest
    for name, values in sorted(errors.items()):
        print(
            f"{name:32} mean {100 * np.mean(values):.1f} cm, median {100 * np.median(values):.1f} cm, of {len(values)}"
        )
    save_pictures(pictures, picture, columns=5)


@app.command()
def speed(repeats: int = 8) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    pairs, rng = [pair for number in range(2) for pair in held_out_pairs(number, seed=2)], np.random.default_rng(0)
    seconds = defaultdict[str, list[float]](list)
    with connected(None, None) as client:
        for pair in pairs[:repeats]:
            for name, call in _cases(client, pair, rng).items():
                for _ in range(1 if "drift" in name else 3):
                    start = time.perf_counter()
                    call()
                    seconds[name].append(time.perf_counter() - start)
    peer = np.median(seconds["coherent point drift"])
    for name, times in seconds.items():
        print(
            f"{name:28} {peer / np.median(times):7.1f}× the speed of drift   median {1000 * np.median(times):7.1f} ms"
        )


def _cases(client: Client, pair: Pair, rng: np.random.Generator) -> dict[str, Callable[[], object]]:
    source, target = (rng.choice(cloud.points, 2048) for cloud in (pair.source, pair.target))
    marks = client.mark(source, source[:4], pair.kind)
    cases: dict[str, Callable[[], object]] = {"coherent point drift": partial(coherent_point_drift, source, target)}
    for count in (2048, 20_000, 200_000):
        a, b = (rng.choice(cloud, count) + rng.normal(0, 0.001, (count, 3)) for cloud in (source, target))
        cases[f"embed, {count:,}"] = partial(client.embed, a, pair.kind)
        cases[f"match, {count:,}"] = partial(client.match, a, b, pair.kind)
        cases[f"flow, {count:,}"] = partial(client.flow, a, a + 0.01)
        cases[f"locate, {count:,}"] = partial(client.locate, a, marks)
    return cases


if __name__ == "__main__":
    app()
