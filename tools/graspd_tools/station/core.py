"""What a station does, whichever way it is asked: over HTTP, in a line of text, or through ROS."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from graspd import CameraError, DeadlineExceeded, Frame, GraspdError, GraspPlanner, InvalidInput, Plan, Unavailable
from graspd.cameras.mounts import placed
from graspd.files import Calibration
from graspd.geometry import Array, exactly_rigid
from graspd.live.failures import Failures
from graspd.picking import MAX_AGE
from graspd.values.options import PlanOptions
from graspd_tools.station.codes import Stale
from graspd_tools.station.frames import Frames
from graspd_tools.station.options import OPTIONS, narrowed
from graspd_tools.station.parsing import FLANGE

LONGEST_AGE = 600  # Seconds.


@dataclass(eq=False)
class Offer:
    """One caller's plan."""

    plan: Plan
    """Its first grasp is the one on offer. Those that the caller turned down are gone from it."""
    taken: float
    reported: bool = False


class Station:
    """For one thread.

    Args:
        options: The cell's own, which must have a workspace.
        wrist: The calibration of a camera on the flange. Each question then gives the flange's pose.
        max_age: Seconds after a frame was taken for which its grasps are handed out.
    """

    def __init__(
        self,
        frames: Frames,
        planner: GraspPlanner,
        options: PlanOptions,
        wrist: Calibration | None = None,
        max_age: float = MAX_AGE,
    ) -> None:
        check_workspace(options)
        if wrist and options.joints is not None:
            raise InvalidInput("joints: the camera is on the wrist, so each pick must give its own")
        if not 0 < max_age <= LONGEST_AGE:
            raise InvalidInput(f"max_age: expected over 0 and up to {LONGEST_AGE} s, got {max_age:g}")
        self.options = options
        self._frames, self._planner, self._wrist, self._max_age = frames, planner, wrist, max_age
        self._failures = Failures()
        self._current: Offer | None = None

    def pick(self, asked: Mapping[str, Any], world_from_flange: Array | None = None) -> Offer:
        """A plan for a new frame. `asked` has the caller's options, as keywords of `PlanOptions`."""
        options = narrowed(self.options, asked)
        if arm := self.options.arm:
            if options["joints"] is None:
                raise InvalidInput("joints: the station has an arm, so each pick must say where it is")
            if self._wrist and world_from_flange is None:
                world_from_flange = arm.world_from_flange(options["joints"])
        world_from_camera = self._wrist_pose(world_from_flange)
        self._current = None
        frame, taken = self._frames.look()
        if self._wrist and world_from_camera is not None:
            frame = placed(frame, world_from_camera, self._wrist.table_height)
        plan = self._plan(frame, options, asked)
        if time.monotonic() - taken > self._max_age:
            raise DeadlineExceeded(f"no plan before the frame was {self._max_age:g} s old")
        self._failures.note_plan(frame, plan)
        self._current = Offer(plan, taken)
        return self._current

    def current(self, offer: Offer) -> Plan:
        """The offer's plan, if an arm may still act on it."""
        if offer is not self._current:
            raise Stale("plan: a pick was asked for or reported since it was made; pick again")
        if (age := time.monotonic() - offer.taken) > self._max_age:
            raise Stale(f"plan: its frame is {age:.1f} s old, and the limit is {self._max_age:g} s; pick again")
        return offer.plan

    def next(self, offer: Offer) -> Plan:
        """Turn down the grasp on offer."""
        plan = self.current(offer)
        if plan.grasps:
            reason = "" if plan.grasps[1:] else "every grasp was turned down"
            offer.plan = replace(plan, grasps=plan.grasps[1:], reason=reason)
        return offer.plan

    def report(self, offer: Offer, succeeded: bool, rank: int = 0) -> None:
        """Say what came of the grasp on offer, or of one further down. Later plans avoid a failure."""
        if offer.reported or not offer.plan.grasps:
            raise InvalidInput("plan: " + ("it was reported already" if offer.reported else "it has no grasp on offer"))
        grasp, offer.reported = offer.plan.grasps[rank], True
        self._current = None  # The arm has been among the objects.
        if not succeeded:
            self._failures.add(grasp)
        if report := getattr(self._planner, "report", None):
            with suppress(GraspdError):  # Only a server's count is lost.
                report(grasp, succeeded)

    def rehearse(self) -> GraspdError | None:
        """Plan once, so that a wrong set-up is refused at the start, and the first question is as quick as the rest.

        Returns a fault that may pass, such as a camera that is not yet plugged in.
        """
        try:
            frame = self._frames.sample()
            if self._wrist:  # Nothing can be placed in the world yet.
                self._planner.plan(replace(frame, world_from_camera=None, table_height=None, unused_pose=""))
            else:
                _check_pose(frame)
                self._planner.plan(frame, **vars(self.options))
        except GraspdError as error:
            if not error.retryable:
                raise
            return error
        return None

    def _wrist_pose(self, world_from_flange: Array | None) -> Array | None:
        if self._wrist is None or self._wrist.flange_from_camera is None:
            if world_from_flange is not None:
                raise InvalidInput(f"{FLANGE}: this station's camera is not on the wrist, so leave the pose out")
            return None
        if world_from_flange is None:
            raise InvalidInput(f"{FLANGE}: the camera is on the wrist, so each pick must give the flange's pose")
        return exactly_rigid(world_from_flange @ self._wrist.flange_from_camera)

    def _plan(self, frame: Frame, options: dict[str, Any], asked: Mapping[str, Any]) -> Plan:
        options["avoid"] = self._failures.to_avoid(frame)
        try:
            _check_pose(frame)
            return self._planner.plan(frame, **options)
        except InvalidInput as error:
            if _blames_options(error, asked):
                raise
            raise CameraError(str(error)) from None
        except GraspdError as error:  # A server's refusal of the station's token is no fault of the caller's.
            raise Unavailable(str(error)) from None


def check_workspace(options: PlanOptions) -> None:
    if options.workspace is None:
        raise InvalidInput("workspace: a station needs one, or the arm would reach for anything in view")


def _check_pose(frame: Frame) -> None:
    if frame.world_from_camera is None:
        fix = frame.unused_pose or "give --camera a calibration, or for a recording --world-frame"
        raise InvalidInput(f"world_from_camera: a station needs the camera's pose in the arm's world; {fix}")


def _blames_options(error: InvalidInput, asked: Mapping[str, Any]) -> bool:
    """A message begins with its field. A table that is not at the cell's own height tells of a knocked camera."""
    field = re.split(r"\W", str(error))[0]
    return field in (asked if field == "table_height" else OPTIONS)
