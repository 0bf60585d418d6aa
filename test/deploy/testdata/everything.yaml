# Every switch but the trial's.
image: {repository: localhost/aep-pipeline, tag: test, pullSecrets: [registry]}
kafka:
  brokers: ["kafka-0.example.com:9096", "kafka-1.example.com:9096"]
  partitions: 6
  caSecret: {name: kafka-ca}
  clientCertSecret: {name: kafka-client}
  sasl:
    mechanism: oauthbearer
    oauth: {tokenUrl: "https://login.example.com:9443/token", scopes: [kafka, events], extensions: [logicalCluster=lkc-1, identityPoolId=pool-1]}
serviceAccountAnnotations: {eks.amazonaws.com/role-arn: "arn:aws:iam::111122223333:role/aep"}
redis: {mode: cluster, caSecret: {name: redis-ca}}
postgres: {caSecret: {name: postgres-ca}, readUrlSecret: {name: replica}}
blocksS3:
  bucket: events
  region: eu-west-1
  endpoint: "https://blocks.example.com:8333"
  afterHours: 6
  credentialsSecret: {name: bucket}
schemasConfigMap: {name: schemas}
pricesConfigMap: {name: prices}
env:
  LOG_LEVEL: warn
  POD: {valueFrom: {fieldRef: {fieldPath: metadata.name}}}
envFrom: [{configMapRef: {name: settings}}]
podAnnotations: {example.com/owner: platform}
podLabels: {team: platform}
nodeSelector: {pool: general}
tolerations: [{key: dedicated, operator: Exists}]
volumes: [{name: scratch, emptyDir: {}}]
volumeMounts: [{name: scratch, mountPath: /tmp}]
ingestApi:
  env: {MAX_INFLIGHT_BYTES: 134217728}
  autoscaling: {enabled: true}
queryApi: {autoscaling: {enabled: true}}
consumer:
  env: {LOG_LEVEL: debug}
  autoscaling: {enabled: true}
prune:
  env: {EXPORT_S3_ENDPOINT: "http://minio.example.com:9000"}
relay:
  enabled: true
  host: relay.example.com
  trustedProxies: [10.0.0.0/8]
  apiKeySecret: {name: relay}
  autoscaling: {enabled: true}
host: aep.example.com
ingress: {enabled: true, className: traefik, tlsSecretName: tls, grpc: {enabled: true}}
gateway: {enabled: true, parentRefs: [{name: public}], pathPrefix: /obs}
networkPolicy:
  clients: [{namespaceSelector: {matchLabels: {role: ingress}}}]
  scrapers: [{namespaceSelector: {matchLabels: {role: monitoring}}}]
  backends: [{ipBlock: {cidr: 10.1.0.0/16}}]
  cloudServices: [{ipBlock: {cidr: 10.2.0.0/16}}]
  extraEgress: [{ports: [{port: 8443}]}]
monitoring:
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true, labels: {release: prometheus}}
  dashboard: {enabled: true}
