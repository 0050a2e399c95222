"""`--source`, and the options that go with it."""

import pkgutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

import typer

from graspd import Camera, Frame, InvalidInput
from graspd_cli.common import CameraFile, CloudInWorld, DepthBuffer, DepthScale, RayDepth, Rectified

_RECORDINGS = (".bag", ".db3", ".mcap")
_SOURCES = "realsense, realsense:SERIAL, sim, a folder of frames, a .bag, .db3 or .mcap recording, or module:factory"
SourceChoice = Annotated[str, typer.Option("--source", metavar="SOURCE", help=f"{_SOURCES}.")]
RobotChoice = Annotated[str | None, typer.Option("--robot", metavar="MODULE:FACTORY", help="Makes your arm's object.")]
WorldFrame = Annotated[str | None, typer.Option(metavar="NAME", help="For a recording: the tf frame to plan in.")]
DepthTopic = Annotated[str | None, typer.Option(metavar="TOPIC", help="For a recording with several.")]
ColorTopic = Annotated[str | None, typer.Option(metavar="TOPIC|none", help="For a recording: its colour, or none.")]


@dataclass(frozen=True)
class Source:
    name: SourceChoice
    camera: CameraFile = None
    depth_scale: DepthScale = None
    rectified: Rectified = False
    world_frame: WorldFrame = None
    depth_topic: DepthTopic = None
    color_topic: ColorTopic = None
    ray_depth: RayDepth = False
    depth_buffer: DepthBuffer = None
    cloud_in_world: CloudInWorld = False

    @property
    def kind(self) -> str:
        path = Path(self.name)
        if self.name == "sim" or self.name.partition(":")[0] == "realsense":
            return self.name.partition(":")[0]
        if path.suffix.lower() in _RECORDINGS or (path / "metadata.yaml").exists():
            return "recording"
        if path.is_dir():
            return "folder"
        if ":" in self.name and not path.exists():
            return "factory"
        raise InvalidInput(f"--source: {self.name} is none of these: {_SOURCES}")

    @property
    def is_live(self) -> bool:
        return self.kind not in ("folder", "recording")

    @contextmanager
    def opened(self, arm: Any = None, *, mount: bool = True) -> Iterator[Camera]:
        """Its frames have the camera file's pose, if that gives one. With no `mount`, the caller adds it."""
        for option, kinds in _APPLIES.items():
            if getattr(self, option) not in (None, False) and self.kind not in kinds:
                raise InvalidInput(f"--{option.replace('_', '-')}: it applies only to a {' or a '.join(kinds)}")
        if self.camera and self.world_frame:
            raise InvalidInput("--world-frame: it and --camera both give the camera's pose; leave one out")
        with ExitStack() as stack:
            camera = self._camera(stack)
            yield self._mounted(camera, self.camera, arm) if mount and self.camera and self.kind != "folder" else camera

    def _camera(self, stack: ExitStack) -> Camera:
        match self.kind:
            case "realsense":
                from graspd.cameras.realsense import RealSense

                return stack.enter_context(RealSense(self.name.partition(":")[2] or None))
            case "recording":
                from graspd.cameras.recording import Recording

                recording = Recording(self.name, self.depth_topic, self.world_frame, self.depth_scale, self.color_topic)
                stack.enter_context(recording)
                if self.camera and recording.unaligned:
                    raise InvalidInput(
                        "--camera: a calibration gives the colour camera's pose, but this depth cannot be aligned to "
                        f"it: {recording.unaligned}. If the pose is the depth camera's, pass --color-topic none"
                    )
                return recording
            case "folder":
                from graspd.cameras.folder import Folder

                return Folder(
                    self.name,
                    self.camera,
                    self.depth_scale,
                    self.rectified,
                    ray_depth=self.ray_depth,
                    depth_buffer=self.depth_buffer,
                    cloud_in_world=self.cloud_in_world,
                )
            case "sim":
                from graspd_sim.cell import Cell
                from graspd_sim.physics.world import World

                return Cell(stack.enter_context(World()), "packed", 5, 0).camera
        camera: Camera = make(self.name, "--source", "read", stack)
        return _RangeCamera(camera) if self.ray_depth else camera

    def _mounted(self, camera: Camera, path: Path, arm: Any) -> Camera:
        from graspd.cameras.mounts import mounted
        from graspd.files import read_calibration

        calibration = read_calibration(path)
        try:
            return mounted(camera, calibration, arm)
        except InvalidInput as error:
            raise InvalidInput(f"--{error}") from None


@dataclass(frozen=True)
class _RangeCamera:
    """A camera whose depth is along each pixel's ray."""

    camera: Camera

    def read(self) -> Frame:
        frame = self.camera.read()
        return replace(frame, depth=frame.intrinsics.depth_from_ranges(frame.depth))


_APPLIES = {
    "depth_scale": ("folder", "recording"),
    "rectified": ("folder",),
    "ray_depth": ("folder", "factory"),
    "depth_buffer": ("folder",),
    "cloud_in_world": ("folder",),
    "world_frame": ("recording",),
    "depth_topic": ("recording",),
    "color_topic": ("recording",),
}


def load(name: str, option: str) -> Any:
    """A user's own `module:factory`, found as `python -m` would find the module."""
    sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InvalidInput(f"{option}: cannot load {name} as module:factory: {error}") from None


def make(name: str, option: str, method: str, stack: ExitStack) -> Any:
    factory = load(name, option)
    made = factory() if callable(factory) else None
    made = stack.enter_context(made) if hasattr(made, "__enter__") else made  # type: ignore[arg-type]
    if not hasattr(made, method):
        raise InvalidInput(f"{option}: calling {name} must give an object with a {method} method")
    return made
