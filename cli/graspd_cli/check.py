import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from graspd import CameraError, EndOfFrames, Frame, InvalidInput
from graspd_cli.common import CameraFile, CloudInWorld, Color, DepthBuffer, DepthScale, RayDepth, Rectified, TableHeight
from graspd_cli.sources import ColorTopic, DepthTopic, RobotChoice, Source, WorldFrame, make

FRAMES = 15
KnownPoint = Annotated[
    tuple[float, float, float] | None,
    typer.Option(metavar="X Y Z", help="The top of a small object on the table, in the world. It tests the pose."),
]


def check(
    depth: Annotated[Path | None, typer.Argument(help="One frame, as for graspd plan.")] = None,
    source: Annotated[str | None, typer.Option(metavar="SOURCE", help="Or a camera, as for graspd pick.")] = None,
    camera: CameraFile = None,
    color: Color = None,
    table_height: TableHeight = None,
    known_point: KnownPoint = None,
    depth_scale: DepthScale = None,
    rectified: Rectified = False,
    ray_depth: RayDepth = False,
    depth_buffer: DepthBuffer = None,
    cloud_in_world: CloudInWorld = False,
    world_frame: WorldFrame = None,
    depth_topic: DepthTopic = None,
    color_topic: ColorTopic = None,
    robot: RobotChoice = None,
) -> None:
    """Say what is wrong with a frame or a camera. The status is 1 if anything is. Nothing moves."""
    from graspd.files import read_frame
    from graspd_tools.camera_checks import check_frame, check_timestamps
    from graspd_tools.findings import Finding

    if (depth is None) == (source is None) or (source and color):
        raise InvalidInput("check takes a depth file with perhaps --color, or else --source")
    try:
        if depth:
            frame = read_frame(
                depth,
                camera,
                color,
                depth_scale,
                rectified,
                ray_depth=ray_depth,
                depth_buffer=depth_buffer,
                cloud_in_world=cloud_in_world,
            )
            findings = check_frame(frame, table_height, known_point)
        else:
            origin = Source(
                str(source),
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
            frames, arrivals = _sample(origin, robot)
            in_color = [each for each in frames if each.color is not None]
            findings = check_frame((in_color or frames)[-1], table_height, known_point)
            findings.append(check_timestamps(frames, arrivals if origin.is_live else None))
    except (InvalidInput, CameraError) as error:
        topic, _, text = str(error).partition(": ")
        findings = [Finding(topic, text, wrong=True)]
    for finding in findings:
        print(f"{finding.verdict:5}  {finding.topic:10}  {finding.text}")
    raise typer.Exit(int(any(finding.wrong for finding in findings)))


def _sample(origin: Source, robot: str | None) -> tuple[list[Frame], list[float]]:
    frames, arrivals = list[Frame](), list[float]()
    with ExitStack() as stack, suppress(EndOfFrames):
        camera = stack.enter_context(origin.opened(robot and make(robot, "--robot", "world_from_flange", stack)))
        while len(frames) < FRAMES:
            frames.append(camera.read())
            arrivals.append(time.time())
    if not frames:
        raise InvalidInput(f"source: {origin.name} has no frames")
    return frames, arrivals
