"""The blocking client."""

import math
from contextlib import AbstractContextManager
from queue import SimpleQueue
from threading import Timer
from typing import Any, Self, Unpack

from graspd.errors import DeadlineExceeded, GraspdError, InvalidInput
from graspd.frame import Frame, Frames, as_views
from graspd.geometry import Array
from graspd.plan import Detection, Plan, PlanArguments, PlanOptions, checked_labels
from graspd.transport import open_channel, translated_errors
from graspd.v1 import gateway_pb2 as pb
from graspd.v1.gateway_pb2_grpc import GatewayServiceStub
from graspd.wire import plans, values

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 10.0


class Client(AbstractContextManager["Client"]):
    """A connection to a gateway. Threads may share it. `timeout` is in seconds, for each call."""

    def __init__(self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address, self.timeout = address, _checked_timeout(timeout)
        self._channel = open_channel(address)
        self._stub: Any = GatewayServiceStub(self._channel)  # type: ignore[no-untyped-call]

    def plan(self, frame: Frames, *, timeout: float | None = None, **options: Unpack[PlanArguments]) -> Plan:
        """Ranked grasps: in the world frame where the frame has a pose, else in the camera's.

        Given several views of one scene, `target`, `labels` and object ids refer to the first.
        """
        request = pb.PlanRequest()
        plans.write_request(request, as_views(frame), PlanOptions(**options))
        return plans.decode_plan(self._call(self._stub.Plan, request, timeout))

    def stream(self) -> "PlanStream":
        return PlanStream(self)

    def detect(self, frame: Frame, *, names: bool = False, timeout: float | None = None) -> Detection:
        request = pb.DetectObjectsRequest(names=names)
        values.write_view(request.views.add(), frame)
        response = self._call(self._stub.DetectObjects, request, timeout)
        return Detection(values.decode_labels(response.labels).copy(), dict(response.names))

    def complete(self, frame: Frame, labels: Array, *, timeout: float | None = None) -> dict[int, Array]:
        """Each labelled object's whole surface as K×3 points, in the same frame as grasps."""
        request = pb.CompleteObjectsRequest(labels=values.encode_labels(checked_labels(labels, frame.depth.shape)))
        values.write_view(request.views.add(), frame)
        return values.decode_clouds(self._call(self._stub.CompleteObjects, request, timeout).clouds)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _seconds(self, timeout: float | None) -> float:
        return self.timeout if timeout is None else _checked_timeout(timeout)

    def _call(self, method: Any, request: object, timeout: float | None) -> Any:
        with translated_errors(self.address):
            return method(request, timeout=self._seconds(timeout))


class PlanStream(AbstractContextManager["PlanStream"]):
    """Plans over one open stream, for one thread. One frame is in flight at a time, so none waits and goes stale.

    After an error the next frame opens a new stream.
    """

    def __init__(self, client: Client) -> None:
        self._client = client
        self._requests = SimpleQueue[pb.PlanStreamRequest | None]()
        self._responses: Any = None

    def plan(self, frame: Frames, *, timeout: float | None = None, **options: Unpack[PlanArguments]) -> Plan:
        seconds, message = self._client._seconds(timeout), pb.PlanStreamRequest()
        plans.write_request(message.request, as_views(frame), PlanOptions(**options))
        if self._responses is None or self._responses.done():
            self.close()
            self._responses = self._client._stub.PlanStream(iter(self._requests.get, None))
        responses = self._responses
        # A gRPC deadline would cover the whole stream, not one frame.
        timer = Timer(seconds, responses.cancel)
        timer.start()
        try:
            self._requests.put(message)
            with translated_errors(self._client.address):
                return plans.decode_plan(next(responses).response)
        except BaseException as error:
            timed_out = responses.cancelled()
            self.close()  # Even after an interrupt: a late answer must never be taken for the next frame's.
            if timed_out and isinstance(error, GraspdError):
                raise DeadlineExceeded(f"{self._client.address}: no plan within {seconds:g} s") from None
            raise
        finally:
            timer.cancel()

    def close(self) -> None:
        if self._responses is not None:
            self._requests.put(None)
            self._responses.cancel()
            self._requests, self._responses = SimpleQueue(), None

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked_timeout(seconds: float) -> float:
    if not isinstance(seconds, int | float) or not (math.isfinite(seconds) and 0 < seconds <= 86_400):
        raise InvalidInput(f"timeout: expected a positive number of seconds, up to a day, got {seconds!r}")
    return seconds
