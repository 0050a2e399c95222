apiVersion: apps/v1
kind: Deployment
metadata: {name: graspd}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: graspd}}
  strategy: {rollingUpdate: {maxUnavailable: 0}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: graspd}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      volumes: [{name: tls, secret: {secretName: graspd-tls, defaultMode: 288}}]
      containers:
        - name: graspd
          image: graspd
          command:
            - graspd
            - serve
            - $(SERVICE)
            - --host=0.0.0.0
            - --metrics-host=0.0.0.0
            - --tls-cert=$(GRASPD_TLS_CERT)
            - --tls-key=$(GRASPD_TLS_KEY)
            - --client-ca=$(GRASPD_TLS_CA)
            - --reconnect-after=30
          args: [--workers=2]
          env:
            - {name: SERVICE, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}}}
            - {name: GRASPD_TLS_CERT, value: /tls/tls.crt}
            - {name: GRASPD_TLS_KEY, value: /tls/tls.key}
            - {name: GRASPD_TLS_CA, value: /tls/ca.crt}
          ports: [{name: grpc, containerPort: 50051}, {name: metrics, containerPort: 9464}]
          volumeMounts: [{name: tls, mountPath: /tls, readOnly: true}]
          resources: {requests: {cpu: "1", memory: 512Mi}, limits: {cpu: "2", memory: 2Gi}}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          # Kubernetes's gRPC probe cannot use TLS. The metrics port opens once the models are loaded.
          startupProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 2, failureThreshold: 150}
          readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 2, failureThreshold: 2}
          livenessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 5, timeoutSeconds: 3}
          # Time to leave DNS before draining.
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
---
# Headless, so that a gRPC client sees each replica and takes them in turn.
apiVersion: v1
kind: Service
metadata: {name: graspd}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: graspd}
  ports: [{name: grpc, port: 50051}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: graspd}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: graspd}
  minReplicas: 2
  maxReplicas: 8
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}]
