# Moves older blocks of events to an S3-compatible store. Needs the Secret aep-blocks, with BLOCKS_S3_BUCKET,
# AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any other BLOCKS_S3_ settings.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - egress.yaml

patches:
  - target: {kind: Deployment, name: aep-(ingest-api|consumer|query-api)}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/envFrom, value: [{secretRef: {name: aep-blocks}}]}
  - target: {kind: CronJob, name: aep-prune}
    patch: |
      - {op: add, path: /spec/jobTemplate/spec/template/spec/containers/0/envFrom, value: [{secretRef: {name: aep-blocks}}]}
