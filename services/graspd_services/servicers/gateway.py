"""The gateway: whole frames in, through the pipeline."""

import time
from collections.abc import Callable

from graspd.errors import InvalidInput
from graspd.live.freshness import SAME_CLOCK
from graspd.rpc.wire import plans, values
from graspd.v1 import gateway_pb2 as pb
from graspd.values.plan import Plan
from graspd_models.pipeline import Pipeline
from graspd_services.server import metrics
from graspd_services.server.service import Context, Service
from graspd_services.servicers.trial import block_on_a_table


def service(pipeline_for: Callable[[Context], Pipeline]) -> Service:
    def plan(request: pb.PlanRequest, context: Context) -> pb.PlanResponse:
        result = pipeline_for(context).run(*plans.decode_request(request), context.deadline)
        metrics.observe_plan(result, _age(result, context))
        return plans.encode_plan(result)

    def plan_in_stream(message: pb.PlanStreamRequest, context: Context) -> pb.PlanStreamResponse:
        return pb.PlanStreamResponse(response=plan(message.request, context))

    def detect(request: pb.DetectObjectsRequest, context: Context) -> pb.DetectObjectsResponse:
        found = pipeline_for(context).detect(values.decode_only_view(request.views), names=request.names)
        return pb.DetectObjectsResponse(labels=values.encode_labels(found.labels), names=found.names)

    def complete(request: pb.CompleteObjectsRequest, context: Context) -> pb.CompleteObjectsResponse:
        frame, labels = values.decode_only_view(request.views), values.decode_labels(request.labels)
        return pb.CompleteObjectsResponse(clouds=values.encode_clouds(pipeline_for(context).complete(frame, labels)))

    return Service(
        pb.DESCRIPTOR.services_by_name["GatewayService"],
        {
            "Plan": plan,
            "PlanStream": plan_in_stream,
            "DetectObjects": detect,
            "CompleteObjects": complete,
            "ReportOutcome": _report,
        },
        block_on_a_table,
    )


def _age(plan: Plan, context: Context) -> float | None:
    """A camera's own clock means nothing here, unless the client has read it for us."""
    if context.frame_age is not None:
        return context.frame_age + context.deadline.elapsed()
    late = None if plan.timestamp is None else time.time() - plan.timestamp
    return late if late is not None and 0 <= late < SAME_CLOCK else None


def _report(request: pb.ReportOutcomeRequest, _: Context) -> pb.ReportOutcomeResponse:
    if not 0 <= request.score <= 1:
        raise InvalidInput(f"score: expected 0 to 1, got {request.score:g}")
    metrics.observe_attempt(request.gripper, request.score, request.succeeded)
    return pb.ReportOutcomeResponse()
