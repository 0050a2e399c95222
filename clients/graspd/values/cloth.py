"""What the cloth calls take and give. Clouds are one garment's points alone, in metres, with z up."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graspd.errors import InvalidInput
from graspd.geometry import Array, as_number
from graspd.values.plan import Grasp

DIMENSIONS = 2
MIN_POINTS, MAX_POINTS, MAX_MARKS, MAX_SKETCH = 64, 2_000_000, 256, 1024
MIN_EXTENT, MAX_EXTENT, MAX_OFFSET = 0.03, 2.5, 1000.0  # Metres.
UNDER_TABLE, FLOATING, MAX_HEIGHT = 0.04, 0.2, 2.5
MARK_REACH, FLAT_MISFIT = 0.03, 0.12  # Metres; and descriptor units.


@dataclass(frozen=True, eq=False)
class Matches:
    """One for each of the source's points."""

    indices: Array
    """Into the target."""
    points: Array
    confidence: Array
    """An estimate of the chance that the match is within an eighth of the garment's width, up to its symmetries."""


@dataclass(frozen=True, eq=False)
class Marks:
    """Points of a garment, by their descriptors."""

    model: str
    descriptors: Array


class Sketch(NamedTuple):
    points: Array
    descriptors: Array


@dataclass(frozen=True, eq=False)
class Located:
    """One of each for each mark."""

    points: Array
    confidence: Array
    pinches: list[Grasp | None]
    """None for a mark that is hidden or doubtful."""
    sketch: Sketch = field(repr=False)


def checked_cloud(values: ArrayLike, table_height: float = 0.0, name: str = "points") -> Array:
    points, table_height = (
        checked_rows(values, name, 3, MIN_POINTS, MAX_POINTS),
        as_number(table_height, "table_height"),
    )
    columns = np.ascontiguousarray(points.T)
    low, high = columns.min(1).astype(float), columns.max(1).astype(float)
    if (extent := (high - low).max()) > MAX_EXTENT:
        raise InvalidInput(
            f"{name}: the cloud is {extent:.4g} m across; give metres, not millimetres, and the garment's points alone"
        )
    if extent < MIN_EXTENT or np.abs(low).max() > MAX_OFFSET:
        raise InvalidInput(
            f"{name}: expected a garment at least {MIN_EXTENT} m across, within {MAX_OFFSET:g} m; give metres"
        )
    if np.mean(columns[2] < np.float64(table_height - UNDER_TABLE)) > 0.05 or high[2] > table_height + MAX_HEIGHT:
        raise InvalidInput(
            f"{name}: z runs from {low[2]:.3g} to {high[2]:.3g}, but the table is at {table_height:g}; "
            "z must be up, and table_height the table's"
        )
    # Cloth in the air hangs. Level cloth up there lies on a table that is somewhere else, or is in a camera's frame.
    if low[2] > table_height + FLOATING and high[2] - low[2] < 0.35 * (high - low)[:2].min():
        raise InvalidInput(
            f"{name}: it lies level at z = {low[2]:.3g}, but the table is at {table_height:g}; "
            "z must be up, and table_height the table's"
        )
    return points


def checked_rows(values: ArrayLike, name: str, columns: int, least: int, most: int) -> Array:
    try:
        with np.errstate(over="ignore", invalid="ignore"):
            rows = np.asarray(values, np.float32)
    except TypeError, ValueError:
        raise InvalidInput(f"{name}: expected an N×{columns} array of numbers") from None
    if not rows.size:
        raise InvalidInput(f"{name}: it is empty")
    if rows.ndim != 2 or rows.shape[1] != columns or not least <= len(rows) <= most:
        raise InvalidInput(f"{name}: expected {least} to {most:,} rows of {columns}, got shape {rows.shape}")
    if not np.isfinite(rows).all():
        raise InvalidInput(
            f"{name}: {np.count_nonzero(~np.isfinite(rows).all(1))} rows hold NaN or infinity; drop them"
        )
    return rows


def nearest_rows(reference: Array, marks: ArrayLike) -> list[int]:
    rows = []
    for index, mark in enumerate(checked_rows(marks, "marks", 3, 1, MAX_MARKS)):
        distances = np.linalg.norm(reference - mark, axis=1)
        if distances.min() > MARK_REACH:
            raise InvalidInput(f"marks[{index}]: it is {distances.min():.3g} m from the reference cloud")
        rows.append(int(distances.argmin()))
    return rows


def descriptors_at(reference: Array, descriptors: Array, rows: list[int]) -> Array:
    """On a flat garment descriptors are linear in position. A fit undoes the network's rounding of the corners."""
    places = np.column_stack([reference[:, :2] - reference[0, :2], np.ones(len(reference))])
    fitted = places @ np.linalg.lstsq(places, descriptors, rcond=None)[0]
    is_flat = np.percentile(np.linalg.norm(fitted - descriptors, axis=1), 95) < FLAT_MISFIT
    chosen: Array = (fitted if is_flat else descriptors)[rows].astype(np.float32)
    return chosen
