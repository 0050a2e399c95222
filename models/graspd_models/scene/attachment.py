"""The rule of geometry behind the detector: a thing is loose only if it rests on something, and is not part of more."""

from dataclasses import replace

import cv2
import numpy as np

from graspd.geometry import Array
from graspd.values.kinds import Kind
from graspd_kernels import kernel
from graspd_models.scene.containers import Bin
from graspd_models.scene.plane_fitting import heights_above
from graspd_models.scene.scan import Labelled, Scan
from graspd_models.scene.supports import Support
from graspd_models.scene.things import Things

OWN_HAND_RANGE = 0.3  # Metres from the camera.
CONTACT, MIN_CONTACT_PIXELS = 0.015, 4
AT_HAND, THUMB_AREA, PERSON_SAMPLES = 0.11, 0.0008, 1500  # Metres, square metres, and points.
MIN_WALL_PIXELS = 30  # A few of any machine's pixels are taken for a container's.
BESIDE_ARM, BESIDE_FIXED = 0.1, 0.035  # A finger is set back from its palm, and a fist from its forearm.
JOINT = 1.2  # Pixels beside something fixed, over the root of the area. A joint along half of one side is 1.5.
ALOFT, GAP = 0.05, 0.025  # A thing hangs if it is this far up, with this much open space under it.
TOO_LONG, TOO_LONG_AT_EDGE, TOO_WIDE = 0.6, 0.4, 0.33  # Metres, to be lifted.
POST_LENGTH, POST_SLENDERNESS, POST_HEIGHT = 0.19, 3.5, 0.16  # Of what rises out of the picture.
ON_WALL, MOSTLY_WALL = 0.004, 0.7
FLAT = 0.003  # Metres. Anything flatter is a mark on its support, or as good as one.
EDGE = 2  # Pixels.
STRAYS = 10  # Of a thing's samples.
_LOOK_ALIKES = (Kind.FIXED, Kind.CONTAINER)


def confirm_own_hand(scan: Scan, is_whole: bool) -> Scan:
    """The camera's own hand is close, and comes in from the picture's edge."""
    is_own = scan.kinds == Kind.OWN_HAND.value
    if not is_own.any():
        return scan
    # Parts of it look like any other machine's.
    is_close = (scan.unsensed | (scan.depth < OWN_HAND_RANGE)) & (scan.depth > 0) & np.isin(scan.kinds, _LOOK_ALIKES)
    count, patches = cv2.connectedComponents((is_own | is_close).view(np.uint8))
    is_mostly_own = np.bincount(patches[is_own], minlength=count) > 0.5 * np.bincount(patches.ravel())
    is_own |= is_mostly_own[patches]
    count, patches = cv2.connectedComponents(is_own.view(np.uint8))
    owners, too_far = patches[is_own], (scan.depth[is_own] > OWN_HAND_RANGE) & ~scan.unsensed[is_own]
    holds = np.bincount(owners, too_far, count) < 0.2 * np.bincount(owners, minlength=count)
    holds &= np.isin(np.arange(count), border_of(patches)) & is_whole
    kinds = scan.kinds.copy()
    kinds[is_own] = np.where(holds[owners], Kind.OWN_HAND, Kind.FIXED)
    return replace(scan, kinds=kinds)


def detach(
    view: Labelled, measured: Array, things: Things, supports: list[Support], bins: list[Bin], is_whole: bool
) -> Labelled:
    """The view without the objects that may not be grasped, which become fixed or part of a person.

    Args:
        measured: The depth before its repair.
        is_whole: The scan's edges are the picture's.
    """
    scan, labels = view
    count = labels.max() + 1
    # Part of an arm may be taken for a fixture, and a fist on its end for an object.
    slack = BESIDE_ARM if (scan.kinds[::4, ::4] == Kind.PERSON.value).any() else BESIDE_FIXED
    touching, touches_person, leans_on_wall, joints = _contacts(labels, scan.kinds, scan.depth, measured, count, slack)
    is_limb, hangs, is_mark, is_grounded, is_wall = np.zeros((5, count), bool)
    for support in supports:
        borne = things.where(np.isin(things.labels, support.labels))
        lows = borne.lows(support.camera_from_table)
        is_limb[borne.labels] = _is_limb(borne, labels, support, is_whole)
        is_flat = (np.abs(heights_above(support.camera_from_table, borne.points)) < FLAT).mean(1) > 0.85
        is_mark[borne.labels] = support.is_seen & is_flat
        in_bin = any(support.camera_from_table is each.floor for each in bins)
        is_grounded[borne.labels] = in_bin | (support.is_seen & (lows < CONTACT))
        aloft = borne.where((lows > ALOFT) | (not support.is_seen))
        hangs[aloft.labels] = aloft.gaps_under(scan, GAP) if len(aloft.labels) else False
    if is_mark.any():  # A black thing's only readings are of the table at its edge.
        is_mark &= np.bincount(labels[scan.unsensed], minlength=count) < np.bincount(labels.ravel()) / 2
    for each in bins:
        is_wall[things.labels] |= each.is_on_a_wall(things.points, ON_WALL).mean(1) > MOSTLY_WALL
    # What touches something that rests is taken to rest on it.
    while (propped := hangs & touching[:, ~hangs & ~is_limb].any(1)).any():
        hangs &= ~propped
    is_held = touches_person | touching[:, is_limb].any(1)
    is_held[things.labels] |= _is_at_hand(things, view, measured)
    is_attached = (
        is_limb | hangs | is_held | is_wall | _is_offshoot(touching, joints, is_grounded | leans_on_wall, things)
    )
    gone = is_attached | is_mark  # A mark stays loose in kind: it may be a card, and then its bin is not empty.
    gone[0] = False
    if not gone.any():
        return view
    new_kinds = np.where(is_limb, np.uint8(Kind.PERSON), np.uint8(Kind.FIXED))
    kinds = np.where(is_attached[labels] & (labels > 0), new_kinds[labels], scan.kinds)
    numbers = np.where(gone, 0, np.cumsum(~gone) - 1).astype(np.int32)
    return Labelled(replace(scan, kinds=kinds), numbers[labels])


def _is_at_hand(things: Things, view: Labelled, measured: Array) -> Array:
    """Close to a person: in front of them, as a fist is of the arm that it hides; or as small as a thumb."""
    scan, labels = view
    is_person = (scan.kinds == Kind.PERSON.value) & (measured > 0) & ~scan.unsensed
    if not is_person.any():
        return np.zeros(len(things.labels), bool)
    pixels = np.flatnonzero(cv2.erode(is_person.view(np.uint8), np.ones((5, 5), np.uint8)))
    person = scan.optical(pixels[:: 1 + len(pixels) // PERSON_SAMPLES]).astype(np.float32)
    adjoins = np.isin(things.labels, labels[cv2.dilate(is_person.view(np.uint8), np.ones((7, 7), np.uint8)) > 0])
    is_small = things.sizes * np.square(things.points[..., 2].mean(1) / scan.pinhole[0]) < THUMB_AREA
    is_at_hand: Array = (adjoins | is_small) & bool(len(person))
    for row in np.flatnonzero(is_at_hand):
        points = things.points[row].astype(np.float32)
        squared = (np.square(person).sum(1) - 2 * points @ person.T).min(1) + np.square(points).sum(1)
        is_at_hand[row] = np.count_nonzero(squared < AT_HAND**2) >= MIN_CONTACT_PIXELS
    return is_at_hand


def _is_offshoot(touching: Array, joints: Array, is_grounded: Array, things: Things) -> Array:
    """One body with something fixed, and not seen to reach any support: a robot's finger, or a sleeve."""
    sizes, group = np.zeros(len(joints)), touching | touching.T | np.eye(len(joints), dtype=bool)
    sizes[things.labels] = things.sizes
    for _ in range(3 if joints.any() else 0):  # As far as eight objects away.
        group = group.astype(np.float32) @ group > 0
    is_offshoot: Array = (group @ joints > JOINT * np.sqrt(group @ sizes)) & ~(group & is_grounded).any(1)
    return is_offshoot


def _is_limb(things: Things, labels: Array, support: Support, is_whole: bool) -> Array:
    """Too large to lift; or a post or an arm that rises out of the picture. Merely to touch its edge is not enough."""
    offsets = things.points - things.points.mean(1, keepdims=True)
    # A few of a mask's pixels may be of what is far behind it.
    reaches = np.linalg.norm(offsets, axis=2, keepdims=True) + 1e-9
    offsets *= np.minimum(np.sort(reaches, axis=1)[:, -STRAYS, None] / reaches, 1)
    variances = np.linalg.eigvalsh(offsets.transpose(0, 2, 1) @ offsets / offsets.shape[1])
    _, widths, lengths = np.sqrt(12 * np.abs(variances)).T
    is_limb: Array = (lengths > TOO_LONG) | (widths > TOO_WIDE)
    for row in np.flatnonzero((lengths > POST_LENGTH) & is_whole):
        if things.labels[row] in border_of(labels):
            heights = heights_above(support.camera_from_table, things.points[row])
            (rows, columns), (height, width) = np.divmod(things.pixels[row], labels.shape[1]), labels.shape
            outermost = np.minimum(np.minimum(rows, height - rows), np.minimum(columns, width - columns)).argmin()
            rises = heights[outermost] > max(POST_HEIGHT, 0.8 * heights.max())
            is_limb[row] |= lengths[row] > TOO_LONG_AT_EDGE or (rises and lengths[row] > POST_SLENDERNESS * widths[row])
    return is_limb


def border_of(image: Array) -> Array:
    return np.concatenate([image[:EDGE], image[-EDGE:], image[:, :EDGE], image[:, -EDGE:]], axis=None)


@kernel
def _contacts(
    labels: Array, kinds: Array, depth: Array, measured: Array, count: int, slack: float
) -> tuple[Array, ...]:
    """Which objects touch which; which touch a person, and a container; and how many of each one's pixels are beside
    something fixed."""
    height, width = labels.shape
    objects, (people, walls, joints) = np.zeros((count, count), np.int32), np.zeros((3, count), np.int32)
    for row in range(height):
        for column in range(width):
            label = labels[row, column]
            if not label:
                continue
            for down, across in ((-3, 0), (3, 0), (0, -3), (0, 3)):
                r, c = min(max(row + down, 0), height - 1), min(max(column + across, 0), width - 1)
                if labels[r, c] != label:
                    gap, kind = abs(depth[r, c] - depth[row, column]), kinds[r, c]
                    objects[label, labels[r, c]] += gap < CONTACT and labels[r, c] != 0
                    # An object's own fringe takes the kind of what is behind it, so the neighbour must go on.
                    y, x = min(max(r + down * 2 // 3, 0), height - 1), min(max(c + across * 2 // 3, 0), width - 1)
                    if abs(depth[y, x] - depth[r, c]) > BESIDE_FIXED:
                        continue
                    people[label] += gap < CONTACT and kind == Kind.PERSON.value
                    walls[label] += gap < CONTACT and kind == Kind.CONTAINER.value
                    is_fixed = Kind.FIXED.value <= kind <= Kind.OWN_HAND.value and measured[r, c] > 0
                    joints[label] += is_fixed and gap < slack
    return objects >= MIN_CONTACT_PIXELS, people >= MIN_CONTACT_PIXELS, walls >= MIN_WALL_PIXELS, joints
