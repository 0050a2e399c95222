"""Taking the steps on a models folder.

The only change is to rename a model's folder in place. That is atomic and needs no room; a link is renamed and not
followed, and relative links keep their meaning. The shipped model is not copied in, so it follows later upgrades.
"""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from graspd.errors import InvalidInput
from graspd_models.goal.predictor import PARTS
from graspd_models.migration.advice import on_calibration
from graspd_models.migration.steps import STEPS
from graspd_models.runtime.folder import CLOTH, MANIFEST, SET_ASIDE, Model, locate, migrate_command, spares

SERVED = ("detection", "shape", "grasp", "cup", "naming", *CLOTH, "goal", *PARTS)


def migrate(models: Path) -> Iterator[str]:
    """A line for each thing as it is done. Every model is checked before any is touched."""
    try:
        entries = _entries(models)
        reasons = _reasons(models) if entries else {}
    except OSError as error:
        raise InvalidInput(f"models: cannot read {error.filename or models}: {error.strerror}") from None
    moving = []
    for name, reason in reasons.items():
        # A spare that stayed would be taken for a misnamed model, and refused, once the one in use had gone.
        for spare in spares(name, models):
            moving.append(spare)
            yield f"{spare.name}: a spare {name} model, which was not served. It is kept as {_set_aside(spare)}"
        moving.append(models / name)
        yield f"{name}: moved to the shipped model, as {reason}. The old one is kept as {_set_aside(models / name)}"
    for entry in entries:
        if entry not in moving and (state := _state_of(entry)):
            yield f"{entry.name}: {state}"
    if entries:
        yield from on_calibration(models)
    if reasons:
        yield f"{models} is up to date. Restart any server that is running on it."
    else:
        yield f"{models} needs no migration; nothing was changed."


def _entries(models: Path) -> list[Path]:
    """An empty folder has none, and is no error: a server takes it too."""
    if (models / MANIFEST).exists() and not any(models.glob(f"*/{MANIFEST}")):
        parent = Path(os.path.normpath(models.absolute())).parent  # Not resolved: it may be a link to somewhere else.
        raise InvalidInput(
            f"models: {models} is one model's folder; give the folder that --models names: {migrate_command(parent)}"
        )
    return sorted(entry for entry in models.iterdir() if not entry.name.startswith("."))


def _reasons(models: Path) -> dict[str, str]:
    """Why each model that must give way does. What else a server would refuse is an error here too."""
    held = [name for name in SERVED if locate(name, models) == models / name]
    for name in held:
        if name not in STEPS:
            Model(name, models)
    return {name: reason for name, step in STEPS.items() if name in held and (reason := step(models))}


def _set_aside(folder: Path) -> Path:
    names = (f"{folder.name}{SET_ASIDE}-{number}" for number in count(1))
    backup = next(path for path in map(folder.with_name, names) if not os.path.lexists(path))
    try:
        return folder.rename(backup)
    except OSError as error:
        raise InvalidInput(
            f"models: cannot rename {folder} to {backup.name}: {error.strerror}. Nothing is lost; run this again "
            f"where {folder.parent} can be changed, or on a copy of it"
        ) from None


def _state_of(entry: Path) -> str | None:
    """Of what stays where it is. Nothing is said of files that are no models."""
    if SET_ASIDE in entry.name:
        return "kept from an earlier migration, and not served"
    if entry.name in SERVED:
        return "left as it is, and served" if entry.exists() else "a link to nothing, so it is not served"
    return "left as it is; a server does not load it" if os.path.lexists(entry / MANIFEST) else None
