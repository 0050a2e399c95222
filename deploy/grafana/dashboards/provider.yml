apiVersion: 1
providers:
  - {name: graspd, type: file, options: {path: /etc/grafana/provisioning/dashboards}}
