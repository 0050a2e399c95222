"""From all that a search scored to the few that are offered."""

from dataclasses import replace

import numpy as np

from graspd.geometry import Array
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.cem import stepped
from graspd_models.grasp.cone import aim
from graspd_models.grasp.space import Space

MAX_GRASPS, CLOSE_RIVALS = 16, 12
_SIGNS = np.array([(1, 0, 1, 1, 0, 1), (1, 0, -1, -1, 0, -1), (-1, 0, 1, -1, 0, -1), (-1, 0, -1, 1, 0, 1)])
NUDGES = _SIGNS * (0.003, 0, 0.0015, 0.01, 0, 0.01)
LOYALTY = 0.08  # A rival must beat the last frame's best by this. Noise moves a score by a few hundredths.
MAX_KEPT_OFFSET = 0.006  # Metres from the object's middle. Further off, the object has moved.


def recall(space: Space) -> Candidates | None:
    """The last frame's best grasp, if it passes every check on this frame as any other must."""
    favourite, options = space.search.favourite, space.search.options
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
    kept = _score_nudged(space, space.sieve.all(Candidates.at(pose[None].copy(), objects, np.array([offset]))))
    return kept.where(kept.scores >= options.min_score)


def rescore(space: Space, seen: Candidates) -> Candidates:
    """The best few, each scored by the mean over poses beside it. A search finds the critic's lucky errors, such
    as a gap between predicted points, and those do not survive a nudge."""
    priority = space.priority(seen)
    rivals = np.argsort(-priority, kind="stable")[:CLOSE_RIVALS].tolist()
    others = replace(seen, rows=np.arange(len(seen))).distinct(priority, MAX_GRASPS).rows.tolist()
    return _score_nudged(space, seen[np.array(list(dict.fromkeys(rivals + others)), int)])


def rank(space: Space, finalists: Candidates, kept: Candidates | None) -> tuple[Candidates, Array]:
    """The acceptable ones that are distinct, best first; and their priorities."""
    good = finalists.where(finalists.scores >= space.search.options.min_score)
    priority = space.priority(good)
    if kept:
        good, priority = kept + good, np.append(space.priority(kept) + LOYALTY, priority)
    best = replace(good, rows=np.arange(len(good))).distinct(priority, MAX_GRASPS)
    return best, priority[best.rows]


def _score_nudged(space: Space, candidates: Candidates) -> Candidates:
    nudged = candidates[np.arange(len(candidates)).repeat(len(NUDGES))]
    nudged = replace(nudged, poses=stepped(candidates.poses, NUDGES[None]))
    return replace(candidates, scores=space.score(nudged).scores.reshape(-1, len(NUDGES)).mean(1))
