import time
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Annotated

import typer

from graspd import InvalidInput
from graspd.values.options import PlanArguments
from graspd_cli.common import (
    CameraFile,
    CloudInWorld,
    DepthBuffer,
    DepthScale,
    GripperChoice,
    LevelContainer,
    Models,
    RayDepth,
    Rectified,
    Server,
    TableHeight,
    Workspace,
    box_of,
    connected,
    container_of,
    load_gripper,
)
from graspd_cli.following import follow
from graspd_cli.sources import ColorTopic, DepthTopic, RobotChoice, Source, SourceChoice, WorldFrame, make

PAUSE = 0.15  # Seconds between plans. A browser takes in a few clouds a second.


def view(
    source: SourceChoice,
    camera: CameraFile = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback; the next free one if it is taken.")] = 8080,
    gripper: GripperChoice = "franka_hand",
    table_height: TableHeight = None,
    workspace: Workspace = None,
    container: LevelContainer = None,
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
    """Show the cloud, masks, shapes and grippers in a browser; click an object to target it. Nothing moves."""
    from graspd_tools.viewer import open_viewer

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
    options: PlanArguments = {"gripper": load_gripper(gripper), "details": True, "target": None}
    options |= {"table_height": table_height, "workspace": box_of(workspace), "container": container_of(container)}
    with ExitStack() as stack:
        eye = stack.enter_context(origin.opened(robot and make(robot, "--robot", "world_from_flange", stack)))
        client, (viewer, address) = (
            stack.enter_context(connected(server, models)),
            stack.enter_context(open_viewer(port)),
        )
        plan = None
        for frame, plan in stack.enter_context(closing(follow(client, eye, origin.is_live, options))):
            viewer.show(frame, plan)
            if address:
                print(f"open {address}", flush=True)
            time.sleep(PAUSE)
            options["target"], address = viewer.target, ""
        if plan is None:
            raise InvalidInput(f"--source: {source} has no frames")
        while True:  # Saved frames have ended, and the last one stays.
            options |= {"target": viewer.target, "memory": plan.memory}
            viewer.show(frame, replace(client.plan(frame, **options), frame_number=plan.frame_number))
            time.sleep(2 * PAUSE)
