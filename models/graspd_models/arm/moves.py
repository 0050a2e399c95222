"""Finding a posture for a grasp, and following straight lines from it."""

from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.arm.clearance import Body, Placed, Solids, first_collision, placed_for
from graspd_models.arm.kinematics import LEVER, NEAR_ENOUGH, Chain, Work, forward, solve, unwind, work_for

STRIDE, SHORTEST_STRIDE = 0.025, 0.003  # Metres of the TCP's, between rows. It then keeps within 1 mm of its line.
LONGEST_TURN = 0.14  # Of any joint, between rows. One that needs more in the shortest stride is flipping.
MOST_ROWS = 160  # Each way.
UNSOLVED = 1e9
SLACK_LEVER = 0.02  # For the nearest pose that an arm can reach: it gives way in angle, and not in place.


class Rig(NamedTuple):
    chain: Chain
    body: Body
    solids: Solids
    starts: Array
    """Postures to solve from, one for each branch, the nearest to `now` first."""
    now: Array
    turns: int
    """2 if the tool may be turned half round; else 1."""


@fast_kernel
def _solve_from(rig: Rig, pose: Array, attempt: int, lever: float, goal: Array, joints: Array, work: Work) -> float:
    """Attempts take each start in turn, with the nearer half turn first. It leaves the pose that it tried in `goal`."""
    for j in range(len(joints)):
        joints[j] = rig.starts[attempt // rig.turns, j]
    forward(rig.chain, joints, work.frames)
    agreement = 0.0
    for row in range(3):
        agreement += work.frames[-1, row, 0] * pose[row, 0] + work.frames[-1, row, 1] * pose[row, 1]
    sign = -1 if rig.turns == 2 and (agreement < 0) != (attempt % 2 == 1) else 1
    for row in range(3):
        for column in range(4):
            goal[row, column] = pose[row, column] * (sign if column < 2 else 1)
    return solve(rig.chain, goal, joints, lever, work)


@fast_kernel
def can_stand(rig: Rig, poses: Array, must_be_clear: bool) -> Array:
    """Whether some posture puts the TCP at each pose."""
    work, placed = work_for(rig.chain), placed_for(rig.body, rig.solids)
    goal, joints, can = np.eye(4), np.empty(len(rig.now)), np.zeros(len(poses), np.bool_)
    for i in range(len(poses)):
        for attempt in range(len(rig.starts) * rig.turns):
            if _solve_from(rig, poses[i], attempt, LEVER, goal, joints, work) < NEAR_ENOUGH:
                link = first_collision(rig.body, work.frames, rig.solids, placed) if must_be_clear else -1
                can[i] = link < 0
                # The last link goes with the tool, so no other branch would spare it.
                if can[i] or (link == len(joints) and attempt >= rig.turns - 1):
                    break
    return can


@fast_kernel
def steer(rig: Rig, poses: Array) -> None:
    """Turn each pose, in place, to the nearest that the arm can reach there."""
    work, goal, joints = work_for(rig.chain), np.eye(4), np.empty(len(rig.now))
    for i in range(len(poses)):
        _solve_from(rig, poses[i], 0, SLACK_LEVER, goal, joints, work)
        for row in range(3):
            for column in range(3):
                poses[i, row, column] = work.frames[-1, row, column]


@fast_kernel
def find_path(rig: Rig, pose: Array, way_in: Array, way_out: Array, rows: Array) -> tuple[int, int, bool]:
    """Fill `rows` on the nearest branch that will do. Each way is the TCP's offsets from the grasp, at its corners.

    Returns how many rows there are, or 0; the one at the grasp; and whether the tool is turned half round.
    """
    work, placed, count = work_for(rig.chain), placed_for(rig.body, rig.solids), len(rig.starts) * rig.turns
    goals, postures, distances = np.zeros((count, 4, 4)), np.empty((count, len(rig.now))), np.full(count, UNSOLVED)
    for attempt in range(count):
        if _solve_from(rig, pose, attempt, LEVER, goals[attempt], postures[attempt], work) < NEAR_ENOUGH:
            distances[attempt] = unwind(rig.chain, postures[attempt], rig.now)
    inward, outward = np.empty((MOST_ROWS, len(rig.now))), np.empty((MOST_ROWS, len(rig.now)))
    is_one_way = True
    for axis in range(3):
        is_one_way &= way_in[1, axis] == way_out[1, axis] and way_in[2, axis] == way_out[2, axis]
    for _ in range(count):
        attempt = 0
        for other in range(count):
            attempt = other if distances[other] < distances[attempt] else attempt
        if distances[attempt] == UNSOLVED:
            break
        distances[attempt], goal = UNSOLVED, goals[attempt]
        before = after = _follow(rig, goal, postures[attempt], way_out, outward, work, placed)
        if after and not is_one_way:
            before = _follow(rig, goal, postures[attempt], way_in, inward, work, placed)
        if before:
            back = outward if is_one_way else inward
            for row in range(before + after - 1):
                for j in range(len(rig.now)):
                    rows[row, j] = back[before - 1 - row, j] if row < before else outward[row - before + 1, j]
            agreement = goal[0, 0] * pose[0, 0] + goal[1, 0] * pose[1, 0] + goal[2, 0] * pose[2, 0]
            return before + after - 1, before - 1, agreement < 0
    return 0, 0, False


@fast_kernel
def _follow(rig: Rig, pose: Array, posture: Array, corners: Array, rows: Array, work: Work, placed: Placed) -> int:
    """Fill `rows`, from the posture at the grasp. Returns how many there are, or 0 if the arm cannot get through."""
    goal, count = pose.copy(), 1
    for j in range(len(posture)):
        rows[0, j] = posture[j]
    forward(rig.chain, posture, work.frames)
    if first_collision(rig.body, work.frames, rig.solids, placed) >= 0:
        return 0
    for leg in range(1, len(corners)):
        length = 0.0
        for axis in range(3):
            length += (corners[leg, axis] - corners[leg - 1, axis]) ** 2
        length, done, stride = np.sqrt(length), 0.0, STRIDE
        while done < length - 1e-6:
            if count == len(rows) or stride < SHORTEST_STRIDE:
                return 0
            share, turn = min(done + stride, length) / length, 0.0
            for axis in range(3):
                goal[axis, 3] = pose[axis, 3] + share * corners[leg, axis] + (1 - share) * corners[leg - 1, axis]
            for j in range(len(posture)):
                rows[count, j] = rows[count - 1, j]
            if solve(rig.chain, goal, rows[count], LEVER, work) > NEAR_ENOUGH:
                return 0
            for j in range(len(posture)):
                turn = max(turn, abs(rows[count, j] - rows[count - 1, j]))
            if turn > LONGEST_TURN:
                stride /= 2
            elif first_collision(rig.body, work.frames, rig.solids, placed) >= 0:
                return 0
            else:
                done, count = done + stride, count + 1
    return count
