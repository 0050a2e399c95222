"""The number that every answer carries."""

from enum import IntEnum

from graspd import CameraError, GraspdError, InvalidInput, Overloaded, Plan, Unauthenticated

MAX_MESSAGE = 500  # Characters. An error may quote what the caller sent.


class Code(IntEnum):
    """Controllers' programs hold these numbers, so none ever changes. There is no 0, which an unset register holds."""

    GRASPS = 1
    EMPTY = 2
    UNSURE = 3
    NO_TARGET = 4
    BLOCKED = 5
    DONE = 10
    CAMERA_FAULT = 20
    PLANNER_FAULT = 21
    BUSY = 22
    STALE = 23
    BAD_REQUEST = 24
    DENIED = 25

    @property
    def word(self) -> str:
        return self.name.lower()


class Stale(GraspdError):
    """The plan no longer says how the scene is. Ask for a new one."""


_FAULTS = {
    CameraError: Code.CAMERA_FAULT,
    Overloaded: Code.BUSY,
    Stale: Code.STALE,
    InvalidInput: Code.BAD_REQUEST,
    Unauthenticated: Code.DENIED,
}


def code_of(outcome: Plan | GraspdError | None) -> Code:
    if outcome is None:
        return Code.DONE
    if isinstance(outcome, Plan):
        return Code[outcome.status.upper()]
    return next((code for kind, code in _FAULTS.items() if isinstance(outcome, kind)), Code.PLANNER_FAULT)


def message_of(error: GraspdError) -> str:
    """On one line."""
    return " ".join(str(error).split())[:MAX_MESSAGE]


def fault_json(error: GraspdError) -> dict[str, object]:
    """It has a plan's `status` and `grasps`, so a caller that reads only those does not move."""
    code = code_of(error)
    return {"status": code.word, "code": code.value, "error": message_of(error), "grasps": []}
