"""Prometheus metrics. No label takes a caller's text."""

from prometheus_client import Counter, Histogram

from graspd.grippers import GRIPPERS

# The library's own buckets are too coarse where a plan's latency lies.
BUCKETS = [ms / 1000 for ms in (0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 200, 500, 1000, 5000)]
_CALL = ["service", "method"]

REQUESTS = Counter("graspd_requests", "Requests by gRPC status; each frame of a stream is one.", [*_CALL, "code"])
REQUEST_SECONDS = Histogram("graspd_request_seconds", "From a request's arrival to its answer.", _CALL, buckets=BUCKETS)
QUEUE_SECONDS = Histogram("graspd_queue_seconds", "Time spent waiting for a worker.", _CALL, buckets=BUCKETS)
STAGE_SECONDS = Histogram("graspd_stage_seconds", "Time in each stage of a plan.", ["stage"], buckets=BUCKETS)

OTHER_GRIPPER = "other"
ATTEMPTS = Counter("graspd_attempts", "Executed grasps, as controllers report them.", ["gripper", "outcome"])
EXPECTED_LIFTS = Counter("graspd_expected_lifts", "The sum of those grasps' scores.", ["gripper"])
for _gripper in (*GRIPPERS, OTHER_GRIPPER):  # A rate cannot see the first count of a series that starts at one.
    EXPECTED_LIFTS.labels(_gripper)
    for _outcome in ("lifted", "failed"):
        ATTEMPTS.labels(_gripper, _outcome)
