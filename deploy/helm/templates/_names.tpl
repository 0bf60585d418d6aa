{{/* A CronJob's name may have 52 characters, and "-prune" takes 6. */}}
{{- define "aep.name" -}}
{{- ternary .Release.Name (printf "%s-aep" .Release.Name) (contains "aep" .Release.Name) | trunc 46 | trimSuffix "-" -}}
{{- end }}

{{- define "aep.secretName" -}}
{{- .Values.existingSecret | default (printf "%s-secrets" (include "aep.name" .)) -}}
{{- end }}

{{/* The templates below take (list $ COMPONENT). */}}

{{- define "aep.selector" -}}
app.kubernetes.io/name: aep-pipeline
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ index . 1 }}
{{- end }}

{{- define "aep.metadata" -}}
name: {{ include "aep.name" (first .) }}-{{ index . 1 }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "aep.selector" . | nindent 2 }}
{{- end }}

{{/* A selector for several components. Takes (list $ COMPONENT...). */}}
{{- define "aep.selectorOf" -}}
matchLabels:
  app.kubernetes.io/name: aep-pipeline
  app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
matchExpressions:
  - {key: app.kubernetes.io/component, operator: In, values: [{{ join ", " (rest .) }}]}
{{- end }}

{{/* The annotations of the migration, and with a lower weight of what it needs. Takes (list $ WEIGHT). */}}
{{- define "aep.migrationHook" -}}
{{- /* A trial's Kafka and Postgres come with the release itself. */ -}}
helm.sh/hook: {{ ternary "post-install,post-upgrade" "pre-install,pre-upgrade" (first .).Values.trial.enabled }}
helm.sh/hook-weight: {{ last . | quote }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}

{{/* The long-running roles that are on, each with its key in the values and its port. */}}
{{- define "aep.roles" -}}
ingest-api: {values: ingestApi, port: 8787}
consumer: {values: consumer, port: 8787}
query-api: {values: queryApi, port: 8787}
{{- if .Values.relay.enabled }}
relay: {values: relay, port: 3001}
{{- end }}
{{- end }}

{{/* POST /v1/metrics shares its path with a query. Few balancers route by method, so query-api answers it too. */}}
{{- define "aep.writePaths" -}}
[/events, /v1/events, /v1/traces, /v1/logs, /api/v1/auth/validate, /api/public]
{{- end }}

{{- define "aep.grpcPaths" -}}
- /opentelemetry.proto.collector.trace.v1.TraceService
- /opentelemetry.proto.collector.logs.v1.LogsService
- /opentelemetry.proto.collector.metrics.v1.MetricsService
{{- end }}

{{/* With the namespace, because KEDA connects from its own. */}}
{{- define "aep.brokers" -}}
{{- if .Values.trial.enabled -}}
{{ include "aep.name" . }}-kafka.{{ .Release.Namespace }}.svc:9092
{{- else -}}
{{ join "," .Values.kafka.brokers | required "set kafka.brokers, or trial.enabled=true for a Kafka, Redis and Postgres in the release" }}
{{- end }}
{{- end }}
