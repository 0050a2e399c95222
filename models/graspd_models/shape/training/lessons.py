"""Sightings of objects, packed into arrays so that the projection loss runs on whole batches."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.random import Generator

from graspd.geometry import Array, make_pose
from graspd_models.shape.crops import crop_objects
from graspd_models.shape.training.episodes import Track

MASK_POINTS, EXTREMES = 384, 4

Lessons = dict[str, Array]
"""One row a sighting, with a track's rows together; and `depths`, every snapshot's image end to end."""


def make_lessons(tracks: Sequence[Track], rng: Generator) -> Lessons:
    crops_of = cache(lambda snapshot: crop_objects(snapshot.scan, snapshot.labels))
    snapshots = list(dict.fromkeys(sighting.snapshot for track in tracks for sighting in track))
    depths = [snapshot.scan.depth.ravel() for snapshot in snapshots]
    starts = dict(zip(snapshots, np.cumsum([0, *map(len, depths)]), strict=False))
    rows = []
    for track in tracks:
        for place, index in enumerate(rng.permutation(len(track))):
            sighting = track[index]
            snapshot, pixels, crops = sighting.snapshot, sighting.pixels, crops_of(sighting.snapshot)
            row = crops.labels.index(sighting.label)
            centre, radius = crops.centres[row], crops.radii[row]
            picked = [*pixels.argmin(0), *pixels.argmax(0), *rng.integers(0, len(pixels), MASK_POINTS - EXTREMES)]
            rows.append(
                {name: values[row] for name, values in crops.inputs.items()}
                | {
                    "world_from_shape": snapshot.world_from_table @ make_pose(radius * np.eye(3), centre),
                    "camera_from_world": snapshot.camera_from_world,
                    "radius": radius,
                    "floor": -centre[2] / radius,
                    "seen": sighting.points[picked],
                    "pinhole": snapshot.scan.pinhole,
                    "image_size": np.array(snapshot.labels.shape[::-1]),
                    "depth_start": starts[snapshot],
                    "place_in_track": np.array(place),
                    "track_length": np.array(len(track)),
                }
            )
    lessons = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
    compact = {"crop": lessons["crop"].astype(np.float16), "cells": lessons["cells"].astype(np.int16)}
    return lessons | compact | {"depths": np.concatenate(depths, dtype=np.float16)}


def join_lessons(parts: Sequence[Lessons]) -> Lessons:
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    sizes = np.array([len(part["depths"]) for part in parts])
    joined["depth_start"] += np.repeat(sizes.cumsum() - sizes, [len(part["radius"]) for part in parts])
    return joined
