"""Plans in a browser. This module needs the `view` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import viser
import websockets.asyncio.server
from scipy.spatial import ConvexHull

from graspd.errors import GraspdError
from graspd.geometry import Array, transform
from graspd.values.containers import describe
from graspd.values.frame import Frame
from graspd.values.plan import Grasp, Plan
from graspd_models.scene.reduction import reduce_frame, stride_for
from graspd_models.scene.scan import MAX_RANGE
from graspd_tools.pictures import BEST, OTHER, SHOWN_GRASPS, colors_of, draw_masks

CLICK_REACH = 0.012  # Radians about a click's ray.
HOST = "127.0.0.1"


class Viewer:
    """`target` is the id of the object last clicked; None after a click on anything else."""

    def __init__(self, server: viser.ViserServer) -> None:
        self.target: int | None = None
        self._server, self._points, self._labels = server, np.zeros((0, 3)), np.zeros(0, int)
        self._status: Any = server.gui.add_text("Plan", "waiting for a frame", multiline=True, disabled=True)
        self._shown = {name: server.gui.add_checkbox(name, True) for name in ("Masks", "Shapes", "Grippers")}
        self._drawn: list[Any] = []
        server.gui.add_markdown("Click an object to target it, or anything else to target none.")
        server.gui.configure_theme(show_share_button=False, show_logo=False)
        server.scene.on_click()(self._clicked)

    def show(self, frame: Frame, plan: Plan) -> None:
        """Of a plan with `details`."""
        assert plan.labels is not None
        stride = stride_for(frame.depth.shape)
        grid, scene = np.s_[::stride, ::stride], self._server.scene
        read = (frame.depth[grid] > 0) & (frame.depth[grid] < MAX_RANGE)
        points = frame.intrinsics.back_project(frame.depth * plan.depth_scale)[grid][read]
        first, points = not len(self._points), transform(frame.result_from_camera, points)
        self._points, self._labels = points, plan.labels[grid][read]
        colors = draw_masks(frame, plan.labels * self._shown["Masks"].value)[grid][read]
        if first and len(points):
            self._aim(frame, points[self._labels > 0] if self._labels.any() else points)
        shapes = plan.shapes if self._shown["Shapes"].value else {}
        inks = np.repeat(colors_of(np.array(list(shapes), int)), [len(cloud) for cloud in shapes.values()], 0)
        surfaces = np.concatenate([np.zeros((0, 3)), *shapes.values()])
        with self._server.atomic():
            scene.add_point_cloud("/measured", points, colors, point_size=0.003, precision="float32")
            scene.add_point_cloud("/shapes", surfaces, inks.astype(np.uint8), point_size=0.003, precision="float32")
            self._draw_grippers(plan.grasps[: SHOWN_GRASPS * self._shown["Grippers"].value])
        best = plan.grasps[0] if plan.grasps else None
        why_not = f"no grasp: {plan.reason} ({describe(plan.status)})"
        found = f"best grasp: object {best.object_id}, score {best.score:.2f}" if best else why_not
        self._status.value = f"target: {self.target or 'any'}\n{found}\nframe {plan.frame_number}"

    def _aim(self, frame: Frame, subject: Array) -> None:
        pose, centre = frame.result_from_camera, np.median(subject, axis=0)
        up = (pose @ reduce_frame(frame).camera_from_table)[:3, 2]
        self._server.scene.set_up_direction(tuple(up))
        camera = self._server.initial_camera
        # From one side: most grasps come from the camera's direction, and the palm would hide the object.
        camera.position, camera.look_at = centre + 0.5 * (pose[:3, 3] - centre) + 0.3 * pose[:3, 0], centre
        camera.up = up

    def _draw_grippers(self, grasps: list[Grasp]) -> None:
        drawn = []
        for rank, grasp in enumerate(grasps):
            corners, faces = _mesh_of(grasp, whole=rank == 0)
            mesh = self._server.scene.add_mesh_simple(
                f"/gripper{rank}",
                transform(grasp.pose, corners),
                faces,
                color=OTHER if rank else BEST,
                opacity=0.5,
                flat_shading=True,
                side="double",
            )
            drawn.append(mesh)
        for mesh in self._drawn[len(drawn) :]:
            mesh.remove()
        self._drawn = drawn

    def _clicked(self, event: Any) -> None:
        points, labels = self._points - event.ray_origin, self._labels
        along = points @ event.ray_direction
        hit = np.flatnonzero(np.linalg.norm(np.cross(points, event.ray_direction), axis=1) < CLICK_REACH * along)
        self.target = (
            (int(labels[hit[along[hit].argmin()]]) or None) if len(hit) and len(labels) == len(points) else None
        )


@contextmanager
def open_viewer(port: int) -> Iterator[tuple[Viewer, str]]:
    """On loopback, at the first free port from `port` on; and its address."""
    server = _own_page_only(port)
    try:
        yield Viewer(server), f"http://{HOST}:{server.get_port()}"
    finally:
        server.stop()


def _own_page_only(port: int) -> viser.ViserServer:
    """Any web page may open a websocket to loopback, and viser lets it in. Only this page may see the camera.

    viser takes no list of origins, so the call that it listens with is wrapped while it starts.
    """
    library: Any = websockets.asyncio.server
    serve, guarded_ports = library.serve, []

    def guarded(handler: Any, host: str, port: int, **options: Any) -> Any:
        guarded_ports.append(port)
        return serve(handler, host, port, origins=[f"http://{name}:{port}" for name in (HOST, "localhost")], **options)

    library.serve = guarded
    try:
        server = viser.ViserServer(HOST, port, label="graspd", verbose=False)
    finally:
        library.serve = serve
    if not guarded_ports:
        server.stop()
        raise GraspdError(f"viser {viser.__version__} cannot be kept from other web pages; install viser 1.1")
    return server


def _mesh_of(grasp: Grasp, whole: bool) -> tuple[Array, Array]:
    """The fingers and, if `whole`, the palm and any other boxes, in the grasp frame."""
    corners, faces = np.zeros((0, 3)), []
    for part in grasp.gripper.solid.parts(grasp.opening)[: None if whole else 2]:
        faces.append(ConvexHull(part).simplices + len(corners))
        corners = np.vstack([corners, part])
    return corners, np.vstack(faces)
