"""The list of checks on a fitted tool's way in and out."""

from graspd.geometry import invert
from graspd.values.options import PlanOptions
from graspd.values.reasons import Reason
from graspd_models.collision.surroundings import Surroundings
from graspd_models.grasp.checks.blind import ArrivesInSight, LeavesInSight
from graspd_models.grasp.checks.check import CLEARANCE, GLASS_CLEARANCE, PERSON_CLEARANCE, Check
from graspd_models.grasp.checks.collisions import (
    ExtrasAboveTable,
    ExtrasArriveClear,
    KeepsClearOf,
    LoadLeavesClear,
    ToolLeavesClear,
)
from graspd_models.grasp.checks.keep_out import KeepsOutOfBoxes, WristClearsWalls
from graspd_models.grasp.checks.view import StaysInView
from graspd_models.grasp.tool import Tool


def path_checks(options: PlanOptions, tool: Tool, around: Surroundings) -> list[Check]:
    """In the order in which they apply, less those that nothing here could fail."""
    scene, occupancy = around.scene, around.occupancy
    checks: list[Check] = []
    if len(tool.extras):
        checks += [ExtrasAboveTable(tool), ExtrasArriveClear(tool, around)]
    if len(options.obstacles):
        checks += [KeepsOutOfBoxes(options.obstacles, scene.result_from_table, tool, around.clouds, Reason.HITS_BOX)]
    else:  # A caller who gives obstacles has said what is outside the picture.
        checks += [StaysInView(tool, around)]
    for each in scene.enclosures:
        checks += [] if options.arm else [WristClearsWalls(each, tool)]
        checks += [KeepsOutOfBoxes(each.walls, invert(each.table_from_box), tool, around.contained, Reason.COLLIDES)]
    if len(occupancy.people.owners):
        checks += [KeepsClearOf(occupancy.people, PERSON_CLEARANCE, tool, Reason.NEAR_PERSON)]
    checks += [ToolLeavesClear(tool, around), LoadLeavesClear(occupancy.fixed, tool, around)]
    if occupancy.has_walls:
        checks += [ArrivesInSight(tool, around), LeavesInSight(tool, around)]
    if len(occupancy.shadow_edges.owners):
        checks += [KeepsClearOf(occupancy.shadow_edges, CLEARANCE, tool, Reason.ENTERS_BLIND)]
        checks += [LoadLeavesClear(occupancy.shadow_edges, tool, around)]
    if len(occupancy.glass_edges.owners):
        checks += [KeepsClearOf(occupancy.glass_edges, GLASS_CLEARANCE, tool, Reason.ENTERS_BLIND)]
    return checks
