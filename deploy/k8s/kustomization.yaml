# Needs the Secrets aep-connections and aep-secrets. See docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: aep
resources:
  - manifests.yaml

# To move older blocks of events to an object store:
# components: [blocks-s3]

images:
  - name: localhost/aep-pipeline
    newName: registry.example.com/aep-pipeline

patches:
  - target: {kind: Ingress}
    patch: |
      - {op: replace, path: /spec/rules/0/host, value: aep.example.com}
