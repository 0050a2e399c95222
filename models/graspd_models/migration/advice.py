"""What a migration cannot do for its user, since it needs the simulator."""

import shlex
from pathlib import Path

from graspd_models.runtime.folder import MANIFEST, changed_partners, locate, read_manifest


def on_calibration(models: Path) -> list[str]:
    """Lines about the critics that are served with other models than they were calibrated with."""
    return [*_on_critic("grasp", "critic", models), *_on_critic("cup", "cup critic", models)]


def _on_critic(model: str, called: str, models: Path) -> list[str]:
    folder = locate(model, models)
    critic = read_manifest(folder / MANIFEST)
    changed = changed_partners(critic, models)
    is_kept = folder == models / model
    if not is_kept:  # The shipped critic is fitted to the shipped models, so only the user's can be at odds with it.
        changed = [name for name in changed if (models / name).exists()]
    if not changed:
        return []
    # The shipped network needs only its scores fitted again.
    is_shipped = critic.sha256 == read_manifest(locate(model, None) / MANIFEST).sha256
    train = f"graspd train {model} {'--calibrate ' * is_shipped}--out {shlex.quote(str(models))}"
    fix = f"move {folder} out of {models}, then run {train}" if is_kept else f"run {train}"
    return [
        f"{'Your' if is_kept else 'The shipped'} {called} was calibrated with another {' and '.join(changed)} model "
        "than is now served. It still ranks grasps, but a score may be off as a chance of success, so min_score may "
        f"pass more grasps or fewer. A server warns of this. To refit it, with the train extra, {fix}"
    ]
