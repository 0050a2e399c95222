"""What a plan says of the place as a whole, and of each container."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graspd.geometry import Array, exactly_rigid, invert, transform
from graspd.values.containers import MAX_CONTAINERS, Container, Status
from graspd.values.kinds import Kind
from graspd.values.options import PlanOptions
from graspd.values.plan import status_for
from graspd.values.reasons import Reason
from graspd_models.scene.containers import holds, overlap
from graspd_models.scene.emptiness import bin_is_empty, is_clear_around, table_is_empty, workspace_is_empty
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


def containers_of(percepts: Sequence[Percept], scene: Scene, held: Sequence[int]) -> list[Container]:
    """Of every view, in the frame that results are in. `held` are the labels that have a grasp."""
    containers: list[Container] = []
    for percept in percepts:
        for each, survey in percept.bins:
            box = replace(each.box, pose=exactly_rigid(percept.frame.result_from_camera) @ each.box.pose)
            status: Status
            if inside := labels_in(box, scene):
                status = "grasps" if set(inside) & set(held) else "blocked"
            else:
                status = "empty" if bin_is_empty(each, survey) else "unsure"
            same = [index for index, other in enumerate(containers) if overlap(box, other)]
            if not same:
                containers.append(replace(box, status=status))
            elif status == "empty" and containers[same[0]].status == "unsure":  # This view saw all of its floor.
                containers[same[0]] = replace(box, status=status)
    return containers[:MAX_CONTAINERS]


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
    percepts: Sequence[Percept],
    scene: Scene,
    options: PlanOptions,
) -> Status:
    """Of the workspace; or with none, of the containers; or with none of those, of the table."""
    if has_grasps:
        return "grasps"
    if reason == Reason.NO_TARGET:
        return "no_target"
    clouds = [transform(scene.result_from_table, cloud) for cloud in scene.shapes.values()]
    all_empty = all(each.status == "empty" for each in containers)
    if (workspace := options.workspace) is not None:
        has_objects = any(((cloud > workspace[0]) & (cloud < workspace[1])).all(1).any() for cloud in clouds)
        # A caller who states a container will send all of it away.
        is_empty = not has_objects and (all_empty or not options.container)
        is_empty = is_empty and _workspace_is_empty(workspace, containers, percepts[0])
    elif containers:
        is_empty = all_empty and (not clouds or reason == Reason.NO_OBJECTS)
    else:
        is_empty = not clouds and all(table_is_empty(look.survey) for each in percepts for look in each.looks)
    return "empty" if is_empty else "unsure" if reason == Reason.ATTACHED else status_for(reason)


def _workspace_is_empty(workspace: Array, containers: list[Container], percept: Percept) -> bool:
    corners, survey = workspace_corners(workspace, percept.frame), percept.looks[0].survey
    camera_from_result = invert(exactly_rigid(percept.frame.result_from_camera))
    for each in containers:
        if each.status == "empty" and _is_all_of(workspace, each):
            return is_clear_around(replace(each, pose=camera_from_result @ each.pose), corners, survey)
    return workspace_is_empty(corners, survey)


def _is_all_of(workspace: Array, container: Container) -> bool:
    """Whether a workspace is in a container or drawn closely around it."""
    half = np.abs(container.pose[:3, :3]) @ container.size / 2
    middle = transform(container.pose, container.size * (0, 0, 0.5))
    offsets = np.abs(workspace - middle)
    return bool((offsets[:, :2] < half[:2] + 0.05).all() and offsets[0, 2] < half[2] + 0.05)
