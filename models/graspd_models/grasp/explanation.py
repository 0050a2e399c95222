"""Why a search found no grasp, as codes and in words."""

from graspd.geometry import Array
from graspd.values.reasons import Reason
from graspd_models.stages import Found

WORDS = {
    Reason.MISSES: "missed the object",
    Reason.TOO_WIDE: "were too wide for the gripper",
    Reason.CANNOT_SEAL: "were too steep or too narrow for the cup",
    Reason.HITS_TABLE: "hit the table",
    Reason.FROM_BELOW: "came from below",
    Reason.OUTSIDE_CONE: "were outside the approach cone",
    Reason.OUTSIDE_WORKSPACE: "were outside the workspace",
    Reason.OUT_OF_REACH: "were out of reach",
    Reason.HITS_BOX: "hit an obstacle box",
    Reason.COLLIDES: "collided with a surface or a hole in the depth",
    Reason.PINCHES_TWO: "closed on two things",
    Reason.UNSEEN: "closed on no measured surface",
    Reason.ENTERS_BLIND: "entered space hidden behind an obstacle",
    Reason.CANNOT_LIFT: "had no room to lift",
    Reason.LEAVES_VIEW: "left the picture, away from the line of sight",
    Reason.NEAR_PERSON: "came near what may be a person",
    Reason.ARM_CANNOT_REACH: "were beyond the arm's reach or limits",
    Reason.ARM_COLLIDES: "put the arm into something",
    Reason.ARM_HAS_NO_PATH: "left the arm no straight way in and out",
}


def explain(tally: Array, scores: Array, min_score: float) -> Found:
    """`tally` counts the poses by `Reason`; those that passed every check have `scores`."""
    commonest = sorted(WORDS, key=lambda reason: -tally[reason])
    rejections = {reason: int(tally[reason]) for reason in commonest if tally[reason]}
    counts = [f"{count} {WORDS[reason]}" for reason, count in rejections.items()]
    if scored := len(scores):
        rejections[Reason.LOW_SCORE] = scored
        counts.append(f"{scored} scored under min_score {min_score:g} (the best {scores.max():.2f})")
    main_cause = Reason.LOW_SCORE if scored else commonest[0]
    return Found([], f"of {tally.sum()} poses tried, {', '.join(counts)}", main_cause, rejections)
