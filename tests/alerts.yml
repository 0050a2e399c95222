# For promtool test rules.
rule_files: [../deploy/prometheus/alerts.yml]
evaluation_interval: 30s
tests:
  - name: A healthy cell over an empty table raises nothing
    interval: 30s
    input_series:
      - {series: 'up{job="graspd", instance="grasp:9464"}', values: 1x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="OK"}', values: 0+900x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="UNAVAILABLE"}', values: 0+5x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="RESOURCE_EXHAUSTED"}', values: 0+9x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="0.1"}', values: 0+900x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="1.0"}', values: 0+900x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="+Inf"}', values: 0+900x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="0.1"}', values: 0+900x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="1.0"}', values: 0+900x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="+Inf"}', values: 0+900x40}
      - {series: 'graspd_plans_total{outcome="empty"}', values: 0+900x40}
      - {series: 'graspd_empty_plans_total{reason="no_objects"}', values: 0+300x40}
      - {series: 'graspd_empty_plans_total{reason="attached"}', values: 0+600x40}
      - {series: 'graspd_empty_plans_total{reason="no_room"}', values: 0x40}
      - {series: 'graspd_attempts_total{gripper="wsg50", outcome="lifted"}', values: 0+4x40}
      - {series: 'graspd_expected_lifts_total{gripper="wsg50"}', values: 0+4.2x40}
      - {series: 'graspd_models_refused{instance="grasp:9464"}', values: 0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 20m, exp_samples: []}
  - name: Each fault raises its alert
    interval: 30s
    input_series:
      - {series: 'up{job="graspd", instance="grasp:9464"}', values: 0x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="OK"}', values: 0+600x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="UNAVAILABLE"}', values: 0+100x40}
      - {series: 'graspd_requests_total{service="GatewayService", code="RESOURCE_EXHAUSTED"}', values: 0+200x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="0.1"}', values: 0+500x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="1.0"}', values: 0+600x40}
      - {series: 'graspd_request_seconds_bucket{method="Plan", le="+Inf"}', values: 0+600x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="0.1"}', values: 0+100x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="1.0"}', values: 0+600x40}
      - {series: 'graspd_frame_age_seconds_bucket{le="+Inf"}', values: 0+600x40}
      - {series: 'graspd_plans_total{outcome="empty"}', values: 0+600x40}
      - {series: 'graspd_empty_plans_total{reason="no_objects"}', values: 0x40}
      - {series: 'graspd_empty_plans_total{reason="no_room"}', values: 0+600x40}
      - {series: 'graspd_attempts_total{gripper="wsg50", outcome="lifted"}', values: 0+2x40}
      - {series: 'graspd_expected_lifts_total{gripper="wsg50"}', values: 0+4.2x40}
      - {series: 'graspd_models_refused{instance="grasp:9464"}', values: 1x40}
    alert_rule_test:
      - alertname: GraspdDown
        eval_time: 20m
        exp_alerts:
          - exp_labels: {job: "graspd", instance: "grasp:9464", severity: "page"}
            exp_annotations: {summary: "grasp:9464 does not answer."}
      - alertname: GraspdFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {service: "GatewayService", severity: "page"}
            exp_annotations: {summary: "GatewayService fails over 2% of its requests."}
      - alertname: GraspdOverloaded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {service: "GatewayService", severity: "ticket"}
            exp_annotations: {summary: "GatewayService refuses over 5% of its requests. Add replicas or cores."}
      - alertname: GraspdSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: "ticket"}
            exp_annotations: {summary: "One plan in a hundred takes over 250 ms."}
      - alertname: GraspdStaleFrames
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: "page"}
            exp_annotations: {summary: "One plan in ten is for a frame over half a second old."}
      - alertname: GraspdNoGrasps
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: "ticket"}
            exp_annotations: {summary: "Most plans see objects but find no grasp."}
      - alertname: GraspdGraspsMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {gripper: "wsg50", severity: "page"}
            exp_annotations: {summary: "wsg50 lifts far less than its scores promise. Check the camera's calibration."}
      - alertname: GraspdModelRefused
        eval_time: 20m
        exp_alerts:
          - exp_labels: {instance: "grasp:9464", severity: "ticket"}
            exp_annotations: {summary: "grasp:9464 refused a new model folder, and may not start with it. Its log says why."}
