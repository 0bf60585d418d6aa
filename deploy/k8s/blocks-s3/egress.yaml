apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: aep-blocks
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: aep-pipeline
      app.kubernetes.io/instance: aep
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [ingest-api, consumer, query-api, prune]}
  policyTypes: [Egress]
  # The port of BLOCKS_S3_ENDPOINT.
  egress:
    - ports: [{port: 443}]
