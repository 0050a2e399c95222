"""What a pixel shows."""

from enum import IntEnum


class Kind(IntEnum):
    """The numbers are those of types.proto."""

    SUPPORT = 0
    """What things rest on: a table, a shelf, a container's floor."""
    CONTAINER = 1
    """Its walls, rim and dividers."""
    FIXED = 2
    """Walls, posts, cables and robots."""
    PERSON = 3
    """Or anything else that reaches into the picture as a limb does."""
    OWN_HAND = 4
    """The gripper that carries the camera."""
    LOOSE = 5
