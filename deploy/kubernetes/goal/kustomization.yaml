resources: [../service]
nameSuffix: -goal
labels: [{pairs: {app.kubernetes.io/component: goal}, includeSelectors: true}]
