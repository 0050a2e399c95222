"""From all that a search scored to the few that are offered."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.arm import Path
from graspd_models.grasp.cone import aim
from graspd_models.grasp.space import Space

LOYALTY = 0.08  # A rival must beat the last frame's best by this. Noise moves a score by a few hundredths.
MAX_KEPT_OFFSET = 0.006  # Metres from the object's middle. Further off, the object has moved.
TRIES_EACH = 2  # Paths that are sought for each grasp that is wanted.


def recall(space: Space) -> Candidates | None:
    """The last frame's best grasp, if it passes every check on this frame as any other must."""
    favourite, options = space.search.favourite, space.search.options
    if space.search.favourite_gripper not in ("", space.tool.effector.name):
        return None
    if favourite is None or (index := space.object_at(favourite)) not in space.targets:
        return None
    pose, objects = favourite.astype(np.float32), np.array([index])
    aimed = pose[None].copy()
    aim(aimed, space.cone)
    if np.abs(aimed - pose).max() > 1e-4 or (options.mode == "top_down" and pose[2, 2] > -0.9999):
        return None
    space.sieve.all(Candidates.at(aimed, objects, np.zeros(1)))  # This centres it in place, whatever its verdict.
    offset = (pose[:3, 3] - aimed[0, :3, 3]) @ pose[:3, 1]
    if abs(offset) > MAX_KEPT_OFFSET:
        return None
    kept = space.score(space.sieve.all(Candidates.at(pose[None].copy(), objects, np.array([offset]))))
    return kept.where(kept.scores >= options.min_score)


class Ranked(NamedTuple):
    """Best first."""

    best: Candidates
    priorities: Array
    paths: list[Path]
    """One for each, where there is an arm."""


def rank(space: Space, seen: Candidates, kept: Candidates | None) -> Ranked:
    """Acceptable ones that are spread over objects and directions."""
    options = space.search.options
    good = seen.where(seen.scores >= options.min_score)
    priority = space.priority(good)
    if kept:
        good, priority = kept + good, np.append(space.priority(kept) + LOYALTY, priority)
    good = replace(good, rows=np.arange(len(good)))
    best = good.spread(priority, options.max_grasps)
    paths: dict[int, Path | None] = {}
    # One that the arm has no path to makes way for another, which may have been left out for being like it.
    while space.arm and len(new := best.where(~np.isin(best.rows, list(paths)))):
        paths |= dict(zip(new.rows.tolist(), space.arm.has_path.paths(new), strict=True))
        good = good.where(~np.isin(good.rows, [row for row, path in paths.items() if path is None]))
        if len(paths) > TRIES_EACH * options.max_grasps:
            good = good.where(np.isin(good.rows, list(paths)))
        best = good.spread(priority[good.rows], options.max_grasps)
    return Ranked(best, priority[best.rows], [path for row in best.rows if (path := paths.get(row))])
