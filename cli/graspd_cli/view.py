import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graspd import Frame, Plan
from graspd.values.memory import Memory
from graspd.values.options import PlanArguments, PlanOptions
from graspd_cli.cell import Cell
from graspd_cli.common import (
    Models,
    Server,
    Target,
    check_container_has_world,
    connected,
    target_of,
)
from graspd_cli.sources import RobotChoice, Source, make

if TYPE_CHECKING:
    from graspd_tools.viewer.feeds import Feed


def view(
    origin: Source,
    cell: Cell,
    port: Annotated[int, typer.Option(min=1, max=65535, help="On loopback; the next free one if it is taken.")] = 8080,
    target: Target = None,
    robot: RobotChoice = None,
    server: Server = None,
    models: Models = None,
) -> None:
    """Show a source's frames, objects and ranked grasps in a browser. Nothing moves."""
    from graspd_tools.viewer.desk import Desk
    from graspd_tools.viewer.page import open_page
    from graspd_tools.viewer.planning import keep_planning

    options: PlanArguments = {**cell.options(), "details": True, "target": target_of(target)}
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


def _open_feed(origin: Source, robot: str | None, stack: ExitStack) -> Feed:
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
