groups:
  - name: graspd
    rules:
      - alert: GraspdDown
        expr: >-
          up{job="graspd"} == 0
        for: 30s
        labels: {severity: page}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: GraspdFailing
        expr: >-
          sum by (service) (rate(graspd_requests_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[2m]))
          / sum by (service) (rate(graspd_requests_total[2m])) > 0.02
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.service }} fails over 2% of its requests."}
      - alert: GraspdOverloaded
        expr: >-
          sum by (service) (rate(graspd_requests_total{code="RESOURCE_EXHAUSTED"}[2m]))
          / sum by (service) (rate(graspd_requests_total[2m])) > 0.05
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.service }} refuses over 5% of its requests. Add replicas or cores."}
      - alert: GraspdSlow
        expr: >-
          histogram_quantile(0.99, sum by (le) (rate(graspd_request_seconds_bucket{method=~"Plan|PlanStream"}[5m]))) > 0.25
        for: 5m
        labels: {severity: ticket}
        annotations: {summary: "One plan in a hundred takes over 250 ms."}
      - alert: GraspdStaleFrames
        expr: >-
          histogram_quantile(0.9, sum by (le) (rate(graspd_frame_age_seconds_bucket[2m]))) > 0.5
        for: 2m
        labels: {severity: page}
        annotations: {summary: "One plan in ten is for a frame over half a second old."}
      - alert: GraspdNoGrasps
        expr: >-
          sum(rate(graspd_empty_plans_total{reason!~"no_objects|attached"}[5m])) / sum(rate(graspd_plans_total[5m])) > 0.5
        for: 10m
        labels: {severity: ticket}
        annotations: {summary: "Most plans see objects but find no grasp."}
      - alert: GraspdGraspsMissing
        expr: >-
          sum by (gripper) (increase(graspd_attempts_total{outcome="lifted"}[30m]))
          < 0.8 * (sum by (gripper) (increase(graspd_expected_lifts_total[30m])) > 20)
        for: 1m
        labels: {severity: page}
        annotations: {summary: "{{ $labels.gripper }} lifts far less than its scores promise. Check the camera's calibration."}
      - alert: GraspdModelRefused
        expr: >-
          graspd_models_refused == 1
        for: 1m
        labels: {severity: ticket}
        annotations: {summary: "{{ $labels.instance }} refused a new model folder, and may not start with it. Its log says why."}
