resources: [../service]
nameSuffix: -detection
labels: [{pairs: {app.kubernetes.io/component: detection}, includeSelectors: true}]
