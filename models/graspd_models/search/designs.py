"""One design: built, timed in ONNX Runtime, and trained."""

import io
import time
import warnings
from itertools import count
from typing import NamedTuple

import numpy as np
import torch

from graspd_models.runtime.sessions import session_of
from graspd_models.search.hypertree import HyperTree
from graspd_models.search.network import Design, Searched
from graspd_models.search.renas import Child
from graspd_models.search.task import Task, as_fed
from graspd_models.search.trainer import Trainer


class Exported(NamedTuple):
    weights: bytes
    latency: float
    """Seconds for one example on one core."""


def build(design: Design, task: Task, seed: int = 0) -> Searched:
    torch.manual_seed(seed)
    return Searched(task, Child(task, design["wiring"]) if design["method"] == "renas" else HyperTree(design, task))


def train(design: Design, task: Task, seconds: float, seed: int, augment: bool, steps: float = np.inf) -> Trainer:
    """For this much of one core's time, or for `steps` if those end sooner."""
    trainer, start = Trainer(build(design, task, seed).train(), task, design, seed, augment), time.process_time()
    for step in count():
        if (progress := max((time.process_time() - start) / seconds, step / steps)) >= 1:
            break
        trainer.step(progress)
    return trainer


def export(network: Searched, task: Task) -> Exported:
    inputs = {name: as_fed(each[:1]) for name, each in task.train.inputs.items()}
    content, example = io.BytesIO(), tuple(map(torch.from_numpy, inputs.values()))
    # By tracing: torch's newer exporter takes longer over one design than a short trial does.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(network.cpu().eval(), example, content, input_names=list(inputs), dynamo=False)  # type: ignore[arg-type]
    session, moments = session_of(content.getvalue()), []
    for _ in range(12):
        session.run(None, inputs)
        moments.append(time.thread_time())
    return Exported(content.getvalue(), float(np.median(np.diff(moments))))
