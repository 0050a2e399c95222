resources: [../service]
nameSuffix: -shape
labels: [{pairs: {app.kubernetes.io/component: shape}, includeSelectors: true}]
