"""Do the searches find anything? Their winners beside random search's, the median random design and a hand-made one,
each trained afresh for the same time from three seeds, and scored on the test set.

python benchmarks/search.py compare stacking --data DIR [--minutes 55]
python benchmarks/search.py joint DIR        # one model for the whole pose, against the paper's two
"""

from pathlib import Path

import joblib
import numpy as np
import typer

from graspd.geometry import Array
from graspd_cli.common import CORES
from graspd_cli.search import Part, load_task
from graspd_models.search import designs
from graspd_models.search.data_sets import pose_error
from graspd_models.search.hypertree import HAND_MADE
from graspd_models.search.network import Design
from graspd_models.search.results import conduct
from graspd_models.search.stages import Method, Search, found_in
from graspd_models.search.task import Task
from graspd_services.server.allocator import prepare_to_train

SEEDS = (1, 2, 3)
app = typer.Typer()


@app.command()
def compare(
    dataset: str, data: Path | None = None, minutes: float = 55, seconds: float = 60, work: Path = Path("out/search")
) -> None:
    task, entries = load_task(dataset, data, "translation"), dict[str, Design]({"hand-made": HAND_MADE})
    methods: tuple[Method, ...] = ("hypertree", "renas")
    for method in methods:
        for random in (False, True):
            search = Search(
                method, 60 * minutes * CORES, f"sqlite:///{work / 'studies.db'}", work, random=random, cores=CORES
            )
            studies = conduct(search, task, prepare_to_train)
            entries[f"{method}: {'random search' if random else 'the search'}"] = found_in(studies[-1])[0][1]
        brief = found_in(studies[0])
        entries[f"{method}: the median random design"] = brief[len(brief) // 2][1]
    assert task.test
    for name, design in entries.items():
        _report(
            name, [task.error(outputs, task.test.targets) for outputs in _trained(design, task, seconds)], task.unit
        )


@app.command()
def joint(data: Path, seconds: float = 60) -> None:
    """The joint model has as long to train as the two others together."""
    cases: dict[Part, tuple[Part, ...]] = {
        "translation": ("translation",),
        "rotation": ("rotation",),
        "both": ("translation", "rotation"),
    }
    for predicted, parts in cases.items():
        task = load_task("stacking", data, predicted)
        assert task.test
        outputs = _trained(HAND_MADE, task, seconds * len(parts))
        for part in parts:
            errors = [pose_error(part, each, task.test.targets) for each in outputs]
            _report(
                f"{part}, {'joint' if predicted == 'both' else 'separate'}",
                errors,
                "cm" if part == "translation" else "degrees",
            )


def _trained(design: Design, task: Task, seconds: float) -> list[Array]:
    return list(joblib.Parallel(CORES)(joblib.delayed(_outputs)(design, task, seconds, seed) for seed in SEEDS))


def _outputs(design: Design, task: Task, seconds: float, seed: int) -> Array:
    assert task.test
    return designs.train(design, task, seconds, seed, augment=True).predict(task.test)


def _report(name: str, errors: list[float], unit: str) -> None:
    print(f"{name:40} {np.mean(errors):.4g} ({min(errors):.4g} to {max(errors):.4g}) {unit}", flush=True)


if __name__ == "__main__":
    app()
