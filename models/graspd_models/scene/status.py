"""What a plan says of the place as a whole, and of each container."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graspd.geometry import Array, exactly_rigid, transform
from graspd.values.containers import Container, Status
from graspd.values.kinds import Kind
from graspd.values.plan import status_for
from graspd.values.reasons import Reason
from graspd_models.scene.containers import holds
from graspd_models.scene.emptiness import bin_is_empty, table_is_empty
from graspd_models.scene.focus import workspace_corners
from graspd_models.scene.percept import Percept
from graspd_models.scene.scene import Scene

BARE_CLOUD = 0.15  # Readings that fill less of the picture than this, and show no room, are of an object cut out of it.


def has_support(percepts: Sequence[Percept]) -> bool:
    """Or anything else to tell from where the unseen one is."""
    survey = percepts[0].whole.survey
    if percepts[0].frame.world_from_camera is not None or survey.bins:
        return True
    readings = np.count_nonzero(survey.measured)
    around = np.count_nonzero((survey.measured > 0) & (survey.labels == 0))
    return not 0 < readings < BARE_CLOUD * survey.measured.size or bool(survey.supports and around > readings / 4)


def labels_in(container: Container, scene: Scene) -> list[int]:
    middles = np.reshape([cloud.mean(0, dtype=np.float64) for cloud in scene.shapes.values()], (-1, 3))
    inside = holds(container, transform(scene.result_from_table, middles))
    return [label for label, is_in in zip(scene.shapes, inside, strict=True) if is_in]


def containers_of(percept: Percept, scene: Scene, held: Sequence[int]) -> list[Container]:
    """In the frame that results are in. `held` are the labels that have a grasp."""
    containers = []
    for each, survey in percept.bins:
        box = replace(each.box, pose=exactly_rigid(percept.frame.result_from_camera) @ each.box.pose)
        status: Status
        if inside := labels_in(box, scene):
            status = "grasps" if set(inside) & set(held) else "blocked"
        else:
            status = "empty" if bin_is_empty(each, survey) else "unsure"
        containers.append(replace(box, status=status))
    return containers


def why_no_objects(percept: Percept, reason: str) -> tuple[str, Reason]:
    surveys = [look.survey for look in percept.looks]
    if any(each.has_attached or (each.scan.kinds == Kind.PERSON.value).any() for each in surveys):
        return "no loose objects were found: what is there is fixed, held or may be a person", Reason.ATTACHED
    if any(each.labels.any() and not each.graspable.labels.any() for each in surveys):
        return "what was found gives too few depth readings, as glass and black things do", Reason.NO_OBJECTS
    return reason, Reason.NO_OBJECTS


def status_of(
    has_grasps: bool,
    reason: Reason,
    containers: list[Container],
    percept: Percept,
    scene: Scene,
    workspace: Array | None,
) -> Status:
    """Of the workspace; or with none, of the containers; or with none of those, of the table."""
    if has_grasps:
        return "grasps"
    if reason == Reason.NO_TARGET:
        return "no_target"
    clouds = [transform(scene.result_from_table, cloud) for cloud in scene.shapes.values()]
    if workspace is not None:
        clouds = [cloud for cloud in clouds if ((cloud > workspace[0]) & (cloud < workspace[1])).all(1).any()]
    if workspace is None and containers:
        is_empty = all(each.status == "empty" for each in containers) and (not clouds or reason == Reason.NO_OBJECTS)
    else:
        corners = None if workspace is None else workspace_corners(workspace, percept.frame)
        is_empty = any(_is_all_of(workspace, each) for each in containers if each.status == "empty")
        # A closer look is of the workspace, or else of only a part of the table.
        looks = percept.looks[: None if workspace is None else 1]
        is_empty = not clouds and (is_empty or all(table_is_empty(look.survey, corners) for look in looks))
    return "empty" if is_empty else "unsure" if reason == Reason.ATTACHED else status_for(reason)


def _is_all_of(workspace: Array | None, container: Container) -> bool:
    """Whether a workspace is in a container or drawn closely around it."""
    if workspace is None:
        return False
    half = np.abs(container.pose[:3, :3]) @ container.size / 2
    middle = transform(container.pose, container.size * (0, 0, 0.5))
    offsets = np.abs(workspace - middle)
    return bool((offsets[:, :2] < half[:2] + 0.05).all() and offsets[0, 2] < half[2] + 0.05)
