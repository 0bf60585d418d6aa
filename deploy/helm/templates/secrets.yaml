{{- /*
Each Secret is a hook that is rendered only while it does not exist. Helm does not manage what a hook made, so no
upgrade, rollback or uninstall changes it, and values that an operator has rotated stay.
*/}}
{{- $name := include "aep.name" . }}
{{- $secrets := dict }}
{{- if not .Values.existingSecret }}
  {{- $_ := set $secrets "secrets" (dict
    "ADMIN_TOKEN" (randAlphaNum 48) "DASHBOARD_TOKEN" (randAlphaNum 48)
    "METRICS_TOKEN" (randAlphaNum 48) "SECRETS_KEY" (randAlphaNum 64)) }}
{{- end }}
{{- if .Values.trial.enabled }}
  {{- $postgres := randAlphaNum 32 }}
  {{- $redis := randAlphaNum 32 }}
  {{- $_ := set $secrets "trial" (dict
    "POSTGRES_PASSWORD" $postgres "DATABASE_URL" (printf "postgres://aep:%s@%s-postgres:5432/aep?sslmode=disable" $postgres $name)
    "REDIS_PASSWORD" $redis "REDIS_URL" (printf "redis://:%s@%s-redis:6379" $redis $name)) }}
{{- end }}

{{- /* A cluster answers with a list even if it is empty, and Helm needs the right to ask anyway. */}}
{{- if and $secrets (not .Values.generateSecretsOffline) (not (lookup "v1" "Secret" .Release.Namespace "")) }}
  {{- $remedy := printf "Set existingSecret (to %s-secrets if it is installed already)" $name }}
  {{- if .Values.trial.enabled }}{{ $remedy = "Install a trial with helm install" }}{{ end }}
  {{- fail (printf "each render away from the cluster would replace the secrets. %s, or set generateSecretsOffline=true for output that is applied only once" $remedy) }}
{{- end }}

{{- range $component, $values := $secrets }}
{{- if not (lookup "v1" "Secret" $.Release.Namespace (printf "%s-%s" $name $component)) }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "aep.metadata" (list $ $component) | nindent 2 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    {{- /* The default policy would first delete a Secret of this name. */}}
    helm.sh/hook-delete-policy: hook-failed
stringData: {{- toYaml $values | nindent 2 }}
{{- end }}
{{- end }}
