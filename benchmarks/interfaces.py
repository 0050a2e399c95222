"""Every call and command, through each interface, on a small input and one ten times as large. `make bench` runs it.

A time that grows more than tenfold, or an interface far behind the others, is the thing to fix.
"""

import json
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import Any

import cv2
import numpy as np
import typer

from graspd import Client, Frame
from graspd.values.grippers import FRANKA_HAND
from graspd_models.cloth.embedding import marks, matching
from graspd_models.cloth.embedding.embedder import Embedder
from graspd_models.cloth.flow.estimator import FlowEstimator
from graspd_models.goal.predictor import GoalPredictor
from graspd_models.local import load_pipeline
from graspd_services.process import running_server
from graspd_services.server.allocator import keep_freed_memory
from graspd_sim.cloth.scoring import held_out_pairs
from graspd_sim.stacking.cell import HOME_POSE
from scenes import SEED, frames_of

SIZES = {1: (480, 640), 10: (1518, 2024)}
COMMANDS = [
    "--help",
    "plan depth.png --camera camera.json --color color.png",
    "plan depth.png --camera camera.json --color color.png --server {server} --save call.zip",
    "replay call.zip",
    "replay call.zip --server {server}",
    "check depth.png --camera camera.json --color color.png",
    "pick --source . --server {server}",
    "record shots --scene one --depth depth.png --camera camera.json",
    "embed cloud.npy --out here.npy",
    "embed cloud.npy --out there.npy --server {server}",
]
# Those that simulate or train. {scale} is how much; the others have one size.
LONG_COMMANDS = [
    "calibrate views --mount fixed --source sim",
    "pick --source sim --objects {scale} --server {server}",
    "stack red blue yellow --server {server}",
    "benchmark pile --rounds {scale} --server {server} --jobs 1",
    "record attempts --source stacking --scenes {scale} --jobs 1",
    "train goal --effort 0.000{scale:02} --jobs 1",
]
Measure = tuple[float, float]
"""Seconds, and megabytes at the peak."""


def main(long: bool = True) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    keep_freed_memory(32)
    frames = {scale: frames_of(1, size=size)[0] for scale, size in SIZES.items()}
    pair, rng = held_out_pairs(0, SEED)[0], np.random.default_rng(SEED)
    clouds = {
        scale: (rng.choice(pair.source.points, 2048 * scale) + rng.normal(0, 0.001, (2048 * scale, 3))).astype(
            np.float32
        )
        for scale in SIZES
    }
    with running_server():  # Fills the kernel cache.
        pass
    start = time.perf_counter()
    with running_server() as server, Client(server.address) as client, TemporaryDirectory() as work:
        _show("serve, until ready", [(time.perf_counter() - start, _peak(server.process.pid))])
        calls = [_calls(client, frames[scale], clouds[scale]) for scale in SIZES]
        for name in calls[0]:
            _show(f"{name}: Python", [_in_process(each[name][0]) for each in calls])
            _show(f"{name}: gRPC", [_served(each[name][1], server.process.pid) for each in calls])
        for scale in SIZES:
            _save(frames[scale], clouds[scale], Path(work, str(scale)))
        for command in COMMANDS + LONG_COMMANDS * long:
            scales = SIZES if command in COMMANDS[1:] or "{scale" in command else [1]
            runs = [
                _command(command.format(server=server.address, scale=scale), Path(work, str(scale))) for scale in scales
            ]
            _show(f"graspd {' '.join(command.split()[:2])}{' --server' * ('{server}' in command)}", runs)


def _calls(client: Client, frame: Frame, cloud: Any) -> dict[str, tuple[Callable[[], object], Callable[[], object]]]:
    """Each in this process, and through gRPC."""
    pipeline, embedder, color, later = load_pipeline(), Embedder(), np.asarray(frame.color), cloud + np.float32(0.01)
    labels, marked, read = (
        pipeline.detect(frame).labels,
        client.mark(cloud, cloud[:4]),
        partial(embedder.read, garment="towel"),
    )
    cases: dict[str, tuple[Any, ...]] = {
        "plan": (pipeline.plan, frame),
        "detect": (pipeline.detect, frame),
        "complete": (pipeline.complete, frame, labels),
        "embed": (embedder.embed, cloud, "towel"),
        "match": (lambda source, target: matching.match(read(source), read(target)), cloud, later),
        "flow": (FlowEstimator().flow, cloud, later),
        "locate": (lambda *_: marks.locate(read(cloud), marked.descriptors, None, FRANKA_HAND, 0.5), cloud, marked),
        "goal": (GoalPredictor().goal, color, color, HOME_POSE, "grab red"),
    }
    return {
        name: (partial(own, *given), partial(getattr(client, name), *given)) for name, (own, *given) in cases.items()
    }


def _median(call: Callable[[], object]) -> float:
    return float(np.median(repeat(call, number=1, repeat=11)))


def _in_process(call: Callable[[], object]) -> Measure:
    """Its memory is the arrays that the call itself makes."""
    seconds = _median(call)
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def _served(call: Callable[[], object], server: int) -> Measure:
    Path(f"/proc/{server}/clear_refs").write_text("5")  # Resets the peak.
    return _median(call), _peak(server)


def _peak(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _command(command: str, folder: Path) -> Measure:
    # A child's own count of its peak would begin at this process's.
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        [sys.executable, "-m", "graspd_cli", *command.split()], cwd=folder, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(IndexError, OSError):
                peak = _peak(process.pid)
            time.sleep(0.02)
    if process.returncode:
        raise SystemExit(f"graspd {command} failed")
    return time.perf_counter() - start, peak


def _save(frame: Frame, cloud: Any, folder: Path) -> None:
    folder.mkdir()
    cv2.imwrite(str(folder / "depth.png"), np.rint(1000 * frame.depth).astype(np.uint16))
    cv2.imwrite(str(folder / "color.png"), np.asarray(frame.color)[..., ::-1])
    camera = {**vars(frame.intrinsics), "world_from_camera": frame.result_from_camera.tolist()}
    (folder / "camera.json").write_text(json.dumps(camera))
    np.save(folder / "cloud.npy", cloud)


def _show(name: str, measures: list[Measure]) -> None:
    growth = f"{measures[-1][0] / measures[0][0]:5.1f}×" * (len(measures) > 1)
    print(f"{name:36}", *(f"{1000 * seconds:9.1f} ms {peak:5.0f} MB" for seconds, peak in measures), growth, flush=True)


if __name__ == "__main__":
    typer.run(main)
