import json
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graspd import CameraError, InvalidInput
from graspd.geometry import as_number
from graspd.writing import write_file
from graspd_cli.common import DepthScale, Rectified, Seed, TableHeight
from graspd_cli.sources import RobotChoice, Source, make

if TYPE_CHECKING:
    from graspd.arms.handeye.board import Board

DOTS_PER_METRE = 12_000
SIMULATED_VIEWS = 20


def calibrate(
    folder: Annotated[Path | None, typer.Argument(help="Holds the images, poses.csv and camera.json.")] = None,
    mount: Annotated[Literal["fixed", "wrist"] | None, typer.Option(help="Where the camera is.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: FOLDER/calibrated.json.")] = None,
    camera: Annotated[Path | None, typer.Option(metavar="FILE", help="Intrinsics, if not FOLDER/camera.json.")] = None,
    rectified: Rectified = False,
    depth_scale: DepthScale = None,
    table_height: TableHeight = None,
    source: Annotated[str | None, typer.Option(metavar="SOURCE", help="First add views from this camera.")] = None,
    robot: RobotChoice = None,
    board: Annotated[tuple[int, int], typer.Option(metavar="COLUMNS ROWS", help="Squares.")] = (7, 5),
    square: Annotated[float, typer.Option(metavar="METRES", help="As measured on the print.")] = 0.035,
    marker: Annotated[float | None, typer.Option(metavar="METRES", help="Default: 3/4 of a square.")] = None,
    dictionary: Annotated[str, typer.Option(help="OpenCV's name for the markers.")] = "4X4_50",
    print_to: Annotated[Path | None, typer.Option("--print", metavar="PDF", help="Only write the board.")] = None,
    seed: Seed = 0,
) -> None:
    """Find a camera's pose from views of a ChArUco board and the arm's poses. Nothing moves."""
    from graspd.arms.handeye.board import Board
    from graspd.arms.handeye.folder import calibrate_folder
    from graspd_tools.table_survey import level_table_height

    pattern = Board(*board, square, marker, dictionary)
    if print_to:
        return _print(pattern, print_to)
    if folder is None or mount is None:
        raise InvalidInput("calibrate takes a folder and --mount, or --print")
    if (out := out or folder / "calibrated.json").exists():
        raise InvalidInput(f"--out: {out} exists; move it, or name another file")
    if table_height is not None:
        as_number(table_height, "--table-height")
    if source == "sim":
        _simulate(folder, pattern, mount, seed)
    elif source:
        _capture(folder, pattern, Source(source), robot)
    result, missed, settings, frames = calibrate_folder(folder, pattern, mount, camera, rectified, depth_scale)
    print("residuals:", *(f"{name}: no board found" for name in missed), sep="\n  ")
    for name, pixels in result.pixels.items():
        print(f"  {name}: {pixels:.2f} px, {1000 * result.metres[name]:.2f} mm")
    print(f"the arm's motion makes the board {result.board_scale:.4f} times its stated size")
    print("the camera is at {:.4f} {:.4f} {:.4f}".format(*result.pose[:3, 3]), "on the flange" * (mount == "wrist"))
    unit = settings.get("metres_per_unit")
    print(f"a unit of depth is {unit:g} m" if unit else "no unit of depth is recorded; --depth-scale gives one")
    height = level_table_height(frames) if table_height is None else table_height
    if height is None:
        print("no level table was measured, so none will be checked; --table-height gives one")
    else:
        settings["table_height"] = round(height, 4)
        print(f"the table is at z = {height:.4f}, and every plan will check that")
    write_file(out, json.dumps(settings, indent=1).encode(), overwrite=False)
    print(f"wrote {out}; pass it as --camera")


def _print(board: Board, path: Path) -> None:
    import io

    from PIL import Image, ImageOps

    if path.suffix.lower() != ".pdf":
        raise InvalidInput("--print: name a .pdf file, which keeps the board's size")
    dots, page = min(round(board.square * DOTS_PER_METRE), 600), io.BytesIO()
    image = ImageOps.expand(Image.fromarray(board.draw(dots)), dots // 4, 255).convert("1")
    image.save(page, "PDF", resolution=dots / board.square * 0.0254)
    write_file(path, page.getvalue(), overwrite=False)
    print(f"wrote {path}; print it at 100%, fix it to something flat, and check that a square is {board.square:g} m")


def _simulate(folder: Path, board: Board, mount: Literal["fixed", "wrist"], seed: int) -> None:
    import numpy as np

    from graspd.arms.handeye.folder import add_view
    from graspd_sim.sensors.board_views import TRUE_POSES, board_views

    if any(folder.glob("*")):
        raise InvalidInput(f"--source sim: {folder} is not empty, and simulated views would spoil real ones")
    for view in board_views(board, mount, SIMULATED_VIEWS, np.random.default_rng(seed)):
        add_view(folder, *view)
    print("the simulated camera is at {:.4f} {:.4f} {:.4f}".format(*TRUE_POSES[mount][:3, 3]))


def _capture(folder: Path, board: Board, origin: Source, robot: str | None) -> None:
    import numpy as np

    from graspd.arms.handeye.folder import add_view
    from graspd.cameras.mounts import WristCamera

    if robot is None or not origin.is_live:
        raise InvalidInput("--source: adding views takes a live camera, and a --robot to ask for the flange's pose")
    with ExitStack() as stack:
        arm = make(robot, "--robot", "world_from_flange", stack)
        # As if the camera were the flange: each frame comes with the flange's pose, and only once that is at rest.
        device = stack.enter_context(origin.opened())
        camera = WristCamera(device, np.eye(4), arm.world_from_flange)
        while typer.confirm("Move the arm. Take a view?", default=True):
            try:
                frame = camera.read()
            except CameraError as error:
                print(error)
                continue
            if corners := frame.color is not None and board.find(frame.color):
                add_view(folder, frame, frame.result_from_camera, getattr(device, "metres_per_unit", None))
            print(f"saved, with {len(corners.pixels)} corners" if corners else "no board was found")
