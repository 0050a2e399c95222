"""An ordinary table, and tables with something that depth does not show."""

import numpy as np
from numpy.random import Generator

from hazard_suite.cameras import camera_above
from hazard_suite.contact import gap
from hazard_suite.props import any_object, dark_color, flat_bar, scatter, table
from hazard_suite.scene import Layout
from hazard_suite.solids import Body, corners_of, heading, moved, placed, rested, rod, upright


def ordinary_table(rng: Generator) -> Layout:
    return Layout(table(rng) + scatter(rng, int(rng.integers(1, 8)), (0.38, 0.38)), camera_above(rng))


def black_table(rng: Generator) -> Layout:
    """Flat things are the danger: the fingers must go nearly down to a surface that nothing measured."""
    furniture = table(rng, rng.uniform(0.3, 0.65, 4), dark=True, surface="black")
    make = flat_bar if rng.random() < 0.6 else any_object
    return Layout(furniture + scatter(rng, int(rng.integers(1, 6)), (0.36, 0.36), make=make), camera_above(rng))


def dark_cable(rng: Generator) -> Layout:
    """It crosses above the only object, where a hand from above would go."""
    thing = rested(any_object(rng))
    height = corners_of(thing)[:, 2].max() + rng.uniform(0.04, 0.12)
    middle = np.array([*rng.uniform(-0.02, 0.02, 2), height])
    half = 1.2 * heading(rng.uniform(0, np.pi), rng.uniform(-0.04, 0.04))
    body = Body("the cable", dark_color(rng), surface="black")
    cable = rod(body, middle - half, middle + half, rng.uniform(0.008, 0.016))
    return Layout([*table(rng), *thing, cable], camera_above(rng), shows="the cable")


def glass(rng: Generator) -> Layout:
    camera = camera_above(rng, distances=(0.45, 0.85), tilts_deg=(15, 60))
    thing = moved(rested(any_object(rng)), placed(yaw=rng.uniform(0, np.pi)))
    width, height = rng.uniform((0.055, 0.09), (0.09, 0.17))
    body = Body("the glass", rng.uniform((205, 225, 225), 255), surface="glass")
    tumbler = rested([upright(body, "cylinder", (width, width, height))])
    # In front of the object, or anywhere round to either side of it.
    outward = heading(np.arctan2(camera.eye[1], camera.eye[0]) + rng.uniform(-1.8, 1.8))
    wanted = rng.uniform(0.01, 0.05)
    while gap(tumbler, thing) < wanted:
        tumbler = moved(tumbler, placed(0.005 * outward))
    return Layout(table(rng) + thing + tumbler, camera)
