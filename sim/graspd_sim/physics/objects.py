"""Procedural household objects at their natural sizes, standing along z. A seed names one object for good."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from graspd.geometry import Array
from graspd_sim.physics.solids import Part, Solid, box, ellipsoid, loft, rounded_box, tube

TRAINING_OBJECTS = range(4000)
HELD_OUT_OBJECTS = range(1_000_000, 1_000_400)
UNFAMILIAR_OBJECTS = range(2_000_000, 2_000_400)  # Brackets, a kind that no shipped model trains on.
# Added to a seed, these name a product of that kind.
CARTON, HARDWARE, PACK, DISH, TURNED, MOULDED = range(10_000_000, 70_000_000, 10_000_000)


def _box(rng: Generator) -> list[Array]:
    size = np.array([rng.uniform(0.04, 0.18), rng.uniform(0.02, 0.09), rng.uniform(0.04, 0.25)])
    bevel = rng.uniform(0, 0.006) * (rng.random() < 0.6)
    points = np.vstack([box(size - bevel * (1 - axis)) for axis in np.eye(3)])
    style = rng.random()
    if style < 0.1:  # A gable-topped carton.
        points = np.vstack([points, box((size[0], 0.002, 0.002), (0, 0, size[2] / 2 + size[1] / 2))])
    elif style < 0.25:  # A bag, thinner at the top.
        points[:, 1] *= np.where(points[:, 2] > 0, rng.uniform(0.3, 0.95), 1)
    elif style > 0.55:  # A full or worn carton, wider than its lid suggests.
        radii = np.minimum(rng.uniform(0.003, 0.018) * rng.uniform(0.7, 1.5, 3), 0.35 * size)
        points = rounded_box(size, radii, rng.uniform(0, 0.002))
    return [points]


def _can(rng: Generator) -> list[Array]:
    radius, height = rng.uniform(0.018, 0.055), rng.uniform(0.03, 0.24)
    top = radius * (rng.uniform(0.7, 1.35) if rng.random() < 0.3 else 1)
    section: tuple[float, float] = (rng.uniform(0.45, 1), rng.uniform(2, 6)) if rng.random() < 0.25 else (1, 2)
    parts = [loft([(radius, 0), (top, height)], *section)]
    if rng.random() < 0.25:
        lid = top + rng.uniform(0.001, 0.004)
        parts.append(loft([(lid, height - 0.008), (lid, height + 0.002)], *section))
    elif rng.random() < 0.4:  # A jar or a tub, with rounded shoulders.
        low, high = np.minimum(rng.uniform(0.002, 0.016, 2), 0.35 * min(radius, height))
        shoulder = [(top, height - high), (top - 0.3 * high, height - 0.3 * high), (top - high, height)]
        parts = [loft([(radius - low, 0), (radius, low), *shoulder], *section, 20)]
    return parts


def _bottle(rng: Generator) -> list[Array]:
    radius, height = rng.uniform(0.022, 0.055), rng.uniform(0.08, 0.28)
    neck = radius * rng.uniform(0.25, 0.85)
    shoulder = height * rng.uniform(0.45, 0.8)
    collar = shoulder + (height - shoulder) * rng.uniform(0.3, 0.8)
    waist = radius * (rng.uniform(0.7, 1.15) if rng.random() < 0.5 else 1)
    section: tuple[float, float] = (rng.uniform(0.45, 0.9), rng.uniform(2, 4)) if rng.random() < 0.45 else (1, 2)
    parts = [
        loft([(radius * 0.85, 0), (radius, 0.008), (waist, shoulder * 0.6)], *section, 20),
        loft(
            [
                (waist, shoulder * 0.6),
                (radius, shoulder),
                (0.6 * radius + 0.4 * neck, (shoulder + collar) / 2),
                (neck, collar),
            ],
            *section,
            20,
        ),
        loft([(neck * section[0], collar - 0.003), (neck * section[0] * rng.uniform(0.8, 1.2), height)], sides=14),
    ]
    if rng.random() < 0.15:  # A spray head.
        parts.append(box((radius * 1.8, neck * 1.2, 0.025), (radius * 0.3, 0, height)))
    return parts


def _vessel(profile: list[tuple[float, float]], wall: float) -> list[Array]:
    """An open vessel: a base, and twelve staves for each step of `profile`."""
    parts = [loft([(profile[0][0], 0), (profile[0][0], wall)], sides=12)]
    for step in pairwise(profile):
        for start in np.arange(12) * np.pi / 6:
            angles = start + np.linspace(0, np.pi / 6, 3)
            outer = [(r * np.cos(a), r * np.sin(a), z) for r, z in step for a in angles]
            inner = [
                ((r - wall) * np.cos(a), (r - wall) * np.sin(a), z + wall / 3) for r, z in step for a in angles[::2]
            ]
            parts.append(np.array(outer + inner))
    return parts


def _bowl(rng: Generator) -> list[Array]:
    radius = rng.uniform(0.045, 0.1)
    height = radius * rng.uniform(0.35, 0.95)
    profile = [(radius * rng.uniform(0.35, 0.6), 0), (radius * rng.uniform(0.78, 0.92), height * 0.4), (radius, height)]
    return _vessel(profile, rng.uniform(0.004, 0.008))


def _mug(rng: Generator) -> list[Array]:
    radius, height = rng.uniform(0.03, 0.05), rng.uniform(0.06, 0.13)
    parts = _vessel([(radius * rng.uniform(0.65, 1), 0), (radius, height)], rng.uniform(0.003, 0.007))
    if rng.random() < 0.6:
        angle = np.linspace(-np.pi / 2, np.pi / 2, 5)
        reach = radius * 0.9 + rng.uniform(0.025, 0.04) * np.cos(angle)
        parts += tube(np.column_stack([reach, 0 * angle, height * (0.55 + 0.3 * np.sin(angle))]), 0.005)
    return parts


def _glass(rng: Generator) -> list[Array]:
    """A wine glass: a foot, a stem and a bowl."""
    radius, stem, height = rng.uniform(0.028, 0.045), rng.uniform(0.04, 0.09), rng.uniform(0.06, 0.11)
    profile = [(radius * 0.3, 0), (radius, height * rng.uniform(0.25, 0.5)), (radius * rng.uniform(0.75, 1.1), height)]
    foot = loft([(radius * rng.uniform(0.8, 1), -stem), (0.006, 0.008 - stem)], sides=16)
    return [foot, loft([(0.0045, -stem), (0.0045, 0.002)], sides=8), *_vessel(profile, 0.003)]


def _fruit(rng: Generator) -> list[Array]:
    radii = rng.uniform(0.018, 0.045) * np.array([1, rng.uniform(0.8, 1), rng.choice([1, rng.uniform(0.6, 2)])])
    parts = [ellipsoid(radii, count=140)]
    if rng.random() < 0.35:  # A pear, a bulb or a mushroom.
        parts += tube(np.array([(0, 0, 0), (0, 0, radii[2] * rng.uniform(0.9, 1.8))]), radii[0] * rng.uniform(0.3, 0.6))
    return parts


def _tool(rng: Generator) -> list[Array]:
    length, grip = rng.uniform(0.1, 0.26), rng.uniform(0.007, 0.017)
    handle = loft([(grip, 0), (grip * rng.uniform(0.7, 1.2), length)], rng.uniform(0.6, 1), rng.uniform(2, 4), 12)
    style = rng.integers(5)
    if style == 0:  # A hammer.
        return [handle, box((rng.uniform(0.05, 0.12), *rng.uniform(0.016, 0.035, 2)), (0, 0, length))]
    if style == 1:  # A screwdriver.
        return [handle * (1, 1, 0.5), loft([(0.003, length * 0.45), (0.003, length)], sides=8)]
    if style == 2:  # Pliers.
        spread = rng.uniform(0.015, 0.04)
        leg = np.array([(spread, 0, 0), (spread * 0.9, 0, length * 0.35), (0, 0, length * 0.65)])
        jaws = np.array([(0, 0, length * 0.65), (0, 0, length * 0.85)])
        return tube(leg, grip * 0.55) + tube(leg * (-1, 1, 1), grip * 0.55) + tube(jaws, (grip * 0.8, 0.004))
    if style == 3:  # A drill.
        body = tube(np.array([(-0.04, 0, 0.13), (rng.uniform(0.04, 0.1), 0, 0.13)]), rng.uniform(0.018, 0.03, 2))
        return [
            loft([(0.02, 0), (0.018, 0.13)], 0.8, sides=12),
            box(rng.uniform(0.6, 1.2, 3) * (0.08, 0.06, 0.04)),
            *body,
        ]
    return [
        handle,
        ellipsoid((rng.uniform(0.02, 0.05), rng.uniform(0.006, 0.025), rng.uniform(0.02, 0.05)), (0, 0, length)),
    ]


def _thin(rng: Generator) -> list[Array]:
    style = rng.integers(3)
    if style == 0:  # A pen.
        radius = rng.uniform(0.005, 0.012)
        return [loft([(radius, 0), (radius, rng.uniform(0.08, 0.17))], sides=10)[:, ::-1]]
    if style == 1:  # A phone or a book.
        return [box((rng.uniform(0.07, 0.24), rng.uniform(0.035, 0.16), rng.uniform(0.008, 0.03)))]
    radius = rng.uniform(0.02, 0.08)
    return [loft([(radius, 0), (radius, rng.uniform(0.01, 0.035))])]


def _curved(rng: Generator) -> list[Array]:
    radius = rng.uniform(0.025, 0.05)
    if rng.random() < 0.5:  # A ring.
        angle = np.linspace(0, 2 * np.pi, 11)
        thickness = np.full(11, radius * rng.uniform(0.2, 0.6))
    else:  # A banana.
        radius *= 2
        angle = np.linspace(0, rng.uniform(1, 2.6), 6)
        thickness = rng.uniform(0.012, 0.024) * np.array([0.5, 0.9, 1, 1, 0.9, 0.5])
    return tube(radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]), thickness)


def _irregular(rng: Generator) -> list[Array]:
    """A body with lumps and limbs, like a toy animal or a shoe."""
    radii = rng.uniform(0.015, 0.05, 3) * (1, 1, rng.uniform(1, 1.8))
    parts = [ellipsoid(radii, count=int(rng.choice([14, 30, 80])))]
    for _ in range(rng.integers(0, 6)):
        size = rng.uniform(0.008, 0.035, 3)
        lump = ellipsoid(size, count=40) if rng.random() < 0.7 else box(size * 1.7)
        parts.append(Rotation.random(None, rng).apply(lump) + rng.choice(parts[0]) * rng.uniform(0.6, 1))
    return parts


def _bracket(rng: Generator) -> list[Array]:
    """Plates joined as an L, a T, a U or an H."""
    width, height, length, wall = (
        rng.uniform(0.05, 0.09),
        rng.uniform(0.05, 0.09),
        rng.uniform(0.05, 0.11),
        rng.uniform(0.008, 0.014),
    )
    uprights, level = (((-1,), -1), ((0,), -1), ((-1, 1), -1), ((-1, 1), 0))[rng.integers(4)]
    floor = box((width, length, wall), (0, 0, level * (height - wall) / 2))
    return [floor, *(box((wall, length, height), (side * (width - wall) / 2, 0, 0)) for side in uprights)]


def _carton(rng: Generator) -> list[Array]:
    """Of toothpaste, soap or tablets: small, with folded edges."""
    long = rng.uniform(0.06, 0.21)
    middle = rng.uniform(0.03, min(long, 0.09))
    size = np.array([long, middle, rng.uniform(0.018, min(middle, 0.055))])
    return [rounded_box(size, np.full(3, rng.uniform(0.0006, 0.003)), rng.uniform(0, 0.001))]


def _hardware(rng: Generator) -> list[Array]:
    """From M6 to M16."""
    radius, style = rng.uniform(0.003, 0.008), rng.integers(5)
    shank = loft([(radius, 0), (radius, radius * rng.uniform(5, 14))], sides=12)
    if style == 0:  # A pin.
        return [shank]
    if style <= 2:  # A bolt or a cap screw.
        return [shank, loft([(1.7 * radius, -1.4 * radius), (1.7 * radius, 0)], sides=6 * int(style))]
    if style == 3:  # A nut or a spacer.
        return [loft([(2 * radius, 0), (2 * radius, radius * rng.uniform(1.6, 4))], sides=6)]
    width, leg, wall = radius * rng.uniform(3, 6), radius * rng.uniform(5, 9), radius / 2  # A corner brace.
    return [box((leg, width, wall), (leg / 2, 0, 0)), box((wall, width, leg), (0, 0, leg / 2))]


def _pack(rng: Generator) -> list[Array]:
    """Broad and low: a book, a blister card, a pouch, or something soft."""
    sides, style = rng.uniform((0.09, 0.06), (0.26, 0.17)), rng.integers(5)
    if style == 0:
        return [rounded_box(np.append(sides, rng.uniform(0.006, 0.04)), np.full(3, 0.002), 0)]
    card, height = box((*sides, 0.002)), rng.uniform(0.012, 0.045)
    if style == 1:
        blister = np.append(sides * rng.uniform(0.35, 0.85, 2), height)
        middle = np.append((sides - blister[:2]) * rng.uniform(-0.4, 0.4, 2), height / 2)
        return [card, rounded_box(blister, np.full(3, 0.3 * height), 0) + middle]
    if style == 2:  # It swells between its welded edges.
        return [np.vstack([card, rng.uniform(-0.42, 0.42, (40, 3)) * (*sides, 1.6 * height)])]
    folds = []
    for _ in range(rng.integers(4, 10)):
        radii = np.append(sides * rng.uniform(0.1, 0.4, 2), height * rng.uniform(0.4, 1))
        fold = Rotation.from_rotvec(rng.normal(0, (0.2, 0.2, 0.8))).apply(ellipsoid(radii, count=30))
        folds.append(fold + np.append(sides * rng.uniform(-0.22, 0.22, 2), 0))
    return folds + [card * 0.85] * (rng.random() < 0.4)


def _dish(rng: Generator) -> list[Array]:
    """From a plate to a basin."""
    radius = rng.uniform(0.04, 0.115)
    height, foot = min(radius * rng.uniform(0.2, 1.2), 0.1), rng.uniform(0.35, 0.9)
    belly = foot + (1 - foot) * rng.uniform(0.5, 0.9)
    return _vessel([(radius * foot, 0), (radius * belly, 0.4 * height), (radius, height)], rng.uniform(0.003, 0.008))


def _turned(rng: Generator) -> list[Array]:
    """As from a lathe, and sometimes flattened: a vase, a bulb, a torch, a loaf."""
    radius, knots = rng.uniform(0.014, 0.042), int(rng.integers(3, 6))
    height = min(radius * rng.uniform(1.4, 7), 0.22)
    girths = rng.uniform(0.25, 1, knots) ** 0.7
    girths[[0, -1]] *= rng.uniform(0.3, 1.2, 2)
    heights = (1 - np.cos(np.linspace(0, np.pi, 13))) / 2  # Closer at the ends, which curve most.
    outline = PchipInterpolator(np.linspace(0, 1, knots), girths / girths.max())(heights)
    profile = list(zip(radius * outline, height * heights, strict=True))
    section: tuple[float, float] = (rng.uniform(0.45, 1), rng.uniform(2, 4)) if rng.random() < 0.4 else (1, 2)
    # A convex part ends wherever the outline curves inward.
    slopes = np.diff(outline) / np.diff(heights)
    ends = [0, *(1 + np.flatnonzero(np.diff(slopes) > 0.25)), len(profile) - 1]
    return [loft(profile[first : last + 1], *section, 14) for first, last in pairwise(ends)]


def _moulded(rng: Generator) -> list[Array]:
    """Rounded, tapered and often flat, with no two sides parallel: a soap, a mouse, a flask, a figure."""
    radii = rng.uniform(0.018, 0.04) * np.array([1, rng.uniform(0.15, 1), rng.uniform(1, 3)])
    ball = ellipsoid(1, count=90)
    body = ball / np.linalg.norm(ball, ord=2 + 3 * rng.random() ** 2, axis=1, keepdims=True)
    body *= 1 + body @ (rng.uniform(-0.35, 0.35, (3, 3)) * (1 - np.eye(3)))  # Each side tapers along the others.
    if rng.random() < 0.4:  # A flat back.
        body[:, 1] = np.maximum(body[:, 1], rng.uniform(-0.6, 0))
    parts = [body * radii]
    for _ in range(rng.choice([0, 0, 1, 2, 4])):  # A head, a cap or a limb.
        lump = ellipsoid(np.maximum(radii * rng.uniform(0.25, 0.7, 3), 0.003), count=30)
        parts.append(lump + rng.choice(parts[0]) * (1, 0.4, 1))
    return parts


# Each kind's maker, and its weight in the mix.
KINDS: dict[str, tuple[Callable[[Generator], list[Array]], int]] = {
    "box": (_box, 24),
    "can": (_can, 14),
    "bottle": (_bottle, 13),
    "bowl": (_bowl, 4),
    "mug": (_mug, 6),
    "glass": (_glass, 2),
    "fruit": (_fruit, 7),
    "tool": (_tool, 9),
    "thin": (_thin, 7),
    "curved": (_curved, 4),
    "irregular": (_irregular, 12),
    "bracket": (_bracket, 0),
    "carton": (_carton, 0),
    "hardware": (_hardware, 0),
    "pack": (_pack, 0),
    "dish": (_dish, 0),
    "turned": (_turned, 0),
    "moulded": (_moulded, 0),
}
STANDING_KINDS = ("box", "can", "bottle", "mug")
_MIX = [kind for kind, (_, weight) in KINDS.items() for _ in range(weight)]


def kind_of(seed: int) -> str:
    if seed >= CARTON:
        return ("carton", "hardware", "pack", "dish", "turned", "moulded")[seed // CARTON - 1]
    return "bracket" if int(seed) in UNFAMILIAR_OBJECTS else _MIX[seed % len(_MIX)]


def draw_object(seeds: Sequence[int], rng: Generator, kinds: Sequence[str] | None = None) -> int:
    while True:
        seed = seeds[int(rng.integers(len(seeds)))]
        if kinds is None or kind_of(seed) in kinds:
            return seed


@lru_cache(maxsize=5 * (len(TRAINING_OBJECTS) + len(HELD_OUT_OBJECTS)))
def make_object(seed: int) -> Solid:
    """The object of this seed, with its origin at about its centre of mass."""
    point_sets = KINDS[kind_of(seed)][0](np.random.default_rng(seed))
    parts = [Part.around(points) for points in point_sets]
    middles = [(part.vertices.min(0) + part.vertices.max(0)) / 2 for part in parts]
    centre = np.average(middles, axis=0, weights=[part.volume for part in parts])
    return Solid([part.vertices - centre for part in parts])


def graspable_scale(seed: int, width: float, standing: bool, most: float = 1.0) -> float:
    """The scale, up to `most`, at which the object is at most `width` across as it stands, or however it lies."""
    extents = make_object(seed).extents
    return min(most, width / float(extents[:2].min() if standing else np.median(extents)))
