"""Each call's request and answer, written once for the blocking client and the asyncio one."""

import math
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar, Unpack

from google.protobuf.message import Message

from graspd.errors import InvalidInput
from graspd.frame import Frame, Frames, as_views
from graspd.geometry import Array
from graspd.plan import Detection, Grasp, Plan, PlanArguments, PlanOptions, checked_labels
from graspd.saved_calls import SavedCall
from graspd.transport import GATEWAY, open_channel, translated_errors
from graspd.v1 import gateway_pb2 as pb
from graspd.wire import plans, values

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 10.0
FAILURES_KEPT = 16
Result = TypeVar("Result")
_LAST_CALL = ContextVar[SavedCall]("graspd's last call")


@dataclass(frozen=True)
class Call(Generic[Result]):
    method: str
    request: bytes
    decode: Callable[[bytes], Result]
    seconds: float

    def answered(self, response: Callable[[], bytes], peer: str) -> Result:
        _LAST_CALL.set(SavedCall(self.method, self.request))
        with translated_errors(peer):
            data = response()
        _LAST_CALL.set(SavedCall(self.method, self.request, data))
        return self.decode(data)


class Connection:
    """Threads, or tasks, may share one. `timeout` is in seconds, for each call."""

    def __init__(self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address, self.timeout = address, checked_seconds(timeout)
        self.failures = deque[Grasp](maxlen=FAILURES_KEPT)
        """The latest reported failures, which plans avoid unless they are given an `avoid` of their own."""
        self.channel: Any = open_channel(address)

    def save_last_call(self, path: Path | str) -> None:
        """Write this thread's or task's last request, with its answer if it got one, for `graspd replay`."""
        if (call := _LAST_CALL.get(None)) is None:
            raise InvalidInput("save_last_call: this thread or task has made no call yet")
        call.write(Path(path))

    def close(self) -> None:
        self.channel.close()

    def send(self, call: Call[Any]) -> Any:
        """A gRPC future of the answer's bytes."""
        return self.channel.unary_unary(f"/{call.method}").future(call.request, call.seconds)

    def prepare_plan(
        self, frame: Frames, *, timeout: float | None = None, **options: Unpack[PlanArguments]
    ) -> Call[Plan]:
        """Ranked grasps: in the world frame where the frame has a pose, else in the camera's.

        Given several views of one scene, `target`, `labels` and object ids refer to the first.
        """
        views, request = as_views(frame), pb.PlanRequest()
        if options.get("avoid") is None:
            name = "camera" if views[0].world_from_camera is None else "world"
            options["avoid"] = [grasp for grasp in self.failures.copy() if grasp.frame == name]
        checked = PlanOptions(**options)
        plans.write_request(request, views, checked)
        return self._prepare(
            f"{GATEWAY}/Plan",
            request,
            lambda data: plans.decode_plan(pb.PlanResponse.FromString(data), checked.gripper),
            timeout,
        )

    def prepare_detect(self, frame: Frame, *, names: bool = False, timeout: float | None = None) -> Call[Detection]:
        """A label for each object."""
        request = pb.DetectObjectsRequest(names=names)
        values.write_view(request.views.add(), frame)

        def decode(data: bytes) -> Detection:
            response = pb.DetectObjectsResponse.FromString(data)
            return Detection(values.decode_labels(response.labels).copy(), dict(response.names))

        return self._prepare(f"{GATEWAY}/DetectObjects", request, decode, timeout)

    def prepare_complete(self, frame: Frame, labels: Array, *, timeout: float | None = None) -> Call[dict[int, Array]]:
        """Each labelled object's whole surface as K×3 points, in the same frame as grasps."""
        request = pb.CompleteObjectsRequest(labels=values.encode_labels(checked_labels(labels, frame.depth.shape)))
        values.write_view(request.views.add(), frame)
        return self._prepare(
            f"{GATEWAY}/CompleteObjects",
            request,
            lambda data: values.decode_clouds(pb.CompleteObjectsResponse.FromString(data).clouds),
            timeout,
        )

    def prepare_report(self, grasp: Grasp, succeeded: bool, *, timeout: float | None = None) -> Call[None]:
        """Say what came of executing a grasp. Later plans avoid a failure even if this call cannot be delivered."""
        if not isinstance(grasp, Grasp):
            raise InvalidInput(f"grasp: expected one of a plan's grasps, got {type(grasp).__name__}")
        if not succeeded:
            self.failures.append(grasp)
        request = pb.ReportOutcomeRequest(succeeded=bool(succeeded), score=grasp.score, gripper=grasp.gripper.name)
        return self._prepare(f"{GATEWAY}/ReportOutcome", request, lambda _: None, timeout)

    def _prepare(
        self, method: str, request: Message, decode: Callable[[bytes], Result], timeout: float | None
    ) -> Call[Result]:
        seconds = self.timeout if timeout is None else checked_seconds(timeout)
        return Call(method, request.SerializeToString(), decode, seconds)


def checked_seconds(seconds: float, field: str = "timeout") -> float:
    if not isinstance(seconds, int | float) or not (math.isfinite(seconds) and 0 < seconds <= 86_400):
        raise InvalidInput(f"{field}: expected a positive number of seconds, up to a day, got {seconds!r}")
    return seconds
