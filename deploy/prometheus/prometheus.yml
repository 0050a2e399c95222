global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: graspd
    static_configs:
      - targets: ["gateway:9464", "detection:9464", "shape:9464", "grasp:9464", "embedding:9464", "goal:9464"]
