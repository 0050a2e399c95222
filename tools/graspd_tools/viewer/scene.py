"""The page's three-dimensional part."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import viser
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist
from trimesh.creation import icosphere

from graspd.geometry import Array, invert, quat_xyzw_of, transform
from graspd.values.frame import Frame
from graspd.values.options import PlanOptions
from graspd.values.plan import Grasp, Plan
from graspd_tools.outlines import box_edges, container_edges
from graspd_tools.pictures import SHOWN_GRASPS
from graspd_tools.tool_drawing import drawing_of
from graspd_tools.viewer import colors
from graspd_tools.viewer.clouds import NO_POINTS, Cloud, measured, predicted, spacing_of
from graspd_tools.viewer.state import State
from graspd_tools.viewer.viewpoint import FIELD_OF_VIEW, Viewpoint, best_viewpoint, is_same_scene

STAGE = "/stage"
WORLD_AXES, CAMERA_AXES = 0.25, 0.1  # Metres. The world's must reach out of an arm's base.
ABOVE_POINTS = 0.004  # Metres. A line that lies in a surface is hidden by its points.
GLASS = 0.12  # Opacity.
POINT_OVERLAP = 1.5  # So that a surface looks closed from the side too.
TARGET_MARGIN = 0.004
_BALL = np.array(icosphere(2).vertices)

Node = viser.SceneNodeHandle


class Layers(NamedTuple):
    """What the user may hide."""

    masks: bool = True
    shapes: bool = True
    grippers: bool = True
    labels: bool = True


class Scene:
    """One thread draws it. Others may call `object_along`."""

    def __init__(self, server: viser.ViserServer, options: PlanOptions) -> None:
        self._server, self._api, self._options = server, server.scene, options
        self._stage = self._api.add_frame(STAGE, show_axes=False)
        self._nodes: list[Node] = []
        self._drawn: object = None
        self._cloud = NO_POINTS
        """All the points that are drawn."""
        self._surface = NO_POINTS
        """The measured ones, of the last frame that could be read."""
        self._frame: Frame | None = None
        self._view: Viewpoint | None = None
        self._has_framed_a_grasp = False
        server.initial_camera.fov = FIELD_OF_VIEW
        server.on_client_connect(self._turn)  # A page that is still loading is not yet among the clients.

    def draw(self, state: State, layers: Layers) -> None:
        frame, is_old = state.still.frame, state.still.is_old
        wanted = (state.still, state.seen, state.answered, state.target, state.chosen, is_old, layers)
        if wanted == self._drawn:
            return
        self._drawn, earlier = wanted, self._surface
        nodes: list[Node] = []
        if frame is None:
            self._cloud = NO_POINTS
        else:
            nodes += self._clouds(frame, state.seen, layers)
            nodes += self._bounds(frame, state.seen)
            nodes += self._marks(state, layers)
            nodes += self._tools(state, is_old) if layers.grippers else ()
            nodes += self._arm(state.grasp) if layers.grippers else ()
        names = {node.name for node in nodes}
        for node in self._nodes:
            if node.name not in names:  # The others have been replaced.
                node.remove()
        self._nodes = nodes
        if frame is not None and self._needs_framing(state, earlier):
            self.turn_to_grasp(state)
        self._frame = frame

    def turn_to_grasp(self, state: State) -> None:
        """Turn every open page, and any that opens later, to the best view of what was last drawn."""
        if state.still.frame is None or not len(self._cloud.points):
            return
        totes = [container_edges(each).reshape(-1, 3) for each in state.seen.containers] if state.seen else []
        context = np.concatenate([np.zeros((0, 3)), *totes])
        tool = drawing_of(state.grasp) if state.grasp else None
        self._look_from(best_viewpoint(state.still.frame, self._cloud, tool, context))
        self._has_framed_a_grasp = tool is not None

    def object_along(self, origin: Array, direction: Array) -> int | None:
        pose = invert(self._view.stage_from_result) if self._view else np.eye(4)
        return self._cloud.object_along(transform(pose, origin), pose[:3, :3] @ direction)

    def _needs_framing(self, state: State, earlier: Cloud) -> bool:
        """The view is the user's, but for a new scene and that scene's first grasp. A live camera has one scene."""
        if self._view is None or (state.grasp is not None and not self._has_framed_a_grasp):
            return True
        has_moved_on = state.count is not None and state.still.frame is not self._frame
        return has_moved_on and not is_same_scene(earlier, self._surface)

    def _look_from(self, view: Viewpoint) -> None:
        self._view = view
        self._stage.wxyz = np.roll(quat_xyzw_of(view.stage_from_result), 1)
        self._stage.position = view.stage_from_result[:3, 3]
        first = self._server.initial_camera
        first.position, first.look_at = view.eye, view.centre
        for client in self._server.get_clients().values():
            self._turn(client)

    def _turn(self, client: viser.ClientHandle) -> None:
        if view := self._view:
            with client.atomic():
                client.camera.position, client.camera.look_at = view.eye, view.centre

    def _clouds(self, frame: Frame, seen: Plan | None, layers: Layers) -> Iterator[Node]:
        self._surface, shapes = measured(frame, seen, layers.masks), predicted(seen if layers.shapes else None)
        self._cloud = self._surface + shapes
        spacing = spacing_of(frame)
        yield self._points("measured", self._surface, POINT_OVERLAP * spacing)
        yield self._points("predicted", shapes, spacing)

    def _bounds(self, frame: Frame, seen: Plan | None) -> Iterator[Node]:
        options = self._options
        for number, container in enumerate(seen.containers if seen else ()):
            edges = container_edges(container) + ABOVE_POINTS * container.pose[:3, 2]
            yield self._lines(f"container_{number}", edges, colors.CONTAINER, pixels=3)
        if options.workspace is not None:
            low, high = options.workspace
            off_the_table = low + np.array([0, 0, ABOVE_POINTS])
            yield self._lines("workspace", box_edges((off_the_table, high)), colors.WORKSPACE)
        if len(options.obstacles):
            yield self._lines("obstacles", np.concatenate(list(map(box_edges, options.obstacles))), colors.OBSTACLE)
        length = CAMERA_AXES if frame.world_from_camera is None else WORLD_AXES
        yield self._api.add_frame(f"{STAGE}/axes", axes_length=length, axes_radius=ABOVE_POINTS)

    def _marks(self, state: State, layers: Layers) -> Iterator[Node]:
        """Each object's id, and a box around the target. A name stands for the objects that it got grasps on."""
        targets = {state.target}
        if isinstance(state.target, str) and state.plan:
            targets = {grasp.object_id for grasp in state.plan.grasps}
        for identity, points in self._cloud.objects.items():
            if identity in targets:
                low, high = np.percentile(points, (0.5, 99.5), axis=0)
                box = box_edges((low - TARGET_MARGIN, high + TARGET_MARGIN))
                yield self._lines(f"target_{identity}", box, colors.TARGET)
                yield self._label(f"target_{identity}_label", "target", high + TARGET_MARGIN)
            if layers.labels:
                yield self._label(f"id_{identity}", str(identity), np.median(points, axis=0))

    def _tools(self, state: State, is_old: bool) -> Iterator[Node]:
        if state.plan is None or state.grasp is None:
            return
        color, rival_color = (colors.OLD_PLAN, colors.OLD_PLAN) if is_old else (colors.GRASP, colors.OTHER)
        tool = drawing_of(state.grasp)
        for number, corners in enumerate(tool.tips):
            yield self._solid(f"tip_{number}", corners, color)
        for number, corners in enumerate(tool.body):
            yield self._solid(f"body_{number}", corners, color, GLASS)
        yield self._lines("edges", tool.edges, color)
        if load := state.grasp.load:
            edges = box_edges((-load.size / 2, load.size / 2))
            yield self._lines("load", transform(state.grasp.pose @ load.pose, edges), color, pixels=1)
        if state.chosen is None and (rivals := state.plan.grasps[1:SHOWN_GRASPS]):
            sketches = np.concatenate([drawing_of(each).sketch for each in rivals])
            yield self._lines("rivals", sketches, rival_color, pixels=3)

    def _arm(self, grasp: Grasp | None) -> Iterator[Node]:
        """Its spheres at the grasp, and the TCP's way in and out. With no grasp, where it stands."""
        arm, joints = self._options.arm, self._options.joints
        if arm and grasp and grasp.joints is not None:
            joints, flange_from_tcp = grasp.joints[grasp.closes_at], grasp.gripper.flange_from_tcp()
            way = np.array([(arm.world_from_flange(row) @ flange_from_tcp)[:3, 3] for row in grasp.joints])
            yield self._lines("way", np.stack([way[:-1], way[1:]], axis=1), colors.ARM, pixels=3)
        if arm and joints is not None:
            yield self._api.add_mesh_simple(
                f"{STAGE}/arm", *_skin(arm.spheres_at(joints)), color=colors.ARM, opacity=0.3, cast_shadow=False
            )

    def _points(self, name: str, cloud: Cloud, size: float) -> Node:
        return self._api.add_point_cloud(
            f"{STAGE}/{name}", cloud.points, cloud.colors, point_size=size, precision="float32", point_shading="flat"
        )

    def _lines(self, name: str, segments: Array, color: colors.Color, pixels: float = 2) -> Node:
        return self._api.add_line_segments(
            f"{STAGE}/{name}", segments, color, thickness=pixels, thickness_units="screen"
        )

    def _label(self, name: str, text: str, place: Array) -> Node:
        return self._api.add_label(f"{STAGE}/{name}", text, position=place, anchor="center-center")

    def _solid(self, name: str, corners: Array, color: colors.Color, opacity: float | None = None) -> Node:
        faces = _outward_faces(corners)
        return self._api.add_mesh_simple(
            f"{STAGE}/{name}", corners, faces, color=color, opacity=opacity, flat_shading=True, cast_shadow=False
        )


def _skin(spheres: Array) -> tuple[Array, Array]:
    """Corners and faces, less those deep inside other spheres: so many layers would hide the scene behind the arm."""
    corners = (spheres[:, None, :3] + spheres[:, None, 3:] * _BALL).reshape(-1, 3)
    faces = (_outward_faces(_BALL) + len(_BALL) * np.arange(len(spheres))[:, None, None]).reshape(-1, 3)
    is_buried = (cdist(corners, spheres[:, :3]) < 0.98 * spheres[:, 3]).any(1)
    return corners, faces[~is_buried[faces].all(1)]


def _outward_faces(corners: Array) -> Array:
    """The triangles of a convex part. Qhull winds them either way, which would make glass patchy."""
    hull = ConvexHull(corners)
    first, second, third = corners[hull.simplices.T]
    is_outward = (np.cross(second - first, third - first) * hull.equations[:, :3]).sum(1) > 0
    faces: Array = np.where(is_outward[:, None], hull.simplices, hull.simplices[:, ::-1])
    return faces
