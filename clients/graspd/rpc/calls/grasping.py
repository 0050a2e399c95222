"""The gateway's own calls."""

from typing import Unpack

from graspd.errors import InvalidInput
from graspd.geometry import Array
from graspd.rpc.connection import Call, Connection
from graspd.rpc.transport import GATEWAY
from graspd.rpc.wire import plans, values
from graspd.v1 import gateway_pb2 as pb
from graspd.values.effectors import names_of
from graspd.values.frame import Frame, Frames, as_views
from graspd.values.labels import checked_labels
from graspd.values.options import PlanArguments, PlanOptions
from graspd.values.plan import Detection, Grasp, Plan


def plan(
    connection: Connection, frame: Frames, *, timeout: float | None = None, **options: Unpack[PlanArguments]
) -> Call[Plan]:
    """Ranked grasps: in the world frame where the frame has a pose, else in the camera's.

    Given several views of one scene, `target`, `labels` and object ids refer to the first.
    """
    views, request = as_views(frame), pb.PlanRequest()
    if options.get("avoid") is None:
        options["avoid"] = connection.reported.to_avoid(views[0])
    checked = PlanOptions.of(options)
    plans.write_request(request, views, checked)

    def decode(data: bytes) -> Plan:
        response = pb.PlanResponse.FromString(data)
        if checked.container and not response.status:  # It skipped the field, so its grasps may go through the walls.
            raise InvalidInput(f"container: the server at {connection.address} is too old to take one; upgrade it")
        if checked.arm and not all(grasp.HasField("joints") for grasp in response.grasps):
            raise InvalidInput(f"arm: the server at {connection.address} is too old to take one; upgrade it")
        if request.tools and response.gripper != names_of(checked.gripper):  # It planned for its default fingers.
            raise InvalidInput(f"gripper: the server at {connection.address} is too old for cups or lists; upgrade it")
        answer = plans.decode_plan(response, checked.gripper)
        connection.reported.note_plan(views[0], answer)
        return answer

    return connection.prepare(f"{GATEWAY}/Plan", request, decode, timeout)


def detect(
    connection: Connection, frame: Frame, *, names: bool = False, timeout: float | None = None
) -> Call[Detection]:
    """A label for each object."""
    request = pb.DetectObjectsRequest(names=names)
    values.write_view(request.views.add(), frame)

    def decode(data: bytes) -> Detection:
        response = pb.DetectObjectsResponse.FromString(data)
        return Detection(values.decode_labels(response.labels).copy(), dict(response.names))

    return connection.prepare(f"{GATEWAY}/DetectObjects", request, decode, timeout)


def complete(
    connection: Connection, frame: Frame, labels: Array, *, timeout: float | None = None
) -> Call[dict[int, Array]]:
    """Each labelled object's whole surface as K×3 points, in the same frame as grasps."""
    request = pb.CompleteObjectsRequest(labels=values.encode_labels(checked_labels(labels, frame.depth.shape)))
    values.write_view(request.views.add(), frame)
    return connection.prepare(
        f"{GATEWAY}/CompleteObjects",
        request,
        lambda data: values.decode_clouds(pb.CompleteObjectsResponse.FromString(data).clouds),
        timeout,
    )


def report(connection: Connection, grasp: Grasp, succeeded: bool, *, timeout: float | None = None) -> Call[None]:
    """Say what came of executing a grasp. Later plans avoid a failure even if this call cannot be delivered."""
    if not isinstance(grasp, Grasp):
        raise InvalidInput(f"grasp: expected one of a plan's grasps, got {type(grasp).__name__}")
    if not succeeded:
        connection.reported.add(grasp)
    request = pb.ReportOutcomeRequest(succeeded=bool(succeeded), score=grasp.score, gripper=grasp.gripper.name)
    return connection.prepare(f"{GATEWAY}/ReportOutcome", request, lambda _: None, timeout)
