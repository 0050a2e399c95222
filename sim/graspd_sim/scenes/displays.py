"""Arrangements that are hard to segment. They are laid out by geometry alone: for looking at, not for grasping."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array, make_pose
from graspd_sim.physics.objects import CARTON, DISH, PACK, draw_object, kind_of, make_object
from graspd_sim.scenes.layouts import SQUARE_TURNS, Layout, Placed, bin_walls

MAX_PER_PRODUCT = 24
TALLEST_TOWER = 0.42
HEAP_CELL, HEAP_CELLS = 0.015, 24  # Metres, and how many each way from the middle, in the map of a heap's top.
SINKS = 0.006  # Metres that soft goods give, under the next.
DISHES = 500  # They are slow to make.


def with_displays(layouts: list[Layout], seeds: Sequence[int], rng: Generator) -> list[Layout]:
    """What perception trains on: the layouts, the crowded ones repeated, and displays made of them and of `seeds`."""
    mix = [layout for layout in layouts for _ in range(1 + min(len(layout.objects), 12) // 4)]
    heaps = [layout for layout in mix if layout.style in ("pile", "heap") and not layout.walls]
    tabletop = [layout for layout in mix if not layout.walls]
    return [
        *mix,
        *(boxed(tabletop[i], rng) for i in rng.integers(0, len(tabletop), len(mix) // 12)),
        *(heaped_carton(heaps[i], rng) for i in rng.integers(0, len(heaps), len(mix) // 7)),
        *(strewn(seeds, rng) for _ in range(len(mix) // 5)),
        *(dishes(seeds, rng) for _ in range(len(mix) // 9)),
        *(packed_tote(seeds, rng) for _ in range(len(mix) // 4)),
        *(towers(seeds, rng) for _ in range(len(mix) // 5)),
        *(lineup(seeds, rng) for _ in range(len(mix) // 5)),
    ]


def heaped_carton(heap: Layout, rng: Generator) -> Layout:
    """A heap on top of a copy of itself, in a carton that it overflows."""
    lift = make_pose(np.diag([-1, -1, 1]), (0, 0, rng.uniform(0.05, 0.14)))
    lift[:2, 3] = 2 * np.mean([placed.pose[:2, 3] for placed in heap.objects], axis=0)
    objects = heap.objects + [replace(placed, pose=lift @ placed.pose) for placed in heap.objects]
    return boxed(replace(heap, style="carton", objects=objects), rng, (0.45, 0.9), room=0.002, overhangs=True)


def strewn(seeds: Sequence[int], rng: Generator) -> Layout:
    """An order's goods, thrown on top of one another. Most are broad, flat or soft."""
    half, objects = rng.uniform((0.04, 0.03), (0.19, 0.12)), []
    tops = np.zeros((2 * HEAP_CELLS,) * 2)
    for _ in range(rng.integers(2, 14)):
        seed = draw_object(seeds, rng) + PACK * (rng.random() < 0.6)
        flat = np.roll(np.eye(3), 2 - int(make_object(seed).extents.argmin()), axis=0)
        yaw = Rotation.from_euler("z", rng.uniform(0, 2 * np.pi))
        spot, scale = rng.uniform(-half, half), rng.uniform(0.7, 1.1)
        # It falls at whichever of a few tilts lets it lie lowest.
        tilts = Rotation.from_rotvec(rng.normal(0, 0.22, (6, 3)) * np.arange(6).clip(0, 1)[:, None])
        turns = (tilts * yaw).as_matrix() @ flat
        points = make_object(seed).sample_surface(300, rng) * scale @ turns.transpose(0, 2, 1)
        cells = ((points[..., :2] + spot) / HEAP_CELL + HEAP_CELLS).astype(int).clip(0, len(tops) - 1)
        heights = (tops[cells[..., 0], cells[..., 1]] - points[..., 2]).max(1)
        best = heights.argmin()
        np.maximum.at(tops, tuple(cells[best].T), points[best, :, 2] + heights[best] - SINKS)
        objects.append(Placed(seed, scale, make_pose(turns[best], (*spot, heights[best]))))
    layout = Layout("strewn", objects, [], float(half.max()))
    return boxed(layout, rng, (0.8, 2.5), room=0.03) if rng.random() < 0.7 else layout


def dishes(seeds: Sequence[int], rng: Generator) -> Layout:
    """Loose things that look like containers, often on a tray that is one."""
    objects, feet, reach = [], list[tuple[Array, float]](), rng.uniform(0.05, 0.16)
    for _ in range(rng.integers(1, 12)):
        seed = draw_object(seeds, rng, ("mug", "bowl", "can", "fruit"))
        seed = DISH + seed % DISHES if rng.random() < 0.75 else seed
        turn = Rotation.from_euler("xz", (np.pi * (rng.random() < 0.1), rng.uniform(0, 2 * np.pi))).as_matrix()
        corners, spot = _corners(seed, turn, 1), rng.uniform(-reach, reach, 2)
        width = np.abs(corners[:, :2]).max()
        if all(np.linalg.norm(spot - other) > width + its for other, its in feet):
            objects.append(Placed(seed, 1, make_pose(turn, (*spot, -corners[:, 2].min()))))
            feet.append((spot, width))
    layout = Layout("dishes", objects, [], reach)
    return boxed(layout, rng, (0.1, 0.6), lowest=0.012) if rng.random() < 0.45 else layout


def packed_tote(seeds: Sequence[int], rng: Generator) -> Layout:
    """One to three products, each in a tight grid with perhaps a few taken out."""
    half = rng.uniform((0.12, 0.09), (0.26, 0.18))
    objects, left = [], -half[0]
    slack = rng.choice([0, 0.3, 1])  # With none, only colour shows where one box ends.
    for remaining in range(rng.integers(1, 4), 0, -1):
        seed = draw_object(seeds, rng, ["box" if rng.random() < 0.8 else "can"])
        turn, scale = SQUARE_TURNS[int(rng.integers(24))].as_matrix(), rng.uniform(0.55, 1.1)
        if rng.random() < 0.6:
            seed, scale = CARTON + seed, 1
        flipped = rng.choice([0, 0.4])  # The share that are packed the other way round.
        corners = _corners(seed, turn, scale)
        pitch = np.ptp(corners, axis=0) + np.append(rng.exponential(0.002, 2) * slack, 0)
        columns, rows = (np.array([(half[0] - left) / remaining, 2 * half[1]]) / pitch[:2]).astype(int).clip(1, 7)
        lift, kept = pitch[2] * rng.integers(2) * (pitch[2] < 0.06), rng.choice([1, rng.uniform(0.6, 1)])
        for column, row in list(np.ndindex(columns, rows))[:MAX_PER_PRODUCT]:
            position = np.array([left, -half[1], 0]) + pitch * (column, row, 0) - corners.min(0)
            for height in [0, lift][: 1 + bool(lift)]:
                if height < lift or rng.random() < kept:
                    wobble = Rotation.from_rotvec(rng.normal(0, 0.002 + 0.01 * slack, 3)).as_matrix()
                    offset = np.append(rng.normal(0, 7e-4, 2) * slack, height + rng.exponential(3e-4 + 7e-4 * slack))
                    wobble[:, :2] *= -1 if seed >= CARTON and rng.random() < flipped else 1
                    objects.append(Placed(seed, scale, make_pose(wobble @ turn, position + offset)))
        left += columns * pitch[0] + rng.exponential(0.01)
    return boxed(Layout("tote", objects, [], float(half.max())), rng, (0.8, 2.0), float(rng.choice([0.012, 0.05])))


def lineup(seeds: Sequence[int], rng: Generator) -> Layout:
    """Rows of objects one behind another along y, so that those in front cut those behind in two."""
    objects, front = [], -0.08
    for row in range(rng.integers(2, 5)):
        pieces, left = [], 0.0
        for _ in range(rng.choice([1, 1, 1, 2, 3])):
            seed = draw_object(seeds, rng, ("box", "can", "bottle", "tool", "thin")[: rng.choice([1, 2, 5])])
            scale = rng.uniform(0.7, 1.25)
            # Of a few ways to set it down, a tall one for the front row and a wide one behind.
            turns = SQUARE_TURNS[rng.integers(0, 24, 3)].as_matrix()
            turn = turns[(np.abs(turns) @ make_object(seed).extents)[:, 0 if row else 2].argmax()]
            turn = Rotation.from_euler("z", rng.normal(0, rng.choice([0.03, 0.3]))).as_matrix() @ turn
            corners = _corners(seed, turn, scale)
            pieces.append((seed, scale, turn, np.array([left, front, 0]) - corners.min(0), np.ptp(corners[:, 1])))
            left += np.ptp(corners[:, 0]) + rng.exponential(0.02) * rng.integers(2)
        shift = np.array([rng.normal(-left / 2, 0.02), 0, 0])
        objects += [Placed(seed, scale, make_pose(turn, position + shift)) for seed, scale, turn, position, _ in pieces]
        front += max(piece[-1] for piece in pieces) + rng.exponential(0.02) * rng.integers(2)
    return Layout("lineup", objects, [], 0.17)


def crossing(seeds: Sequence[int], rng: Generator) -> Layout:
    """One thing that cuts another in two, from in front of it or on top of it."""
    objects, corner = [], np.zeros(3)
    for is_behind in (True, False):
        seed, scale = draw_object(seeds, rng, ("box", "box", "can", "thin", "bottle")), rng.uniform(0.7, 1.25)
        turns = SQUARE_TURNS[rng.integers(0, 24, 4)].as_matrix()
        widths = (np.abs(turns) @ make_object(seed).extents)[:, 0]
        turn = turns[widths.argmax() if is_behind else widths.argmin()]
        turn = Rotation.from_euler("z", rng.normal(0, rng.choice([0.05, 0.35]))).as_matrix() @ turn
        corners = _corners(seed, turn, scale)
        position = np.array([rng.normal(0, 0.008), 0, corner[2] - corners[:, 2].min()])
        position[1] = corner[1] and corner[1] - corners[:, 1].max()
        objects.append(Placed(seed, scale, make_pose(turn, position)))
        on_top = np.ptp(corners[:, 2]) < 0.08 and rng.random() < 0.7
        corner = np.array(
            [0, 0, np.ptp(corners[:, 2])] if on_top else [0, corners[:, 1].min() - rng.exponential(0.02), 0]
        )
    return Layout("lineup", objects, [], 0.1)


def towers(seeds: Sequence[int], rng: Generator) -> Layout:
    """Large things, alone or stacked into shapes that are easily taken for machines, limbs or bins."""
    objects, feet, reach = [], list[tuple[Array, float]](), rng.uniform(0.03, 0.17)
    for _ in range(rng.integers(1, 9)):
        spot, top, stack, width = rng.uniform(-reach, reach, 2), 0.0, [], 0.0
        for _ in range(rng.choice([1, 1, 2, 3, 4])):
            seed = draw_object(seeds, rng, ("bowl",) if rng.random() < 0.2 else ("box", "can", "thin", "mug", "bottle"))
            turn = SQUARE_TURNS[int(rng.integers(24))] if kind_of(seed) == "box" else Rotation.identity()
            flip = Rotation.from_euler("x", np.pi * (rng.random() < 0.2))
            rotation = (Rotation.from_euler("z", rng.uniform(0, 2 * np.pi)) * flip * turn).as_matrix()
            scale = rng.uniform(0.8, 1.45)
            corners = _corners(seed, rotation, scale)
            if top + np.ptp(corners[:, 2]) > TALLEST_TOWER:
                break
            position = np.append(spot + rng.normal(0, 0.008, 2), top - corners[:, 2].min())
            stack.append(Placed(seed, scale, make_pose(rotation, position)))
            top, width = top + np.ptp(corners[:, 2]), max(width, np.abs(corners[:, :2]).max())
        if all(np.linalg.norm(spot - other) > 0.9 * (width + its) for other, its in feet):
            objects += stack
            feet.append((spot, width))
    return Layout("towers", objects, [], reach)


def _corners(seed: int, turn: Array, scale: float) -> Array:
    corners: Array = make_object(seed).triangles.reshape(-1, 3) @ turn.T * scale
    return corners


def boxed(
    layout: Layout,
    rng: Generator,
    tallness: tuple[float, float] = (0.5, 1.2),
    room: float = 0.012,
    lowest: float = 0.04,
    overhangs: bool = False,
) -> Layout:
    """The layout with walls about `room` metres from it, `tallness` times as high as its contents."""
    if not layout.objects:
        return layout
    points: Array = np.concatenate([placed.move(make_object(placed.seed).triangles[:, 0]) for placed in layout.objects])
    height = float(np.clip(points[:, 2].max() * rng.uniform(*tallness), lowest, 0.25))
    points = points[points[:, 2] <= max(height, np.median(points[:, 2]))] if overhangs else points
    low, high = points.min(0) - rng.exponential(room, 3), points.max(0) + rng.exponential(room, 3)
    centre, half = make_pose(np.eye(3), np.append(-(low + high)[:2] / 2, 0)), (high - low)[:2] / 2
    walls = bin_walls(half[0], half[1], height, rng.uniform(0.002, 0.012), max(0, rng.uniform(-0.3, 0.3)))
    objects = [replace(placed, pose=centre @ placed.pose) for placed in layout.objects]
    return Layout(layout.style, objects, walls, float(half.max()))
