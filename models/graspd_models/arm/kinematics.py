"""From joints to poses and back, for any chain. A start near the answer takes a few microseconds."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd.values.arm import ArmModel
from graspd_kernels import fast_kernel, inlined

LIMIT_MARGIN = 0.01  # Of a radian, or a tenth of that in metres. A controller trips at the limit itself.
LEVER = 0.1  # Metres that a radian of error counts as.
EXACT, NEAR_ENOUGH = 1e-4, 1e-3  # Metres. An arm of five joints meets a pose only nearly.
LONGEST_STEP, MOST_STEPS = 0.6, 25
DAMPING, LEAST_DAMPING = 0.2, 1e-5  # The first is of the error's square, which keeps far steps short.
STALLED = 0.9  # A step that leaves this share of the error has found the nearest that the arm gets.
TURN = 2 * np.pi


class Chain(NamedTuple):
    """In the table frame."""

    base: Array
    origins: Array
    """Each joint's frame at zero, in the link before; and last the TCP's, in the last link."""
    slides: Array
    limits: Array

    @classmethod
    def of(cls, arm: ArmModel, table_from_world: Array, flange_from_tcp: Array) -> Chain:
        origins = np.array([*(joint.origin for joint in arm.chain), arm.link_from_flange @ flange_from_tcp])
        slides, limits = np.array([joint.slides for joint in arm.chain]), arm.limits
        margins = np.minimum(np.where(slides, LIMIT_MARGIN / 10, LIMIT_MARGIN), np.ptp(limits, axis=1) / 4)
        return cls(table_from_world @ arm.world_from_base, origins, slides, limits + margins[:, None] * (1, -1))


class Work(NamedTuple):
    """Scratch space."""

    frames: Array
    """The pose of each link, and last of the TCP, as `forward` left them."""
    columns: Array
    normal: Array
    error: Array
    step: Array


@fast_kernel
def work_for(chain: Chain) -> Work:
    count = len(chain.slides)
    frames = np.zeros((count + 2, 4, 4))
    for link in range(count + 2):
        frames[link, 3, 3] = 1
    for row in range(3):
        for column in range(4):
            frames[0, row, column] = chain.base[row, column]
    return Work(frames, np.empty((count, 6)), np.empty((count, count)), np.empty(6), np.empty(count))


@fast_kernel
def forward(chain: Chain, joints: Array, frames: Array) -> None:
    origins, slides = chain.origins, chain.slides
    for j in range(len(origins)):
        cos, sin, travel = 1.0, 0.0, 0.0
        if j < len(joints) and slides[j]:
            travel = joints[j]
        elif j < len(joints):
            cos, sin = np.cos(joints[j]), np.sin(joints[j])
        for row in range(3):
            x, y, z, place = frames[j, row, 0], frames[j, row, 1], frames[j, row, 2], frames[j, row, 3]
            u = x * origins[j, 0, 0] + y * origins[j, 1, 0] + z * origins[j, 2, 0]
            v = x * origins[j, 0, 1] + y * origins[j, 1, 1] + z * origins[j, 2, 1]
            w = x * origins[j, 0, 2] + y * origins[j, 1, 2] + z * origins[j, 2, 2]
            place += x * origins[j, 0, 3] + y * origins[j, 1, 3] + z * origins[j, 2, 3]
            frames[j + 1, row, 0], frames[j + 1, row, 1] = cos * u + sin * v, cos * v - sin * u
            frames[j + 1, row, 2], frames[j + 1, row, 3] = w, place + travel * w


@fast_kernel
def solve(chain: Chain, goal: Array, joints: Array, lever: float, work: Work) -> float:
    """Move `joints`, in place, as near to the TCP's pose as they get from there. Returns the error, in metres.

    It is Levenberg and Marquardt's method. A joint at its limit is held for as long as it presses on it.
    """
    before = 1e9
    for number in range(MOST_STEPS):
        forward(chain, joints, work.frames)
        error = _error(work.frames, goal, lever, work.error)
        if error < EXACT or (error > STALLED * before and number > 3) or number == MOST_STEPS - 1:
            break
        _slopes(chain, joints, lever, work)
        _solve_normal_equations(DAMPING * error * error + LEAST_DAMPING * lever / LEVER, work)
        _take_step(chain, joints, work.step)
        before = error
    return error


@fast_kernel
def _error(frames: Array, goal: Array, lever: float, error: Array) -> float:
    """Fill in the move to the goal, and the turn as a rotation vector."""
    tcp, trace, sine = len(frames) - 1, 0.0, 1e-18
    for axis in range(3):
        after, last, skew = (axis + 1) % 3, (axis + 2) % 3, 0.0
        for k in range(3):
            skew += goal[last, k] * frames[tcp, after, k] - goal[after, k] * frames[tcp, last, k]
            trace += goal[axis, k] * frames[tcp, axis, k]
        error[axis], error[3 + axis] = goal[axis, 3] - frames[tcp, axis, 3], skew / 2
        sine += skew * skew / 4
    angle = np.arctan2(np.sqrt(sine), (trace - 1) / 2)
    squared = (lever * angle) ** 2
    for axis in range(3):
        error[3 + axis] *= lever * angle / np.sqrt(sine)
        squared += error[axis] ** 2
    return float(np.sqrt(squared))


@fast_kernel
def _slopes(chain: Chain, joints: Array, lever: float, work: Work) -> None:
    """Fill in the Jacobian's columns, and in `step` each one's product with the error."""
    frames, columns, tcp = work.frames, work.columns, len(joints) + 1
    for j in range(len(joints)):
        link, pull = j + 1, 0.0
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            sweep = frames[link, after, 2] * (frames[tcp, last, 3] - frames[link, last, 3])
            sweep -= frames[link, last, 2] * (frames[tcp, after, 3] - frames[link, after, 3])
            columns[j, axis] = frames[link, axis, 2] if chain.slides[j] else sweep
            columns[j, 3 + axis] = 0 if chain.slides[j] else lever * frames[link, axis, 2]
            pull += columns[j, axis] * work.error[axis] + columns[j, 3 + axis] * work.error[3 + axis]
        is_held = joints[j] >= chain.limits[j, 1] if pull > 0 else joints[j] <= chain.limits[j, 0]
        work.step[j] = 0 if is_held else pull
        for k in range(6 * is_held):
            columns[j, k] = 0


@fast_kernel
def _solve_normal_equations(damping: float, work: Work) -> None:
    """By Cholesky's method, in place in `step`. A call to LAPACK would take longer than all the rest."""
    columns, lower, step = work.columns, work.normal, work.step
    for i in range(len(step)):
        for j in range(i + 1):
            total = damping * (i == j)
            for k in range(6):
                total += columns[i, k] * columns[j, k]
            for k in range(j):
                total -= lower[i, k] * lower[j, k]
            lower[i, j] = 1 / np.sqrt(total) if i == j else total * lower[j, j]  # The diagonal is kept inverted.
        for k in range(i):
            step[i] -= lower[i, k] * step[k]
        step[i] *= lower[i, i]
    for i in range(len(step) - 1, -1, -1):
        for k in range(i + 1, len(step)):
            step[i] -= lower[k, i] * step[k]
        step[i] *= lower[i, i]


@fast_kernel
def _take_step(chain: Chain, joints: Array, step: Array) -> None:
    longest = LONGEST_STEP
    for j in range(len(step)):
        longest = max(longest, abs(step[j]))
    for j in range(len(step)):
        joints[j] = _within_limits(chain, j, joints[j] + step[j] * LONGEST_STEP / longest)


@inlined
def _within_limits(chain: Chain, j: int, position: float) -> float:
    """A whole turn back, where that is allowed; else at the limit."""
    lower, upper = chain.limits[j, 0], chain.limits[j, 1]
    turned = position + TURN * (int(position < lower) - int(position > upper))
    return float(turned if lower <= turned <= upper and not chain.slides[j] else min(max(position, lower), upper))


@fast_kernel
def unwind(chain: Chain, joints: Array, now: Array) -> float:
    """Give each joint the whole turns that bring it nearest to `now`, in place. Returns the distance that is left."""
    squared = 0.0
    for j in range(len(joints)):
        nearest = joints[j] + TURN * np.rint((now[j] - joints[j]) / TURN)
        if not chain.slides[j] and chain.limits[j, 0] <= nearest <= chain.limits[j, 1]:
            joints[j] = nearest
        squared += (joints[j] - now[j]) ** 2
    return float(np.sqrt(squared))
