resources: [../service]
nameSuffix: -grasp
labels: [{pairs: {app.kubernetes.io/component: grasp}, includeSelectors: true}]
