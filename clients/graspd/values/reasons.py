"""Why a plan has no grasp, for programs to read."""

from enum import IntEnum


class Reason(IntEnum):
    """The numbers are those of types.proto, so new ones go last and the order means nothing.

    `NO_OBJECTS`, `NO_TARGET`, `NO_SUPPORT` and `ATTACHED` are said only of a whole plan. Each of the others is also
    what can become of one pose.
    """

    NONE = 0
    NO_OBJECTS = 1
    NO_TARGET = 2
    LOW_SCORE = 3
    MISSES = 4
    TOO_WIDE = 5
    HITS_TABLE = 6
    FROM_BELOW = 7
    OUTSIDE_CONE = 8
    OUTSIDE_WORKSPACE = 9
    OUT_OF_REACH = 10
    HITS_BOX = 11
    COLLIDES = 12
    PINCHES_TWO = 13
    UNSEEN = 14
    ENTERS_BLIND = 15
    CANNOT_LIFT = 16
    LEAVES_VIEW = 17
    NEAR_PERSON = 18
    NO_SUPPORT = 19
    ATTACHED = 20
    ARM_CANNOT_REACH = 21
    ARM_COLLIDES = 22
    ARM_HAS_NO_PATH = 23
    CANNOT_SEAL = 24
