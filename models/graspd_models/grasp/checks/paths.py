"""The list of checks on a fitted tool's way in and out."""

from graspd.values.options import PlanOptions
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.checks.blind import ArrivesInSight, LeavesInSight
from graspd_models.grasp.checks.check import Check
from graspd_models.grasp.checks.collisions import ExtrasAboveTable, ExtrasArriveClear, LoadLeavesClear, ToolLeavesClear
from graspd_models.grasp.checks.keep_out import KeepsOutOfBoxes
from graspd_models.grasp.tool import Tool


def path_checks(options: PlanOptions, tool: Tool, around: Surroundings) -> list[Check]:
    """In the order in which they apply, less those that nothing here could fail."""
    checks: list[Check] = []
    if len(tool.extras):
        checks += [ExtrasAboveTable(tool), ExtrasArriveClear(tool, around)]
    if len(options.obstacles):
        checks += [KeepsOutOfBoxes(options.obstacles, tool, around)]
    checks += [ToolLeavesClear(tool, around), LoadLeavesClear(around)]
    if around.has_walls:
        checks += [ArrivesInSight(tool, around), LeavesInSight(tool, around)]
    return checks
