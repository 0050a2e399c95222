"""From named boxes to named masks."""

import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd_models.stages import Naming

MIN_IOU = 0.4
COCO_NAMES = {"mug": "cup", "wineglass": "wine glass", "phone": "cell phone", "ball": "sports ball"}


def name_masks(labels: Array, naming: Naming, stride: int) -> dict[int, str]:
    """Each box names at most one mask and each mask has at most one name; the best overlaps are settled first."""
    found = [label for label in np.unique(labels).tolist() if label]
    if not found or not naming.boxes:
        return {}
    spans = [np.argwhere(labels == label)[:, ::-1] for label in found]
    masks = stride * np.array([(*pixels.min(0), *pixels.max(0) + 1) for pixels in spans])[:, None]
    boxes = np.array([box.corners for box in naming.boxes])[None]
    common = (np.minimum(masks, boxes)[..., 2:] - np.maximum(masks, boxes)[..., :2]).clip(0).prod(2)
    overlaps = common / (sum((side[..., 2:] - side[..., :2]).prod(2) for side in (masks, boxes)) - common)
    names = {}
    while overlaps.max() >= MIN_IOU:
        mask, box = divmod(int(overlaps.argmax()), len(naming.boxes))
        names[found[mask]] = naming.boxes[box].name
        overlaps[mask], overlaps[:, box] = 0, 0
    return names


def known_name(name: str, naming: Naming) -> str:
    """The detector's own word for what the caller asked for."""
    word = " ".join(name.lower().replace("_", " ").split())
    word = word if word in naming.classes else COCO_NAMES.get(word, word)
    if word not in naming.classes:
        raise InvalidInput(f"target: no class {name!r}; known: {', '.join(sorted(naming.classes))}")
    return word
