"""A server on CUDA beside one on the CPU: whether their answers agree, and how long each call takes.

python benchmarks/gpu.py
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import typer

from graspd import Client, Frame, Plan
from graspd.geometry import Array
from graspd_services.process import running_server
from graspd_sim.stacking.cell import HOME_POSE
from scenes import frames_of
from speed import time_of

type Call = Callable[[Client, Frame], Any]


def main(scenes: int = 12, repeats: int = 3, device: str = "cuda") -> None:
    frames, crowded = frames_of(scenes), frames_of(2, kind="bin", objects=25)
    cloud = np.random.default_rng(0).random((2048, 3)) * (0.4, 0.4, 0.003)
    calls: dict[str, tuple[list[Frame], Call, Callable[[Any, Any], str]]] = {
        "plan, five objects": (frames, Client.plan, _plans),
        "plan, 25": (crowded, Client.plan, _plans),
        "detect": (frames, lambda client, frame: client.detect(frame).labels, _labels),
        "complete": (frames, _one_shape, _numbers),
        "embed": (frames[:2], lambda client, _: client.embed(cloud), _numbers),
        "flow": (frames[:2], lambda client, _: client.flow(cloud, cloud + 0.01), _numbers),
        "goal": (frames, _goal, _numbers),
    }
    with (
        running_server() as first,
        running_server("--device", device) as second,
        Client(first.address, timeout=60) as on_cpu,
        Client(second.address, timeout=60) as on_gpu,
    ):
        for name, (inputs, call, compare) in calls.items():
            answers = [[call(client, frame) for frame in inputs] for client in (on_cpu, on_gpu)]
            seconds = [
                [time_of(partial(call, client, frame)) for client in (on_cpu, on_gpu)] for frame in inputs * repeats
            ]
            cpu, gpu = np.median(seconds, axis=0)
            print(
                f"{name:20} {cpu / gpu:5.2f}× as fast as the CPU's {1000 * cpu:6.1f} ms; {compare(*answers)}",
                flush=True,
            )


def _one_shape(client: Client, frame: Frame) -> Array:
    """Of the middle of the picture, so that no detector has a part in it."""
    labels = np.zeros(frame.depth.shape, np.int32)
    labels[220:280, 290:350] = 1
    return client.complete(frame, labels)[1]


def _goal(client: Client, frame: Frame) -> Array:
    assert frame.color is not None
    return client.goal(frame.color, frame.color, HOME_POSE, "grab red")


def _numbers(ones: list[Array], others: list[Array]) -> str:
    differences = np.abs(np.subtract(ones, others))
    return f"99.9% of numbers are within {np.quantile(differences, 0.999):.1e}"


def _labels(ones: list[Array], others: list[Array]) -> str:
    return f"{np.mean((np.array(ones) > 0) == (np.array(others) > 0)):.3%} of pixels agree on being an object"


def _plans(ones: list[Plan], others: list[Plan]) -> str:
    """A search goes another way after the least difference, so the scores say more than the poses do."""
    pairs = [(one.grasps[0], other.grasps[0]) for one, other in zip(ones, others, strict=True)]
    same = sum(np.allclose(one.pose, other.pose, atol=0.001) for one, other in pairs)
    cpu, gpu = np.mean([(one.score, other.score) for one, other in pairs], axis=0)
    return f"the best grasp is the same in {same} of {len(pairs)}, and scores {gpu:.3f} beside {cpu:.3f}"


if __name__ == "__main__":
    typer.run(main)
