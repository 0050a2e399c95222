"""The dashboard, the alerts and the manifests, under the real tools."""

import json
import re
import shutil
import subprocess
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import kubernetes_validate
import numpy as np
import pytest
import yaml

from graspd import Client
from graspd_services.server.metrics import BUCKETS
from staging import SHEET, eventually, free_port, metric

ROOT = Path(__file__).parents[1]
DEPLOY = ROOT / "deploy"


def needs(tool):
    return pytest.mark.skipif(not shutil.which(tool), reason=f"{tool} is not installed")


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


@needs("promtool")
def test_each_alert_fires_on_its_fault_and_none_on_health():
    assert "8 rules found" in output("promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml")
    assert "SUCCESS" in output("promtool", "test", "rules", "tests/alerts.yml")


@needs("promtool")
@pytest.mark.parametrize(
    ("alert", "histogram", "limit"), [("GraspdSlow", "request", 0.25), ("GraspdStaleFrames", "frame_age", 0.5)]
)
@pytest.mark.parametrize("share", [0.95, 1.05])
def test_a_latency_alert_fires_just_over_its_limit_and_not_just_under(tmp_path, alert, histogram, limit, share):
    series = [
        {
            "series": f'graspd_{histogram}_seconds_bucket{{method="Plan", le="{edge}"}}',
            "values": f"0+{900 * (share * limit <= float(edge))}x20",
        }
        for edge in (*BUCKETS, "+Inf")
    ]
    firing = {"expr": f'count(ALERTS{{alertname="{alert}"}})', "eval_time": "15m"}
    firing["exp_samples"] = [{"labels": "{}", "value": 1}] if share > 1 else []
    rules = {"rule_files": [str(DEPLOY / "prometheus/alerts.yml")]}
    rules["tests"] = [{"interval": "1m", "input_series": series, "promql_expr_test": [firing]}]
    (tmp_path / "test.yml").write_text(yaml.safe_dump(rules))
    assert "SUCCESS" in output("promtool", "test", "rules", tmp_path / "test.yml")


def test_every_threshold_on_a_quantile_is_a_buckets_edge():
    (group,) = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
    limits = {float(rule["expr"].split()[-1]) for rule in group["rules"] if "histogram_quantile" in rule["expr"]}
    assert limits
    assert limits <= set(BUCKETS)


@needs("prometheus")
def test_every_dashboard_query_has_data_and_every_alert_reads_real_series(split, frame, tmp_path):
    config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"], config["rule_files"] = "500ms", []
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [each.metrics_url.split("/")[2] for each in split.values()]}
    ]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
    panels = json.loads((DEPLOY / "grafana/dashboards/graspd.json").read_text())["panels"]
    queries = {target["expr"].replace("$__rate_interval", "20s") for panel in panels for target in panel["targets"]}
    queries |= set(re.findall(r"graspd_\w+", (DEPLOY / "prometheus/alerts.yml").read_text()))
    address = f"127.0.0.1:{free_port()}"

    def has_data(query):
        with urlopen(f"http://{address}/api/v1/query?{urlencode({'query': query})}") as page:
            return any(np.isfinite(float(each["value"][1])) for each in json.load(page)["data"]["result"])

    def load_and_ask():
        with client.stream() as stream:
            stream.report(stream.plan(frame).grasps[0], True)
        client.embed(SHEET)
        queries.difference_update([query for query in queries if has_data(query)])
        return not queries

    command = [
        "prometheus",
        "--config.file=prometheus.yml",
        "--storage.tsdb.path=data",
        f"--web.listen-address={address}",
    ]
    with subprocess.Popen(command, cwd=tmp_path) as prometheus, Client(split["gateway"].address) as client:
        try:
            assert eventually(load_and_ask)
        finally:
            prometheus.terminate()
            print("without data:", queries)


def test_empty_plans_are_counted_by_reason(server, client, frame):
    bare = replace(frame, depth=np.full_like(frame.depth, 0.6), world_from_camera=None)
    for reason, seen, options in [
        ("no_objects", bare, {}),
        ("no_target", frame, {"target": 99}),
        ("low_score", frame, {"min_score": 0.999}),
        ("constraints", frame, {"workspace": ((1, 1, 1), (2, 2, 2))}),
    ]:
        before = metric(server, "graspd_empty_plans_total", reason=reason)
        plan = client.plan(seen, **options)
        assert metric(server, "graspd_empty_plans_total", reason=reason) == before + 1, plan.reason


def test_a_live_clients_dropped_frames_and_their_age_reach_the_server(server, client, frame):
    class Hasty:
        def read(self):
            return replace(frame, timestamp=time.time() - 0.5)

    names = "graspd_dropped_frames_total", "graspd_frame_age_seconds_sum"
    before = [metric(server, name) for name in names]
    with client.watch(Hasty(), max_age=10) as watch:
        assert next(plan for plan in watch if plan.frame_number > 30)
    dropped, age = (metric(server, name) - old for name, old in zip(names, before, strict=True))
    assert dropped > 0
    assert age >= 0.5


@needs("kubectl")
def test_the_kubernetes_manifests_are_valid_and_name_one_another():
    documents = list(yaml.safe_load_all(output("kubectl", "kustomize", DEPLOY / "kubernetes")))
    for document in documents:
        kubernetes_validate.validate(document, kubernetes_validate.latest_version(), strict=True)
    kinds = {
        kind: {each["metadata"]["name"]: each["spec"] for each in documents if each["kind"] == kind}
        for kind in ("Service", "Deployment", "HorizontalPodAutoscaler")
    }
    assert len(kinds["Deployment"]) == 6
    for name, deployment in kinds["Deployment"].items():
        assert kinds["Service"][name]["selector"] == deployment["template"]["metadata"]["labels"]
        assert kinds["HorizontalPodAutoscaler"][name]["scaleTargetRef"]["name"] == name
    arguments = kinds["Deployment"]["graspd-gateway"]["template"]["spec"]["containers"][0]["args"]
    assert set(re.findall(r"=([\w-]+):50051", " ".join(arguments))) == kinds["Service"].keys() - {"graspd-gateway"}


@needs("docker-compose")
@pytest.mark.parametrize("more", [[], ["-f", "deploy/compose.gpu.yml"]])
def test_compose_publishes_on_loopback_alone_and_limits_everything(more):
    config = output(
        "docker-compose", "-f", "docker-compose.yml", *more, "--profile", "robot", "config", "--format", "json"
    )
    services = json.loads(config)["services"].values()
    assert {port["host_ip"] for each in services for port in each.get("ports", [])} == {"127.0.0.1"}
    assert all(each["mem_limit"] and each["cpus"] for each in services)
