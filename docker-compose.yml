# docker compose up, then http://127.0.0.1:3000. docs/operations.md has the rest.
name: graspd

x-contained: &contained
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  mem_limit: 1g
  pids_limit: 512
  logging: {driver: json-file, options: {max-size: 10m, max-file: "3"}}

# --insecure is safe here only because the network is compose's own, and ports are published on loopback alone.
x-model: &model
  <<: *contained
  image: graspd
  pull_policy: never
  cpus: 2
  mem_limit: 2g
  volumes:
    - type: bind
      source: ${GRASPD_MODELS:-./deploy/models}
      target: /models
      read_only: true
      bind: {create_host_path: false}  # A mistyped folder would be empty, and the shipped models served.

services:
  gateway:
    <<: *contained
    image: graspd
    pull_policy: build
    build: {context: ., dockerfile: deploy/Dockerfile}
    command: >-
      serve gateway --host 0.0.0.0 --insecure --workers 4
      --detection detection:50051 --shape shape:50051 --grasp grasp:50051
      --embedding embedding:50051 --goal goal:50051
    cpus: 2
    mem_limit: 2g
    ports: ["127.0.0.1:${GRASPD_PORT:-50051}:50051"]
    depends_on:
      detection: {condition: service_healthy}
      shape: {condition: service_healthy}
      grasp: {condition: service_healthy}
      embedding: {condition: service_healthy}
      goal: {condition: service_healthy}
  detection:
    <<: *model
    command: serve detection --host 0.0.0.0 --insecure --workers 2 --models /models
  shape:
    <<: *model
    command: serve shape --host 0.0.0.0 --insecure --workers 2 --models /models
  grasp:
    <<: *model
    command: serve grasp --host 0.0.0.0 --insecure --workers 2 --models /models
  embedding:
    <<: *model
    command: serve embedding --host 0.0.0.0 --insecure --workers 2 --models /models
  goal:
    <<: *model
    command: serve goal --host 0.0.0.0 --insecure --workers 2 --models /models

  robot:
    <<: *contained
    profiles: [robot]
    image: graspd:sim
    build: {context: ., dockerfile: deploy/Dockerfile, args: {EXTRAS: "cpu,sim"}}
    # It starts again each time that it has cleared the table.
    command: pick --source sim --server gateway:50051
    cpus: 1
    healthcheck: {disable: true}
    depends_on:
      gateway: {condition: service_healthy}

  prometheus:
    <<: *contained
    image: prom/prometheus:v3.5.0
    cpus: 1
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    healthcheck: {test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"], interval: 10s}

  grafana:
    <<: *contained
    image: grafana/grafana:12.1.0
    cpus: 1
    volumes: ["./deploy/grafana:/etc/grafana/provisioning:ro"]
    ports: ["127.0.0.1:3000:3000"]
    healthcheck: {test: [CMD, wget, -q, --spider, "http://127.0.0.1:3000/api/health"], interval: 10s}
    environment:
      # Anyone on this machine may look. There is no account, and nothing calls home.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/graspd.json

volumes:
  prometheus:
