"""Where a search applies the arm's checks. An arm with room to spare is asked only about the grasps that count."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graspd.geometry import Array
from graspd.values.arm import ArmModel
from graspd.values.constraints import Cone
from graspd.values.options import PlanOptions
from graspd_models.arm.moves import steer
from graspd_models.arm.rigging import drawn_back, rig_of
from graspd_models.arm.ways import Ways
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.candidates import Candidates
from graspd_models.grasp.checks.arm import ArmHasPath, ArmHasRoom, ArmReaches
from graspd_models.grasp.checks.check import Check
from graspd_models.grasp.sieve import Sieve
from graspd_models.grasp.tool import Tool

FREE_JOINTS = 6  # An arm with fewer cannot have every angle.
PATIENCE = 2  # Leaders that may fail before every candidate is checked.


class ArmGuide:
    def __init__(
        self,
        arm: ArmModel,
        options: PlanOptions,
        tool: Tool,
        around: Surroundings,
        sieve: Sieve,
        targets: Array,
        cone: Cone,
    ) -> None:
        middle = np.median(around.clouds[targets, :, 0], axis=0).astype(float)
        rig = rig_of(arm, options, tool.effector, around, middle, cone.direction)
        self.has_path, self._sieve = ArmHasPath(rig, Ways(around, rig.solids, tool.steep), tool), sieve
        self._spared: list[Check] = [ArmReaches(rig), ArmReaches(drawn_back(rig)), ArmHasRoom(rig)]
        self._failures = 0
        if len(arm.chain) < FREE_JOINTS and options.mode == "free":
            sieve.steerings = partial(steer, rig), partial(steer, drawn_back(rig, spare=0.005))
            self._failures = PATIENCE

    def led_by_one_with_a_path(self, scored: Candidates, priority: Callable[[Candidates], Array]) -> Candidates:
        """Less those that would lead, but have none."""
        if self._spared and self._failures >= PATIENCE:
            scored, self._spared = self._sieve.take_on(self._spared, scored), []
        order = np.argsort(-priority(scored), kind="stable")
        for rank, row in enumerate(order):
            if self._spared and self._failures >= PATIENCE:
                return self.led_by_one_with_a_path(scored[np.sort(order[rank:])], priority)
            if self.has_path.passes(scored[row : row + 1])[0]:
                return scored[np.sort(order[rank:])]
            self._sieve.reject(1, self.has_path.reason)
            self._failures += 1
        return scored[:0]
