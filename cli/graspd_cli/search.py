from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graspd import InvalidInput
from graspd_cli.common import CORES, Out, Seed, attempts_in, check_free
from graspd_cli.sources import load

if TYPE_CHECKING:
    from graspd_models.search.task import Task

Part = Literal["translation", "rotation", "both"]
FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Where Debian's dataset-fashion-mnist puts it.


def search(
    method: Annotated[Literal["hypertree", "renas"], typer.Argument()],
    dataset: Annotated[str, typer.Argument(help="stacking, fashion-mnist, cornell, or module:factory for your own.")],
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="The data set's files.")] = None,
    part: Annotated[Part, typer.Option(help="For stacking: what the model predicts.")] = "translation",
    minutes: Annotated[float, typer.Option(min=0.01, help="The budget: this long on each of --jobs cores.")] = 55,
    jobs: Annotated[int, typer.Option(min=1, help="Workers on this machine.")] = CORES,
    max_latency: Annotated[float, typer.Option(metavar="MS", min=0.001, help="For one example, on one core.")] = 10,
    storage: Annotated[str | None, typer.Option(metavar="URL", help="An SQL database that machines share.")] = None,
    pretrained: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Also try this image model.")] = None,
    random: Annotated[bool, typer.Option("--random", help="The baseline: draw every design at random.")] = False,
    out: Out = Path("out/models"),
    work: Annotated[Path, typer.Option(metavar="DIR", help="A rerun resumes from here.")] = Path("out/search"),
    seed: Seed = 0,
) -> None:
    """Search for a network's architecture, and write the winner as a model folder with a plot."""
    if pretrained and method != "hypertree":
        raise InvalidInput("--pretrained: only hypertree has an image model to choose")

    from graspd_models.search.results import conduct, publish
    from graspd_models.search.stages import Search
    from graspd_models.training.provenance import command_line, public_name
    from graspd_services.server.allocator import prepare_to_train

    task = load_task(dataset, data, part)
    check_free(out, task.name)
    command = command_line(
        "search",
        method,
        dataset,
        data=data,
        part=part if dataset == "stacking" else None,
        minutes=minutes,
        jobs=jobs,
        max_latency=max_latency,
        storage="URL" if storage else None,  # It may hold a password.
        pretrained=[public_name(name) for name in pretrained or ()],
        random=random,
        seed=seed,
    )
    storage = storage or f"sqlite:///{work.resolve() / 'studies.db'}"
    settings = Search(
        method, 60 * minutes * jobs, storage, work, max_latency / 1000, seed, random, tuple(pretrained or ()), jobs
    )
    scores = publish(settings, task, conduct(settings, task, prepare_to_train), out, command).scores
    print(
        f"wrote {out / task.name}, with errors in {task.unit}:",
        ", ".join(f"{name} {each:g}" for name, each in scores.items()),
    )


def load_task(dataset: str, data: Path | None, part: Part) -> Task:
    from graspd_models.search import data_sets
    from graspd_models.search.task import Task

    if dataset == "fashion-mnist":
        return data_sets.fashion_mnist(data or FASHION_MNIST)
    if dataset in ("stacking", "cornell"):
        if data is None:
            raise InvalidInput(
                f"--data: {dataset} needs a folder"
                + "; graspd record DIR --source stacking makes one" * (dataset == "stacking")
            )
        return data_sets.cornell(data) if dataset == "cornell" else data_sets.stacking(attempts_in(data), part)
    if ":" not in dataset:
        raise InvalidInput(f'dataset: no data set "{dataset}"; known: stacking, fashion-mnist, cornell, module:factory')
    if not isinstance(task := load(dataset, "dataset")(*[data] * bool(data)), Task):
        raise InvalidInput(f"dataset: {dataset} must return a graspd_models.search.task.Task")
    return task
