"""Containers to pick from, or to leave alone."""

import numpy as np
from numpy.random import Generator

from hazard_suite.cameras import camera_at, eye_above
from hazard_suite.containers import Tote, camera_over, make_tote, stand
from hazard_suite.props import dull_color, floor, loose, scatter, table
from hazard_suite.scene import Layout
from hazard_suite.solids import Body, Solid, block, moved, placed, rod

M8, M8_HEAD = 0.008, 0.013


def tote_dividers(rng: Generator) -> Layout:
    tote = make_tote(rng, (0.35, 0.25, 0.08), (0.6, 0.4, 0.25), walls=(0.003, 0.008))
    color = tote.solids[0].body.color if rng.random() < 0.7 else dull_color(rng)
    body, half = Body("a divider", color), rng.uniform(0.0015, 0.004)
    x, y, height = tote.size * (0.5, 0.5, rng.uniform(0.6, 1))
    top = tote.wall + height
    across = np.linspace(-x, x, rng.integers(3, 6))[1:-1]
    along = np.linspace(-y, y, rng.integers(2, 4))[1:-1]
    dividers = [block(body, (at - half, -y, tote.wall), (at + half, y, top)) for at in across]
    dividers += [block(body, (-x, at - half, tote.wall), (x, at + half, top)) for at in along]
    return Layout(table(rng) + tote.solids + dividers, camera_over(rng, tote, tilts_deg=(0, 40)), shows="a divider")


def black_tote(rng: Generator) -> Layout:
    tote = make_tote(rng, (0.35, 0.27, 0.08), (0.6, 0.4, 0.22), black=True)
    return Layout(table(rng) + tote.solids + _contents(rng, tote), camera_over(rng, tote))


def bin_on_stand(rng: Generator) -> Layout:
    tote = make_tote(rng, (0.27, 0.18, 0.04), (0.45, 0.32, 0.13), walls=(0.003, 0.008))
    stand_shows = rng.random() < 0.4
    below = stand(rng, tote, rng.uniform(0.04, 0.09) if stand_shows else -0.02)
    # A height is given only for a surface that the camera can check it against.
    height = 0 if stand_shows else tote.wall
    return Layout(
        below + tote.solids + _contents(rng, tote),
        camera_over(rng, tote, distances=(0.6, 1.0)),
        workspace=tote.workspace if rng.random() < 0.5 else None,
        table_height=height if rng.random() < 0.4 else None,
    )


def tote_in_bench(rng: Generator) -> Layout:
    """Its rim is about level with the bench, which is on two sides of it or all four."""
    tote = make_tote(rng, (0.4, 0.3, 0.12), (0.6, 0.4, 0.24))
    x, y = tote.outer[:2] + rng.uniform(0.003, 0.02)
    top, body = tote.outer[2] - rng.uniform(0, 0.02), Body("the bench", dull_color(rng))
    bench = [block(body, (side * x, -1, top - 0.04), (side * 1.1, 1, top)) for side in (-1, 1)]
    if rng.random() < 0.5:
        bench += [block(body, (-x, side * y, top - 0.04), (x, side, top)) for side in (-1, 1)]
    height = tote.wall if rng.random() < 0.7 else top
    return Layout(
        [floor(rng, top - rng.uniform(0.7, 1.0)), *bench, *tote.solids, *_contents(rng, tote)],
        camera_over(rng, tote, distances=(0.8, 1.35), tilts_deg=(0, 15)),
        workspace=tote.workspace if rng.random() < 0.5 else None,
        table_height=height if rng.random() < 0.4 else None,
    )


def small_parts(rng: Generator) -> Layout:
    tote = make_tote(rng, (0.22, 0.15, 0.025), (0.32, 0.22, 0.042), walls=(0.003, 0.005))
    parts = scatter(rng, int(rng.integers(4, 15)), tote.size - 0.01, make=_m8, height=tote.wall, spacing=0.018)
    aim = (*rng.uniform(-0.12, 0.12, 2), 0)
    eye = eye_above(rng, aim, (1.25, 1.38), (0, 12))
    camera = camera_at(rng, eye, aim, roll=np.pi, focals=(1.15, 1.45), size=(960, 1280))
    return Layout(table(rng) + tote.solids + parts, camera, workspace=tote.workspace if rng.random() < 0.5 else None)


def _contents(rng: Generator, tote: Tote) -> list[Solid]:
    return scatter(rng, int(rng.integers(2, 9)), tote.size - 0.01, height=tote.wall, spacing=0.02)


def _m8(rng: Generator) -> list[Solid]:
    length, steel = rng.uniform(0.03, 0.06), rng.uniform(110, 215) + rng.uniform(-8, 8, 3)
    is_bolt = rng.random() < 0.5
    body = loose("a bolt" if is_bolt else "a rod", steel)
    shank = rod(body, (-length / 2, 0, 0), (length / 2, 0, 0), M8)
    if not is_bolt:
        return [shank]
    head = rod(body, (length / 2, 0, 0), (length / 2 + M8, 0, 0), M8_HEAD)
    # It lies on its head and its tip.
    return moved([shank, head], placed(pitch=-np.arctan((M8_HEAD - M8) / 2 / length)))
