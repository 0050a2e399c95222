"""Running a search's workers, and what it leaves: a model folder and a plot."""

import io
import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import joblib
import numpy as np
import optuna
from matplotlib.figure import Figure
from rich.progress import Progress

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_models.runtime.folder import Manifest, Model
from graspd_models.search.stages import SHARES, Search, found_in, spent_on, winner_of
from graspd_models.search.task import Examples, Task, as_fed
from graspd_models.training import revision
from graspd_models.training.provenance import reuse
from graspd_models.training.run import Run

_STAGES = ("1: brief", "2: the best few", "3: finalists, augmented", "4: the winner")
_WORKED_ON_BY = "worked on by "
_NOTE = "Only a test error is held out: the validation error chose the design, among many."


def conduct(search: Search, task: Task, prepare: Callable[[], object]) -> list[optuna.Study]:
    """Each worker process calls `prepare` first, and gets the task's arrays as shared memory maps."""

    def work(task: Task) -> None:
        prepare()
        search.run(task)

    search.work.mkdir(parents=True, exist_ok=True)
    studies = search.studies(task)
    _sign(studies[0])
    with Progress() as progress, ThreadPoolExecutor(1) as pool, joblib.parallel_config("loky", inner_max_num_threads=1):
        bar = progress.add_task(f"Searching with {search.method}", total=sum(SHARES))
        working = pool.submit(
            joblib.Parallel(search.cores + 1), [joblib.delayed(work)(task) for _ in range(search.cores)]
        )
        while not working.done():
            progress.update(bar, completed=sum(map(spent_on, studies)) / search.seconds)
            wait([working], 3)
        working.result()
        progress.update(bar, completed=sum(SHARES))
    return studies


def publish(search: Search, task: Task, studies: list[optuna.Study], out: Path, command: str) -> Manifest:
    """The folder also gets `design.json` and `search.png`."""
    if not found_in(studies[-1]):
        raise InvalidInput("the best design diverged in its last training; search again with another --seed")
    (_, design, latency), weights = found_in(studies[-1])[0], winner_of(studies)

    def evaluate(models: Path) -> dict[str, float]:
        model, parts = Model(task.name, models), {"validation": task.validation, "test": task.test}
        errors = {name: task.error(_outputs(model, part), part.targets) for name, part in parts.items() if part}
        return errors | {"latency_ms": 1000 * latency}

    limits = f"Found by search, and knows only its data set. Errors are in {task.unit}."
    reuse(_signers(studies[0]))
    run = Run(task.name, out, search.work, search.seed, command=command)
    extras = {"design.json": json.dumps(design, indent=1).encode(), "search.png": _plot(search, task, studies)}
    return run.publish(weights, limits, evaluate, extras=extras, notes=[_NOTE])


def _sign(study: optuna.Study) -> None:
    """Each revision has a key of its own, so that machines that share a study never overwrite one another's."""
    if study.get_trials(deepcopy=False) and not _signers(study):
        study.set_user_attr(_WORKED_ON_BY + revision.UNKNOWN, True)
    study.set_user_attr(_WORKED_ON_BY + str(revision.RUNNING), True)


def _signers(study: optuna.Study) -> list[str]:
    return [key.removeprefix(_WORKED_ON_BY) for key in study.user_attrs if key.startswith(_WORKED_ON_BY)]


def _outputs(model: Model, examples: Examples) -> Array:
    return model.in_batches({name: as_fed(examples.inputs[name]) for name in model.input_names}, 1)


def _plot(search: Search, task: Task, studies: list[optuna.Study]) -> bytes:
    figure = Figure((6.4, 4.4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="ONNX latency on one core, ms")
    axes.set_ylabel(f"Validation error, {task.unit}", parse_math=False)
    axes.set_title(f"{search.method} on {task.name}, {search.seconds / 60:.3g} core-minutes")
    for index, (label, study) in enumerate(zip(_STAGES, studies, strict=True)):
        errors, _, latencies = zip(*found_in(study), strict=True)
        axes.scatter(np.multiply(latencies, 1000), errors, 14 * (1 + index) ** 1.5, label=label, alpha=0.8)
    axes.axvline(1000 * search.max_latency, color="0.5", linestyle="--", label="The limit")
    figure.legend(fontsize=7, loc="outside lower center", ncols=5)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100)
    return picture.getvalue()
