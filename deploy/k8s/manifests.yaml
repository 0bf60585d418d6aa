# Generated from deploy/helm by `make manifests`. Make your changes in kustomization.yaml.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-pods
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: pods
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [ingest-api, consumer, query-api, relay, migrate, prune]}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: http}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
    - ports:
        - port: 5432
        - port: 6379
        - port: 6380
        - port: 6432
        - port: 9092
        - port: 9093
        - port: 26379
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-clients
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: clients
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [ingest-api, query-api, relay]}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}, {port: otlp-grpc}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-webhooks
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: webhooks
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [consumer]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 80}, {port: 443}]
      to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-archives
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: archives
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [prune]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 443}]
    - ports: [{port: 80}]
      to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-test
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: test
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [test]}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
    - ports: [{port: 8787}]
      to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [ingest-api, query-api]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aep-consumer
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: consumer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: consumer
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aep-ingest-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: ingest-api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: ingest-api
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: aep-query-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: query-api
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: query-api
---
apiVersion: v1
kind: Service
metadata:
  name: aep-consumer
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: consumer
spec:
  selector:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: consumer
  ports:
    - {name: http, port: 8787, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: aep-ingest-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: ingest-api
spec:
  selector:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: ingest-api
  ports:
    - {name: http, port: 8787, targetPort: http}
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: v1
kind: Service
metadata:
  name: aep-query-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: query-api
spec:
  selector:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: query-api
  ports:
    - {name: http, port: 8787, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aep-consumer
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: consumer
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: consumer
  template:
    metadata:
      labels:
        app.kubernetes.io/component: consumer
        app.kubernetes.io/instance: aep
        app.kubernetes.io/name: aep-pipeline
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 50
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: consumer
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: consumer
      containers:
        - name: consumer
          image: localhost/aep-pipeline:0.1.0
          imagePullPolicy: IfNotPresent
          args: [consumer]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  key: DATABASE_URL
                  name: aep-connections
            - name: KAFKA_BROKERS
              valueFrom:
                secretKeyRef:
                  key: KAFKA_BROKERS
                  name: aep-connections
            - name: KAFKA_GROUP
              value: "aep-consumer"
            - name: KAFKA_PARTITIONS
              value: "12"
            - name: KAFKA_REPLICAS
              value: "3"
            - name: KAFKA_RETENTION
              value: "168h"
            - name: KAFKA_SINGLE_NODE
              value: "false"
            - name: KAFKA_TOPIC
              value: "aep.events"
            - name: METRICS_TOKEN
              valueFrom:
                secretKeyRef:
                  key: METRICS_TOKEN
                  name: aep-secrets
            - name: PORT
              value: "8787"
            - name: REDIS_MODE
              value: "standalone"
            - name: REDIS_URL
              valueFrom:
                secretKeyRef:
                  key: REDIS_URL
                  name: aep-connections
            - name: SECRETS_KEY
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY
                  name: aep-secrets
            - name: SECRETS_KEY_PREVIOUS
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY_PREVIOUS
                  name: aep-secrets
                  optional: true
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 256Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          ports:
            - {name: http, containerPort: 8787}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aep-ingest-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: ingest-api
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: ingest-api
  template:
    metadata:
      labels:
        app.kubernetes.io/component: ingest-api
        app.kubernetes.io/instance: aep
        app.kubernetes.io/name: aep-pipeline
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 50
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: ingest-api
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: ingest-api
      volumes:
        - emptyDir:
            sizeLimit: 3Gi
          name: bodies
      containers:
        - name: ingest-api
          image: localhost/aep-pipeline:0.1.0
          imagePullPolicy: IfNotPresent
          args: [ingest-api]
          env:
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  key: DATABASE_URL
                  name: aep-connections
            - name: DRAIN_DELAY
              value: "10s"
            - name: KAFKA_BROKERS
              valueFrom:
                secretKeyRef:
                  key: KAFKA_BROKERS
                  name: aep-connections
            - name: KAFKA_GROUP
              value: "aep-consumer"
            - name: KAFKA_PARTITIONS
              value: "12"
            - name: KAFKA_REPLICAS
              value: "3"
            - name: KAFKA_RETENTION
              value: "168h"
            - name: KAFKA_SINGLE_NODE
              value: "false"
            - name: KAFKA_TOPIC
              value: "aep.events"
            - name: METRICS_TOKEN
              valueFrom:
                secretKeyRef:
                  key: METRICS_TOKEN
                  name: aep-secrets
            - name: OTLP_GRPC_PORT
              value: "4317"
            - name: PORT
              value: "8787"
            - name: REDIS_MODE
              value: "standalone"
            - name: REDIS_URL
              valueFrom:
                secretKeyRef:
                  key: REDIS_URL
                  name: aep-connections
            - name: SECRETS_KEY
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY
                  name: aep-secrets
            - name: SECRETS_KEY_PREVIOUS
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY_PREVIOUS
                  name: aep-secrets
                  optional: true
            - name: TMPDIR
              value: /bodies
          volumeMounts:
            - mountPath: /bodies
              name: bodies
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 500m
              memory: 256Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          ports:
            - {name: http, containerPort: 8787}
            - {name: otlp-grpc, containerPort: 4317}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: aep-query-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: query-api
spec:
  replicas: 2
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  selector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: "aep"
      app.kubernetes.io/component: query-api
  template:
    metadata:
      labels:
        app.kubernetes.io/component: query-api
        app.kubernetes.io/instance: aep
        app.kubernetes.io/name: aep-pipeline
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 50
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: query-api
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: aep-pipeline
              app.kubernetes.io/instance: "aep"
              app.kubernetes.io/component: query-api
      containers:
        - name: query-api
          image: localhost/aep-pipeline:0.1.0
          imagePullPolicy: IfNotPresent
          args: [query-api]
          env:
            - name: ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  key: ADMIN_TOKEN
                  name: aep-secrets
            - name: DASHBOARD_TOKEN
              valueFrom:
                secretKeyRef:
                  key: DASHBOARD_TOKEN
                  name: aep-secrets
            - name: DATABASE_READ_URL
              valueFrom:
                secretKeyRef:
                  key: DATABASE_READ_URL
                  name: aep-connections
                  optional: true
            - name: DATABASE_URL
              valueFrom:
                secretKeyRef:
                  key: DATABASE_URL
                  name: aep-connections
            - name: DRAIN_DELAY
              value: "10s"
            - name: KAFKA_BROKERS
              valueFrom:
                secretKeyRef:
                  key: KAFKA_BROKERS
                  name: aep-connections
            - name: KAFKA_GROUP
              value: "aep-consumer"
            - name: KAFKA_PARTITIONS
              value: "12"
            - name: KAFKA_REPLICAS
              value: "3"
            - name: KAFKA_RETENTION
              value: "168h"
            - name: KAFKA_SINGLE_NODE
              value: "false"
            - name: KAFKA_TOPIC
              value: "aep.events"
            - name: METRICS_TOKEN
              valueFrom:
                secretKeyRef:
                  key: METRICS_TOKEN
                  name: aep-secrets
            - name: PORT
              value: "8787"
            - name: REDIS_MODE
              value: "standalone"
            - name: REDIS_URL
              valueFrom:
                secretKeyRef:
                  key: REDIS_URL
                  name: aep-connections
            - name: SECRETS_KEY
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY
                  name: aep-secrets
            - name: SECRETS_KEY_PREVIOUS
              valueFrom:
                secretKeyRef:
                  key: SECRETS_KEY_PREVIOUS
                  name: aep-secrets
                  optional: true
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 250m
              memory: 256Mi
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          ports:
            - {name: http, containerPort: 8787}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: aep-prune
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: prune
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        metadata:
          labels:
            app.kubernetes.io/component: prune
            app.kubernetes.io/instance: aep
            app.kubernetes.io/name: aep-pipeline
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            fsGroup: 65532
            runAsGroup: 65532
            runAsNonRoot: true
            runAsUser: 65532
            seccompProfile:
              type: RuntimeDefault
          restartPolicy: Never
          containers:
            - name: prune
              image: localhost/aep-pipeline:0.1.0
              imagePullPolicy: IfNotPresent
              args: [prune]
              env:
                - name: DATABASE_URL
                  valueFrom:
                    secretKeyRef:
                      key: DATABASE_URL
                      name: aep-connections
                - name: KAFKA_BROKERS
                  valueFrom:
                    secretKeyRef:
                      key: KAFKA_BROKERS
                      name: aep-connections
                - name: REDIS_MODE
                  value: "standalone"
                - name: REDIS_URL
                  valueFrom:
                    secretKeyRef:
                      key: REDIS_URL
                      name: aep-connections
              resources:
                limits:
                  memory: 512Mi
                requests:
                  cpu: 100m
                  memory: 64Mi
              terminationMessagePolicy: FallbackToLogsOnError
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                readOnlyRootFilesystem: true
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: aep-api
  namespace: "aep"
  labels:
    app.kubernetes.io/name: aep-pipeline
    app.kubernetes.io/instance: "aep"
    app.kubernetes.io/component: api
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 257m
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.org/client-max-body-size: 257m
    nginx.org/proxy-buffering: "false"
    projectcontour.io/response-timeout: infinity
spec:
  rules:
    - host: "aep.example.com"
      http:
        paths:
          - path: /events
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /v1/events
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /v1/traces
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /v1/logs
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /api/v1/auth/validate
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /api/public
            pathType: Prefix
            backend:
              service: {name: aep-ingest-api, port: {name: http}}
          - path: /
            pathType: Prefix
            backend:
              service: {name: aep-query-api, port: {name: http}}
