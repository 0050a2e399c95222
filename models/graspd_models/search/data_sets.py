"""The data sets that a search knows by name."""

import gzip
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from rich.progress import track

from graspd.errors import InvalidInput
from graspd.files.attempts import Attempt
from graspd.files.images import read_color
from graspd.files.reading import check_length, read_text, reading
from graspd.files.settings import words_of
from graspd.geometry import Array
from graspd.values.actions import HOME
from graspd_models.goal import encodings
from graspd_models.goal.encodings import ROTATION, TRANSLATION
from graspd_models.search.task import Examples, Task
from graspd_sim.stacking.errors import angle_between

Part = Literal["translation", "rotation", "both"]
STACKING_WIDTH, FRAMES_PER_ATTEMPT, MAX_EXAMPLES = 64, 24, 100_000
CROP = 32
_COLUMNS = {"translation": slice(TRANSLATION), "rotation": slice(TRANSLATION, None), "both": slice(None)}


def stacking(attempts: Sequence[Attempt], part: Part) -> Task:
    """The paper's inputs and encodings. A tenth of the attempts validate, and a tenth test."""
    rng, size, rows = np.random.default_rng(0), None, []
    count = max(min(FRAMES_PER_ATTEMPT, MAX_EXAMPLES // len(attempts)), 1)
    for index, attempt in enumerate(track(attempts, "Reading attempts", transient=True)):
        usable = np.flatnonzero([action != HOME for action in attempt.actions])
        frames = rng.permutation(usable)[:count].tolist()
        images = attempt.images([0, *frames])
        size = size or (round(STACKING_WIDTH * images[0].shape[0] / images[0].shape[1]), STACKING_WIDTH)
        first, *others = (encodings.shrink(image, size) for image in images)
        for frame, current in zip(frames, others, strict=True):
            vector = encodings.vectors_of(attempt.poses[frame], attempt.actions[frame])["vector"]
            goal = encodings.encode_pose(encodings.nearest_twin(attempt.poses[attempt.goals[frame]], (0, -1, 0)))
            rows.append((index, first, current, vector, goal[_COLUMNS[part]]))
    groups, *inputs, targets = map(np.array, zip(*rows, strict=True))
    examples = Examples(dict(zip(("first", "current", "vector"), inputs, strict=True)), targets)
    unit = {"translation": "cm", "rotation": "degrees", "both": "cm + degrees / 4"}[part]
    return Task(
        "goal" if part == "both" else f"goal_{part}", *_split(examples, groups), partial(pose_error, part), unit
    )


def pose_error(part: Part, outputs: Array, targets: Array) -> float:
    if part == "both":
        return pose_error("translation", outputs, targets) + pose_error("rotation", outputs, targets) / 4
    if part == "translation":
        return 100 * encodings.DIAMETER * float(np.linalg.norm((outputs - targets)[:, :TRANSLATION], axis=1).mean())
    rotations = (np.array([encodings.decode_rotation(row[-ROTATION:]) for row in each]) for each in (outputs, targets))
    return float(np.degrees(angle_between(*rotations).mean()))


def fashion_mnist(folder: Path) -> Task:
    """The last 5,000 training images validate."""

    def read(name: str, header: int) -> Array:
        with reading(path := folder / f"{name}-ubyte.gz", "data"), gzip.open(path) as file:
            return np.frombuffer(file.read(1 << 26), np.uint8, offset=header)

    train, test = (
        Examples({"image": read(f"{part}-images-idx3", 16).reshape(-1, 1, 28, 28)}, read(f"{part}-labels-idx1", 8))
        for part in ("train", "t10k")
    )
    return Task("fashion_mnist", train[:-5000], train[-5000:], test, unit="share misclassified", shift=1, mirror=True)


def cornell(folder: Path) -> Task:
    """Is this rectangle a good grasp? Each `NAMEr.png` has `NAMEcpos.txt` and `NAMEcneg.txt`."""
    rows = []
    for index, path in enumerate(sorted(folder.rglob("*r.png"))):
        color = read_color(path)
        for label, suffix in enumerate(("cneg.txt", "cpos.txt")):
            rectangles = read_rectangles(path.with_name(path.name.removesuffix("r.png") + suffix))
            rows += [(index, *_crop(color, corners), label) for corners in rectangles]
    if not rows:
        raise InvalidInput(f"data: {folder} holds no image such as pcd0100r.png with its rectangles")
    groups, images, sizes, labels = map(np.array, zip(*rows, strict=True))
    examples = Examples({"image": images, "size": sizes.astype(np.float32)}, labels)
    return Task("cornell", *_split(examples, groups), unit="share misclassified", shift=1, mirror=True)


def read_rectangles(path: Path) -> Array:
    """K×4×2, from an x and a y on each line. The data set marks a few as lost with NaN, and those are left out."""
    with reading(path, "data"):
        check_length(path, 4)
        lines = [words for line in read_text(path).splitlines() if (words := words_of(line))]
        if len(lines) % 4 or any(len(words) != 2 for words in lines):
            raise ValueError(
                "expected four lines for each rectangle, each with an x and a y, with a point for decimals"
            )
        rectangles = np.array(lines, float).reshape(-1, 4, 2)
    kept: Array = rectangles[np.isfinite(rectangles).all((1, 2))]
    return kept


def _crop(color: Array, corners: Array) -> tuple[Array, Array]:
    """Centred on the grasp and turned so that it closes across, with as much again around it; and its two sides."""
    (x, y), sides = corners[1] - corners[0], np.linalg.norm(np.diff(corners[:3], axis=0), axis=1).clip(1)
    turn = cv2.getRotationMatrix2D(corners.mean(0).tolist(), np.degrees(np.arctan2(y, x)), 2 * CROP / sides.max())
    large = cv2.warpAffine(color, turn + np.c_[np.zeros((2, 2)), 2 * CROP - corners.mean(0)], (4 * CROP,) * 2)
    return encodings.shrink(large, (CROP, CROP)), sides / color.shape[1]


def _split(examples: Examples, groups: Array) -> tuple[Examples, Examples, Examples]:
    if groups.max() < 9:
        raise InvalidInput("data: ten or more attempts or images are needed, since a fifth are held out")
    return examples[groups % 10 < 8], examples[groups % 10 == 8], examples[groups % 10 == 9]
