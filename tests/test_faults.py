"""Deadlines, cancellation, and services that freeze, die or drain."""

import json
import signal
import subprocess
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import pytest

from graspd import Client, DeadlineExceeded, Overloaded, Unavailable
from graspd.geometry import transform
from graspd.rpc.calls import grasping
from graspd.values.options import PlanOptions
from graspd_models.runtime.deadline import Deadline
from graspd_services.process import running_server
from staging import SHEET, assert_path_is_clear, eventually, metric, summary


class NearFromTheStart(Deadline):
    def is_near(self):
        self.cut_short = True
        return True


@pytest.fixture
def apart(split, frame):
    with Client(split["gateway"].address) as client:
        eventually(lambda: client.plan(frame))  # The last test may have left the gateway reconnecting to a stage.
        yield client


@contextmanager
def frozen(server):
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def test_a_search_cut_short_gives_checked_grasps_and_says_so(pipeline, frame):
    plan = pipeline.run([frame], PlanOptions(), NearFromTheStart())
    assert plan.partial
    assert not pipeline.plan(frame).partial
    points = frame.intrinsics.back_project(frame.depth)[frame.depth > 0]
    assert_path_is_clear(plan.grasps[0], transform(frame.world_from_camera, points))


def test_a_search_cut_short_of_any_grasp_is_an_error_not_an_empty_table(pipeline, frame):
    with pytest.raises(DeadlineExceeded, match="before any grasp"):
        pipeline.run([frame], PlanOptions(min_score=0.999), NearFromTheStart())


def test_at_any_deadline_an_answer_is_whole_or_marked(client, apart, frame):
    whole = summary(client.plan(frame))
    for planner in (client, apart):
        # The deadline starts too short, and then hovers about the time that this machine needs.
        timeout, counts = 0.005, Counter()
        while min(counts["whole"], counts["marked"]) < 5:
            assert counts.total() < 1000, counts
            try:
                plan = planner.plan(frame, timeout=timeout)
            except DeadlineExceeded, Overloaded:
                kind = "late"
            else:
                kind = "marked" if plan.partial else "whole"
                assert plan.grasps
                assert plan.partial or summary(plan) == whole
            counts[kind] += 1
            timeout *= 0.8 if kind == "whole" else 1.07


def test_cancelling_frees_a_gateway_that_waits_on_a_stage(split, apart, frame):
    def requests(name, **labels):
        return metric(split[name], "graspd_requests_total", **labels)

    detections, searches, cancelled = requests("detection"), requests("grasp"), requests("gateway", code="CANCELLED")
    ended = metric(split["gateway"], "graspd_compute_seconds_count")
    with frozen(split["shape"]):
        answer = apart.send(grasping.plan(apart, frame))
        eventually(lambda: requests("detection") > detections)
        assert answer.cancel()
        eventually(lambda: requests("gateway", code="CANCELLED") > cancelled)
    # With the stage running again, work that had not been cancelled would go on to the search.
    eventually(lambda: metric(split["gateway"], "graspd_compute_seconds_count") > ended)
    assert requests("grasp") == searches


def test_a_frozen_stage_is_named_and_the_others_carry_on(split, apart, frame):
    right = summary(apart.plan(frame))
    with frozen(split["grasp"]):
        for _ in range(3):  # While it is connected, while it connects again, and after that has failed.
            with pytest.raises(Unavailable, match="the grasp stage"):
                apart.plan(frame, timeout=5)
        assert apart.detect(frame).labels.any()
        assert len(apart.embed(SHEET)) == len(SHEET)
    assert summary(eventually(lambda: apart.plan(frame))) == right


def test_a_killed_stage_is_named_and_found_again(server, frame):
    with running_server("shape") as shape:
        addresses = f"--detection={server.address}", f"--shape={shape.address}", f"--grasp={server.address}"
        with running_server("gateway", *addresses) as gateway, Client(gateway.address) as client:
            right = summary(client.plan(frame))
            shape.process.kill()
            shape.process.wait()
            with pytest.raises(Unavailable, match="the shape stage") as caught:
                client.plan(frame)
            assert caught.value.retryable
            assert client.detect(frame).labels.any()
            with running_server("shape", "--port", shape.address.split(":")[1]):
                assert summary(eventually(lambda: client.plan(frame))) == right


def test_sigterm_lets_accepted_requests_finish_though_nobody_reads_the_log(server, frame):
    with running_server("--log-level=info", "--queue=8", stderr=subprocess.PIPE) as own, Client(own.address) as client:
        grasp = client.plan(frame).grasps[0]
        for _ in range(600):  # More lines than a pipe holds.
            client.report(grasp, True)
        calls = [grasping.plan(client, frame, seed=seed) for seed in range(8)]
        answers = [client.send(call) for call in calls]
        # In this order, a request that ends between the two looks is not counted twice.
        eventually(lambda: metric(own, "graspd_plans_total") + metric(own, "graspd_pending_requests") >= 9)
        own.process.terminate()
        assert all(call.decode(answer.result()).grasps for call, answer in zip(calls, answers, strict=True))
        assert own.process.wait(30) == 0


@pytest.mark.parametrize(("given", "kept"), [("cell-7:0042", True), ('x"} {"level": "error', False)])
def test_one_request_id_runs_through_every_services_log(apart, split_log, frame, given, kept):
    call = replace(grasping.plan(apart, frame), metadata=(("x-request-id", given),))
    request_id = dict(apart.send(call).trailing_metadata())["x-request-id"]
    assert (request_id == given) == kept

    def services():
        events = [json.loads(line) for line in split_log.read_text().split("\n")[:-1]]  # Whole lines only.
        return {event["service"] for event in events if event.get("request_id") == request_id}

    assert eventually(lambda: services() == {"gateway", "detection", "shape", "grasp"})
