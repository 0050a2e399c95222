import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graspd import Frame, Plan
from graspd.values.memory import Memory
from graspd.values.options import PlanArguments, PlanOptions
from graspd_cli.common import (
    Approach,
    CameraFile,
    CloudInWorld,
    DepthBuffer,
    DepthScale,
    GripperChoice,
    LevelContainer,
    Models,
    Obstacles,
    RayDepth,
    Reach,
    Rectified,
    Server,
    TableHeight,
    Target,
    Workspace,
    box_of,
    check_container_has_world,
    connected,
    container_of,
    limits_of,
    load_gripper,
    target_of,
)
from graspd_cli.sources import ColorTopic, DepthTopic, RobotChoice, Source, SourceChoice, WorldFrame, make

if TYPE_CHECKING:
    from graspd_tools.viewer.feeds import Feed


def view(
    source: SourceChoice,
    camera: CameraFile = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback; the next free one if it is taken.")] = 8080,
    gripper: GripperChoice = "franka_hand",
    target: Target = None,
    table_height: TableHeight = None,
    workspace: Workspace = None,
    container: LevelContainer = None,
    approach: Approach = None,
    reach: Reach = None,
    obstacle: Obstacles = None,
    depth_scale: DepthScale = None,
    rectified: Rectified = False,
    ray_depth: RayDepth = False,
    depth_buffer: DepthBuffer = None,
    cloud_in_world: CloudInWorld = False,
    world_frame: WorldFrame = None,
    depth_topic: DepthTopic = None,
    color_topic: ColorTopic = None,
    robot: RobotChoice = None,
    server: Server = None,
    models: Models = None,
) -> None:
    """Show a source's frames, objects and ranked grasps in a browser. Nothing moves."""
    from graspd_tools.viewer.desk import Desk
    from graspd_tools.viewer.page import open_page
    from graspd_tools.viewer.planning import keep_planning

    origin = Source(
        source,
        camera,
        depth_scale,
        rectified,
        world_frame,
        depth_topic,
        color_topic,
        ray_depth,
        depth_buffer,
        cloud_in_world,
    )
    options: PlanArguments = {"gripper": load_gripper(gripper), "details": True, "target": target_of(target)}
    options |= {"table_height": table_height, "workspace": box_of(workspace), "container": container_of(container)}
    options |= limits_of(approach, reach, obstacle)
    checked = PlanOptions.of(options)
    with ExitStack() as stack:
        feed = _open_feed(origin, robot, stack)
        stream = stack.enter_context(connected(server, models)).stream()

        def planner(frame: Frame, wanted: int | str | None, memory: Memory) -> Plan:
            check_container_has_world(frame, options)
            question: PlanArguments = {**options, "target": wanted, "memory": memory}
            return stream.plan(frame, **question)

        desk = Desk(feed.count, target_of(target))
        print(f"open {stack.enter_context(open_page(desk, checked, port))}", flush=True)
        keep_planning(desk, feed, planner, lambda fault: print(f"graspd: {fault}", file=sys.stderr, flush=True))


def _open_feed(origin: Source, robot: str | None, stack: ExitStack) -> "Feed":
    from graspd.cameras.folder import Folder
    from graspd_tools.viewer.feeds import LiveFeed, SavedFeed
    from graspd_tools.viewer.reels import FolderReel, RecordingReel

    opened = partial(origin.opened, robot and make(robot, "--robot", "world_from_flange", stack))
    if origin.kind == "recording":
        return SavedFeed(stack.enter_context(RecordingReel(opened, Path(origin.name), origin.depth_topic)))
    camera = stack.enter_context(opened())
    if origin.is_live:
        return stack.enter_context(LiveFeed(camera, origin.name))
    assert isinstance(camera, Folder)
    return SavedFeed(FolderReel(camera))
