"""The detection stage."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array, unit
from graspd.values.kinds import Kind
from graspd.values.labels import MAX_OBJECTS
from graspd_models.detection.cables import mark_cables
from graspd_models.detection.features import CHANNELS, features
from graspd_models.detection.guesses import guesses_of
from graspd_models.detection.islands import favour_islands
from graspd_models.detection.joining import is_one_hue, join_pieces
from graspd_models.detection.low_things import favour_low_things
from graspd_models.detection.outputs import TO_CENTRE, UP, Reading, read_outputs
from graspd_models.detection.own_hand import disown_standing_things
from graspd_models.detection.people import confirm_people, shows_a_body
from graspd_models.detection.pieces import OBJECTNESS, PIXELS, Pieces, cut_pieces
from graspd_models.detection.rims import close_rims
from graspd_models.detection.unsensed import allowed_rises, outskirts_of
from graspd_models.detection.upright import is_upside_down, turned, turned_back
from graspd_models.detection.window import busy_window, cropped, put_back
from graspd_models.runtime.folder import Model
from graspd_models.scene.attachment import border_of
from graspd_models.scene.scan import Detected, Scan

MIN_OBJECT_PIXELS = 16
MIN_CONFIDENCE = 0.8  # Mean probability of "loose" over a mask.
MIN_CONFIDENCE_AT_EDGE = 0.93  # A fist with no arm in view reached 0.82.
MIN_CONFIDENCE_BY_PERSON = 0.91  # Half of the fists that hide their arms are under this, and few objects.


class Cut(NamedTuple):
    scan: Scan
    """With its depth repaired."""
    reading: Reading
    pieces: Pieces
    up: Array
    joiner: list[Array]
    """The weights that join pieces, which the network file holds as constant outputs."""


class Detector:
    def __init__(self, models: Path | None = None) -> None:
        self.model = Model("detection", models, {"image": (1, CHANNELS, "height", "width")})

    def detect(self, scan: Scan) -> Detected:
        detected = self._in_window(scan)
        return turned_back(self._in_window(turned(scan)), scan) if is_upside_down(detected) else detected

    def _in_window(self, scan: Scan) -> Detected:
        window = busy_window(scan)
        return put_back(self._detect(cropped(scan, window)), scan, window) if window else self._detect(scan)

    def _detect(self, scan: Scan) -> Detected:
        repaired, reading, pieces, up, (layer, head) = self.cut(scan)
        join_pieces(pieces, repaired.depth, layer, head, scan.color is None or not is_one_hue(pieces))
        labels = _number_objects(pieces, _confidence_needed(pieces, reading, scan.pinhole))
        kinds = reading.kinds
        kinds[(reading.looseness > 0) & (kinds == Kind.SUPPORT)] = Kind.FIXED  # Too doubtful to grasp, but not bare.
        kinds[labels > 0] = Kind.LOOSE
        confirm_people(reading, scan.pinhole)
        if reading.unsensed.any():
            is_glass = reading.unsensed & (scan.depth > 0) & np.isin(kinds, (Kind.SUPPORT, Kind.FIXED))
            kinds[is_glass] = Kind.LOOSE
        return Detected(replace(repaired, kinds=kinds, unsensed=reading.unsensed), labels, up)

    def cut(self, scan: Scan) -> Cut:
        guesses = guesses_of(scan.depth)
        pixels, blocks, *joiner = self.model(image=features(scan, guesses)[None])
        reading = read_outputs(pixels[0], scan.depth, guesses, allowed_rises(pixels[0], scan, guesses))
        outskirts = outskirts_of(scan.depth) if scan.color is None else np.s_[:0]
        reading.depth[outskirts], reading.unsensed[outskirts] = 0, False
        close_rims(reading, scan.depth)
        mark_cables(reading, scan.depth, guesses)
        favour_islands(reading, scan.pinhole)
        repaired = replace(scan, depth=reading.depth)
        disown_standing_things(reading, repaired)
        favour_low_things(reading, repaired, scan.depth)
        reading.unsensed[outskirts] = True
        pieces = cut_pieces(reading.looseness, reading.seams, blocks[0, TO_CENTRE] / 10, repaired)
        return Cut(repaired, reading, pieces, unit(blocks[0, UP].mean((1, 2), dtype=np.float64)), joiner)


def _confidence_needed(pieces: Pieces, reading: Reading, pinhole: Array) -> Array:
    """More for a piece that, if it is not loose, is a hand: at the picture's edge, or with someone in view."""
    needed, at_edge = np.full(len(pieces.group), MIN_CONFIDENCE), np.zeros(len(pieces.group), bool)
    is_limb = (reading.kinds == Kind.PERSON.value) | (reading.kinds == Kind.OWN_HAND.value)
    if not is_limb.any():
        return needed
    at_edge[pieces.group[border_of(pieces.image)]] = True
    votes, sizes = np.bincount(pieces.group[pieces.image[is_limb]], minlength=len(needed)), pieces.sums[:, PIXELS]
    if shows_a_body(reading, pinhole):
        needed[votes > sizes / 5] = MIN_CONFIDENCE_BY_PERSON
    needed[at_edge & (votes > sizes / 2)] = MIN_CONFIDENCE_AT_EDGE
    return needed


def _number_objects(pieces: Pieces, confidence_needed: Array) -> Array:
    """0 for background, then 1, 2, ... from the largest object down."""
    pixels = pieces.sums[:, PIXELS]
    confident = pieces.sums[:, OBJECTNESS] >= confidence_needed * pixels
    kept = np.flatnonzero((pixels >= MIN_OBJECT_PIXELS) & confident)
    kept = kept[np.argsort(-pixels[kept], kind="stable")][:MAX_OBJECTS]
    labels = np.zeros(len(pixels), np.int32)
    labels[kept] = np.arange(1, len(kept) + 1)
    return labels[pieces.group].take(pieces.image)
