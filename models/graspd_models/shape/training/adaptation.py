"""`graspd train shape --snapshots`: fitting the shipped model to a user's own objects and camera, with no labels."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator
from rich.progress import track
from torch import Tensor, nn

from graspd.errors import InvalidInput
from graspd.snapshots import list_scenes, read_snapshot
from graspd.writing import write_files
from graspd_models.detection.detector import Detector
from graspd_models.grasp.training.calibration import recalibrate
from graspd_models.runtime.folder import TRAINABLE, WEIGHTS, hash_of
from graspd_models.scene.reduction import reduce_frame
from graspd_models.shape.completer import Completer
from graspd_models.shape.training.episodes import Snapshot, Track, associate
from graspd_models.shape.training.lessons import make_lessons
from graspd_models.shape.training.network import ShapeNetwork, export
from graspd_models.shape.training.projection import ProjectionLoss
from graspd_models.shape.training.recipe import LIMITS
from graspd_models.shape.training.supervised import make_samples, supervised_loss
from graspd_models.shape.training.view_scores import score_views
from graspd_models.training.export import load_trainable, to_trainable
from graspd_models.training.loop import fit
from graspd_models.training.replay import Replay
from graspd_models.training.run import Run
from graspd_models.training.views import as_served

STEPS, MAX_PASSES, BATCH, REHEARSED = 1500, 200, 24, 12
REHEARSAL_EFFORT = 0.002
HELD_OUT_EVERY = 5
_TUNED = "The scores are on held-out snapshots, which also chose these weights over the shipped ones."
_UNCHANGED = "Tuning did not help, so these are the shipped weights, scored on held-out snapshots."


@dataclass(frozen=True)
class Adaptation:
    before: dict[str, float]
    after: dict[str, float]
    helped: bool
    """If not, the folder holds the weights that it started from."""


def adapt(run: Run, snapshots: Path) -> Adaptation:
    """Write `shape`, and the critic recalibrated with it as `grasp`, under `run.out`."""
    detector = Detector()
    training, held_out = _load_tracks(snapshots, detector)
    original, network = Completer(), ShapeNetwork()
    load_trainable(network, original.model)
    starting = tuple((original.model.folder / name).read_bytes() for name in (WEIGHTS, TRAINABLE))
    shipped, partners = original.model.manifest.sha256, {"detection": detector.model.manifest.sha256}
    sightings = (hash_of(sighting.points.tobytes()) for seen in training for sighting in seen)
    own = run.depending_on(shipped, *partners.values(), *sightings)
    staged = replace(run, out=own.scratch("-models"))
    _fine_tune(network, training, run, own.checkpoint(""))
    tuned = export(network), to_trainable(network)
    staged.publish(tuned[0], LIMITS)
    before, after = score_views(original, held_out), score_views(Completer(staged.out), held_out)
    helped = after["box_iou"] + after["mask_iou"] > before["box_iou"] + before["mask_iou"]
    publish = partial(staged.publish, started_from=shipped)
    if helped:
        limits = f"The shipped model, tuned on {len(training)} recorded objects."
        publish(tuned[0], limits, trainable=tuned[1], scores=after, trained_with=partners, notes=[_TUNED])
    else:
        publish(starting[0], LIMITS, trainable=starting[1], scores=before, notes=[_UNCHANGED])
    for critic in ("grasp", "cup"):
        recalibrate(replace(staged, model=critic))
    # Last and together, so that no shape is served without its critics.
    files = {str(path.relative_to(staged.out)): path.read_bytes() for path in sorted(staged.out.glob("[!.]*/[!.]*"))}
    write_files(run.out, files, overwrite=True)
    return Adaptation(before, after, helped)


def _load_tracks(folder: Path, detector: Detector) -> tuple[list[Track], list[Track]]:
    """Objects to learn from and to score on: from different scenes, or else from different views."""
    episodes = []
    for views in track(list_scenes(folder), "Finding objects"):
        snapshots = []
        for frame in map(read_snapshot, views):
            scan = reduce_frame(frame)
            assert frame.world_from_camera is not None
            snapshots.append(Snapshot(*as_served(scan, detector.detect(scan)), frame.world_from_camera))
        episodes.append([seen for seen in associate(snapshots) if len(seen) > 1])
    episodes = [tracks for tracks in episodes if tracks]
    if len(episodes) > 1:
        training = [seen for number, tracks in enumerate(episodes) if number % HELD_OUT_EVERY for seen in tracks]
        return training, [seen for tracks in episodes[::HELD_OUT_EVERY] for seen in tracks]
    long = [seen for tracks in episodes for seen in tracks if len(seen) >= 4]
    if not long:
        raise InvalidInput(
            f"snapshots: {folder} needs two scenes with an object in two views, or one with an object in four; "
            "check that the views overlap, that nothing moved, and that world_from_camera is right"
        )
    return [seen[:-2] for seen in long], [seen[-2:] for seen in long]


def _fine_tune(network: ShapeNetwork, tracks: list[Track], run: Run, checkpoint: Path) -> None:
    projection_loss = ProjectionLoss(make_lessons(tracks, np.random.default_rng(run.seed)))
    # Simulated objects are rehearsed beside the user's, so that the model does not forget every other shape.
    layouts = replace(run, effort=min(run.effort, REHEARSAL_EFFORT)).layouts()
    replay = Replay(partial(make_samples, layouts, None), run.seed, REHEARSED, run.jobs)

    def loss_of(step: int, rng: Generator) -> Tensor:
        for layer in network.modules():
            if isinstance(layer, nn.BatchNorm2d):
                layer.eval()  # A few scenes are too few to estimate its statistics.
        return projection_loss(network, BATCH, rng) + 0.5 * supervised_loss(network, replay, step, rng)

    steps = min(STEPS, MAX_PASSES * sum(map(len, tracks)) // BATCH + 100)
    fit(network, loss_of, run.scaled(steps), 1e-3, checkpoint, run.seed)
