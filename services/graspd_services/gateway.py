"""The gateway: whole frames in, through the pipeline."""

from collections.abc import Callable

from graspd.errors import InvalidInput
from graspd.grippers import GRIPPERS
from graspd.v1 import gateway_pb2 as pb
from graspd.wire import plans, values
from graspd_models.pipeline import Pipeline
from graspd_services import metrics
from graspd_services.service import Deadline, Service


def gateway_service(pipeline_for: Callable[[Deadline], Pipeline]) -> Service:
    def plan(request: pb.PlanRequest, deadline: Deadline) -> pb.PlanResponse:
        result = pipeline_for(deadline).run(*plans.decode_request(request))
        for stage, seconds in result.timings.items():
            metrics.STAGE_SECONDS.labels(stage).observe(seconds)
        return plans.encode_plan(result)

    def plan_in_stream(message: pb.PlanStreamRequest, deadline: Deadline) -> pb.PlanStreamResponse:
        return pb.PlanStreamResponse(response=plan(message.request, deadline))

    def detect(request: pb.DetectObjectsRequest, deadline: Deadline) -> pb.DetectObjectsResponse:
        found = pipeline_for(deadline).detect(values.decode_only_view(request.views), names=request.names)
        return pb.DetectObjectsResponse(labels=values.encode_labels(found.labels), names=found.names)

    def complete(request: pb.CompleteObjectsRequest, deadline: Deadline) -> pb.CompleteObjectsResponse:
        frame, labels = values.decode_only_view(request.views), values.decode_labels(request.labels)
        return pb.CompleteObjectsResponse(clouds=values.encode_clouds(pipeline_for(deadline).complete(frame, labels)))

    return Service(
        pb.DESCRIPTOR.services_by_name["GatewayService"],
        {
            "Plan": plan,
            "PlanStream": plan_in_stream,
            "DetectObjects": detect,
            "CompleteObjects": complete,
            "ReportOutcome": _report,
        },
    )


def _report(request: pb.ReportOutcomeRequest, _: Deadline) -> pb.ReportOutcomeResponse:
    if not 0 <= request.score <= 1:
        raise InvalidInput(f"score: expected 0 to 1, got {request.score:g}")
    gripper = request.gripper if request.gripper in GRIPPERS else metrics.OTHER_GRIPPER
    metrics.ATTEMPTS.labels(gripper, "lifted" if request.succeeded else "failed").inc()
    metrics.EXPECTED_LIFTS.labels(gripper).inc(request.score)
    return pb.ReportOutcomeResponse()
