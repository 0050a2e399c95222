"""What can become of a pose that is tried."""

(
    FITS,
    MISSES,
    TOO_WIDE,
    HITS_TABLE,
    FROM_BELOW,
    OUTSIDE_CONE,
    OUTSIDE_WORKSPACE,
    OUT_OF_REACH,
    HITS_BOX,
    COLLIDES,
    PINCHES_TWO,
    UNSEEN,
    ENTERS_BLIND,
    CANNOT_LIFT,
) = range(14)

CONSTRAINTS = (OUTSIDE_CONE, OUTSIDE_WORKSPACE, OUT_OF_REACH, HITS_BOX)
REJECTIONS = {
    MISSES: "missed the object",
    TOO_WIDE: "were too wide for the gripper",
    HITS_TABLE: "hit the table",
    FROM_BELOW: "came from below",
    OUTSIDE_CONE: "were outside the approach cone",
    OUTSIDE_WORKSPACE: "were outside the workspace",
    OUT_OF_REACH: "were out of reach",
    HITS_BOX: "hit an obstacle box",
    COLLIDES: "collided with a surface or a hole in the depth",
    PINCHES_TWO: "closed on two things",
    UNSEEN: "closed on no measured surface",
    ENTERS_BLIND: "entered space hidden behind an obstacle",
    CANNOT_LIFT: "had no room to lift",
}
