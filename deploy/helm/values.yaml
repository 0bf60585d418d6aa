# See docs/deployment.md. No credential is ever a value: each comes from a Secret.

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # Defaults to the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Runs one Kafka, Redis and Postgres in the release, in place of the connections below. Nothing is replicated.
trial:
  enabled: false
  storageClass: ""
  storageSize: 10Gi
  images:
    kafka: apache/kafka:4.4.0
    redis: redis:8.2.2
    postgres: postgres:18.1

# Every setting that ends in Secret or ConfigMap names an object in the release's namespace, and is unused while its name is empty.
kafka:
  # Required, as host:port.
  brokers: []
  topic: aep.events
  group: aep-consumer
  # For a new topic. Also the most consumers that the chart will run.
  partitions: 12
  replicas: 3
  retentionHours: 168
  singleNode: false
  tls: false
  # Turns TLS on.
  caSecret: {name: "", key: ca.crt}
  # A client certificate, and which of the Secret's keys hold its two parts. Turns TLS on.
  clientCertSecret: {name: "", certificate: tls.crt, privateKey: tls.key}
  sasl:
    # plain, scram-sha-256, scram-sha-512, oauthbearer or aws-msk-iam. The last two turn TLS on.
    mechanism: ""
    # For oauthbearer, the client's id and secret. aws-msk-iam uses neither: see serviceAccountAnnotations.
    usernameSecret: {name: aep-connections, key: KAFKA_SASL_USERNAME}
    passwordSecret: {name: aep-connections, key: KAFKA_SASL_PASSWORD}
    oauth:
      tokenUrl: ""
      scopes: []
      # Each as name=value.
      extensions: []

redis:
  urlSecret: {name: aep-connections, key: REDIS_URL}
  # standalone, sentinel or cluster
  mode: standalone
  caSecret: {name: "", key: ca.crt}

postgres:
  urlSecret: {name: aep-connections, key: DATABASE_URL}
  # A replica, for query-api to read from.
  readUrlSecret: {name: "", key: DATABASE_READ_URL}
  caSecret: {name: "", key: ca.crt}

# With a bucket, older blocks of events move there from Postgres. Once some have, it must stay set.
blocksS3:
  bucket: ""
  region: ""
  # For a store other than AWS's, such as https://s3.example.com.
  endpoint: ""
  prefix: blocks
  # How long a block stays in Postgres after its last event arrived.
  afterHours: 24
  # A Secret, and which of its keys hold the two parts. Without one, pods need a role: see serviceAccountAnnotations.
  # Pods then use these for all of AWS: for archives and MSK too.
  credentialsSecret: {name: "", accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY}

# A Secret of yours with ADMIN_TOKEN, DASHBOARD_TOKEN, METRICS_TOKEN and SECRETS_KEY. Without one, the first install
# generates it. Argo CD and `helm template` cannot see whether that has happened, and so require one.
existingSecret: ""
# Lets them generate the secrets all the same. Each render then has new ones, so apply its output only once.
generateSecretsOffline: false

# Where people reach the server, with any path prefix, such as https://aep.example.com.
publicUrl: ""

# With an issuer, people sign in through that OpenID Connect provider. Give it <publicUrl>/auth/callback as the redirect URI.
oidc:
  issuer: ""
  clientId: ""
  # Without a name, the client is a public one.
  clientSecret: {name: "", key: OIDC_CLIENT_SECRET}
  # For a provider whose certificate a private authority has signed. query-api then trusts that for all its connections.
  caSecret: {name: "", key: ca.crt}
  scopes: [openid, email]
  groupsClaim: groups
  # Such as {group: support, tenant: acme, role: viewer} and {group: platform, allTenants: true, role: admin}.
  groupRoles: []
  # Takes an e-mail address of which the provider does not say whether it is verified.
  trustEmail: false
  sessionHours: 12

# JSON Schemas for payloads, one a key.
schemasConfigMap: {name: ""}
# Prices of models, which add to the built-in ones or outrank them.
pricesConfigMap: {name: "", key: prices.yaml}

# How long a stopping pod goes on serving, while load balancers learn that it is leaving.
drainSeconds: 10

# For every pod that runs aep. A role below may set env, envFrom, podAnnotations, podLabels, nodeSelector, tolerations
# and affinity for itself. env maps a name to a value or to {valueFrom: ...}, and wins over what the chart sets.
env: {}
envFrom: []
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
volumes: []
volumeMounts: []
priorityClassName: ""
# An account of yours. No pod calls the Kubernetes API, and none gets a token for it.
serviceAccountName: ""
# Or have the chart make accounts with these, such as eks.amazonaws.com/role-arn for MSK or S3.
serviceAccountAnnotations: {}
# On OpenShift, set the three numbers to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

ingestApi:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    limits: {memory: 1Gi}
  # On CPU, as a share of the request. `replicas` is then the least.
  autoscaling: {enabled: false, maxReplicas: 10, cpuPercent: 70}

queryApi:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, maxReplicas: 6, cpuPercent: 70}

consumer:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  # On Kafka lag; needs KEDA. `replicas` is then the least, and kafka.partitions caps the most. Offsets are committed
  # every 5 s, so keep lagEvents above what one consumer stores in that time.
  autoscaling: {enabled: false, maxReplicas: 12, lagEvents: 200000}

# The AgentPair relay.
relay:
  enabled: false
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}
  autoscaling: {enabled: false, maxReplicas: 6, cpuPercent: 70}
  # A host name of its own, on the Ingress or Gateway below.
  host: ""
  # CIDRs of the proxies whose X-Forwarded-For is believed. Without them, all clients share the proxy's rate limit.
  trustedProxies: []
  # An API key with the write scope turns on reporting to this release.
  apiKeySecret: {name: "", key: AEP_API_KEY}

# A Job that runs `aep migrate` on install and upgrade. If it fails, an upgrade stops before any pod is replaced.
# It has no deadline, but Helm waits only for its --timeout, and the next upgrade would start it again from nothing.
migrate:
  enabled: true
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}

# A CronJob that runs `aep prune`, which deletes only where a project has a retention.
prune:
  enabled: true
  schedule: "17 * * * *"
  resources:
    requests: {cpu: 100m, memory: 64Mi}
    limits: {memory: 512Mi}

# The host name of the API, for either kind of route.
host: ""

ingress:
  enabled: false
  className: ""
  # A Secret with a certificate for `host`, and for relay.host if that is set.
  tlsSecretName: ""
  # These lift the limits of the controllers that would refuse a 256 MiB request or cut a stream: Contour, F5's NGINX and
  # ingress-nginx. Each reads only its own, and Traefik and HAProxy need none. Set one to null to drop it.
  annotations:
    projectcontour.io/response-timeout: infinity
    nginx.org/client-max-body-size: 257m
    nginx.org/proxy-buffering: "false"
    nginx.ingress.kubernetes.io/proxy-body-size: 257m
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
  # Controllers choose the protocol for a whole Ingress or Service, so OTLP over gRPC gets one of each. It needs TLS.
  grpc:
    enabled: false
    annotations:
      haproxy.org/server-proto: h2
      nginx.ingress.kubernetes.io/backend-protocol: GRPC
    serviceAnnotations:
      traefik.ingress.kubernetes.io/service.serversscheme: h2c
      projectcontour.io/upstream-protocol.h2c: otlp-grpc

# An HTTPRoute of the Gateway API.
gateway:
  enabled: false
  parentRefs: []
  # Serves the HTTP API under a path, such as /obs.
  pathPrefix: ""

networkPolicy:
  enabled: true
  # Peers, as in a NetworkPolicy. An empty list means anywhere.
  clients: []
  scrapers: []
  backends: []
  # The object store, the OAuth token endpoint, the sign-in provider and AWS's STS.
  cloudServices: []
  # The ports of Kafka, Redis and Postgres. Those in kafka.brokers are added.
  backendPorts: [5432, 6379, 6380, 6432, 9092, 9093, 26379]
  # Lets consumers reach public addresses on ports 80 and 443.
  webhooks: true
  # Lets the prune Job reach an object store: on port 443, and on that of an EXPORT_S3_ENDPOINT in env or prune.env.
  archives: true
  # More egress rules, such as for a webhook receiver inside your network.
  extraEgress: []

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  alerts: {enabled: false, lagSeconds: 60, labels: {}}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}

# `helm test` needs a shell, curl and sed.
test:
  image: curlimages/curl:8.16.0
