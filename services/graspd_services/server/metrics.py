"""Prometheus metrics. No label takes a caller's text."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from graspd.rpc.transport import STATUS_OF
from graspd.values.containers import STATUS_WORDS
from graspd.values.effectors import SHIPPED
from graspd.values.plan import Plan
from graspd.values.reasons import Reason

disable_created_metrics()  # type: ignore[no-untyped-call]
# The library's own buckets are too coarse where a plan's latency lies. An alert's threshold must be one of the edges:
# between two, a quantile is a guess. No quantile is shown above the last, which is a client's usual timeout.
_EDGES_MS = (0.5, 1, 2, 3, 5, 7.5, 10, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 250, 500, 1000, 2000, 5000, 10_000)
BUCKETS = [ms / 1000 for ms in _EDGES_MS]
_CALL = ["service", "method"]

REQUESTS = Counter("graspd_requests", "Requests by gRPC status; each frame of a stream is one.", [*_CALL, "code"])
REQUEST_SECONDS = Histogram("graspd_request_seconds", "From arrival to a successful answer.", _CALL, buckets=BUCKETS)
QUEUE_SECONDS = Histogram("graspd_queue_seconds", "Time spent waiting for a worker.", _CALL, buckets=BUCKETS)
COMPUTE_SECONDS = Histogram("graspd_compute_seconds", "Time spent with a worker.", _CALL, buckets=BUCKETS)
PENDING = Gauge("graspd_pending_requests", "Requests that are waiting or running.", _CALL)
STAGE_SECONDS = Histogram("graspd_stage_seconds", "Time in each stage of a plan.", ["stage"], buckets=BUCKETS)
FRAME_AGE = Histogram("graspd_frame_age_seconds", "From a frame's capture to its plan.", buckets=BUCKETS)
DROPPED_FRAMES = Counter("graspd_dropped_frames", "Frames that live clients skipped for newer ones.")
PLANS = Counter("graspd_plans", "Plans by outcome: grasps, partial or empty.", ["outcome"])
EMPTY_PLANS = Counter("graspd_empty_plans", "Plans with no grasp, by their main reason.", ["reason"])
STATUSES = Counter("graspd_plan_statuses", "Plans by their status.", ["status"])
MODELS = Gauge("graspd_model_info", "1 for each model being served.", ["model", "version"])
SWAPS = Counter("graspd_model_swaps", "Changes to the models folder: swapped or refused.", ["outcome"])
STALE = Gauge("graspd_models_refused", "1 while the models folder holds a change that was refused.")

_CONSTRAINTS = (Reason.OUTSIDE_CONE, Reason.OUTSIDE_WORKSPACE, Reason.OUT_OF_REACH, Reason.HITS_BOX)
EMPTY_LABELS = {
    **dict.fromkeys(Reason, "no_room"),
    **dict.fromkeys(_CONSTRAINTS, "constraints"),
    Reason.NO_OBJECTS: "no_objects",
    Reason.NO_TARGET: "no_target",
    Reason.LOW_SCORE: "low_score",
    Reason.NEAR_PERSON: "near_person",
    Reason.NO_SUPPORT: "no_support",
    Reason.ATTACHED: "attached",
}
OTHER_GRIPPER = "other"
ATTEMPTS = Counter("graspd_attempts", "Executed grasps, as controllers report them.", ["gripper", "outcome"])
EXPECTED_LIFTS = Counter("graspd_expected_lifts", "The sum of those grasps' scores.", ["gripper"])
for _gripper in (*SHIPPED, OTHER_GRIPPER):  # A rate cannot see the first count of a series that starts at one.
    EXPECTED_LIFTS.labels(_gripper)
    for _outcome in ("lifted", "failed"):
        ATTEMPTS.labels(_gripper, _outcome)
for _counter, _labels in (
    (PLANS, ("grasps", "partial", "empty")),
    (EMPTY_PLANS, EMPTY_LABELS.values()),
    (STATUSES, STATUS_WORDS),
    (SWAPS, ("swapped", "refused")),
):
    for _label in _labels:
        _counter.labels(_label)


class OfMethod:
    def __init__(self, *labels: str) -> None:
        self.name, self.pending = "/".join(labels), PENDING.labels(*labels)
        self.queue_seconds, self.compute_seconds = QUEUE_SECONDS.labels(*labels), COMPUTE_SECONDS.labels(*labels)
        self._seconds, codes = (
            REQUEST_SECONDS.labels(*labels),
            ["OK", "CANCELLED", *(each.name for each in STATUS_OF.values())],
        )
        self._requests = {code: REQUESTS.labels(*labels, code) for code in codes}

    def ended(self, code: str, seconds: float) -> None:
        self._requests[code].inc()
        if code == "OK":  # Refusals are quick, and would hide an overloaded server's latency.
            self._seconds.observe(seconds)


def observe_plan(plan: Plan, age: float | None) -> None:
    for stage, seconds in plan.timings.items():
        STAGE_SECONDS.labels(stage).observe(seconds)
    if age is not None:
        FRAME_AGE.observe(age)
    PLANS.labels("partial" if plan.partial else "grasps" if plan.grasps else "empty").inc()
    STATUSES.labels(plan.status).inc()
    if not plan.grasps:
        EMPTY_PLANS.labels(EMPTY_LABELS[plan.reason_code]).inc()


def observe_attempt(gripper: str, score: float, succeeded: bool) -> None:
    label = gripper if gripper in SHIPPED else OTHER_GRIPPER
    ATTEMPTS.labels(label, "lifted" if succeeded else "failed").inc()
    EXPECTED_LIFTS.labels(label).inc(score)
