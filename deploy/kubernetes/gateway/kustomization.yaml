resources: [../service]
nameSuffix: -gateway
labels: [{pairs: {app.kubernetes.io/component: gateway}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |-
      - op: replace
        path: /spec/template/spec/containers/0/args
        value:
          - --workers=8
          - --detection=graspd-detection:50051
          - --shape=graspd-shape:50051
          - --grasp=graspd-grasp:50051
          - --embedding=graspd-embedding:50051
          - --goal=graspd-goal:50051
