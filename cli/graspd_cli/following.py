"""Plans for each of a source's frames, for the commands that move nothing."""

import sys
from collections.abc import Generator
from dataclasses import dataclass

from graspd import Camera, Client, EndOfFrames, Frame, GraspdError, Plan
from graspd.values.options import PlanArguments
from graspd_cli.common import check_container_has_world


def follow(client: Client, camera: Camera, live: bool, options: PlanArguments) -> Generator[tuple[Frame, Plan]]:
    """A live camera's newest frames, or every saved one. `options` may be changed between plans."""
    camera = _CheckedCamera(camera, options)
    if live:
        with client.watch(camera, on_error=warn) as watch:
            watch.options = options
            for plan in watch:
                assert watch.frame
                yield watch.frame, plan
        return
    with client.stream() as stream:
        while True:
            try:
                frame = camera.read()
            except EndOfFrames:
                return
            yield frame, stream.plan(frame, **options)


@dataclass(frozen=True)
class _CheckedCamera:
    """Only its frames tell whether a source has a pose."""

    camera: Camera
    options: PlanArguments

    def read(self) -> Frame:
        frame = self.camera.read()
        check_container_has_world(frame, self.options)
        return frame


def warn(error: GraspdError) -> None:
    print(f"graspd: {error}; trying again", file=sys.stderr, flush=True)
