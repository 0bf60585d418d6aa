{{- /* Takes (list $ NAME RULES COMPONENT...). With no rules there is no policy. */}}
{{- define "aep.egressPolicy" -}}
{{- $ := first . }}
{{- if index . 2 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "aep.metadata" (list $ (index . 1)) | nindent 2 }}
  {{- if eq (index . 1) "migrate" }}
  annotations: {{- include "aep.migrationHook" (list $ -1) | nindent 4 }}
  {{- end }}
spec:
  podSelector: {{- include "aep.selectorOf" (prepend (slice . 3) $) | nindent 4 }}
  policyTypes: [Egress]
  egress: {{- index . 2 | nindent 4 }}
{{- end }}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $own := list $ "ingest-api" "consumer" "query-api" "relay" "migrate" "prune" }}
{{- $trial := list $ "kafka" "redis" "postgres" }}
{{- $backends := include "aep.egress.backends" $ }}
{{- $kafkaToken := include "aep.egress.kafkaToken" $ }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "aep.metadata" (list $ "pods") | nindent 2 }}
spec:
  podSelector: {{- include "aep.selectorOf" $own | nindent 4 }}
  policyTypes: [Ingress, Egress]
  {{- /* Metrics share the API's port, so "any scraper" must not be a way round a list of clients. */}}
  {{- if or .scrapers (not .clients) }}
  ingress:
    - ports: [{port: http}]
      {{- with .scrapers }}
      from: {{- toYaml . | nindent 8 }}
      {{- end }}
  {{- else if $.Values.monitoring.serviceMonitor.enabled }}
  {{- fail "networkPolicy.clients shuts Prometheus out: name it in networkPolicy.scrapers" }}
  {{- end }}
  egress: {{- $backends | nindent 4 }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "aep.metadata" (list $ "clients") | nindent 2 }}
spec:
  podSelector: {{- include "aep.selectorOf" (list $ "ingest-api" "query-api" "relay") | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: http}, {port: otlp-grpc}]
      {{- with .clients }}
      from:
        {{- toYaml . | nindent 8 }}
        - podSelector: {{- include "aep.selectorOf" (list $ "relay" "test") | nindent 12 }}
      {{- end }}

{{- include "aep.egressPolicy" (list $ "kafka-token" $kafkaToken "ingest-api" "consumer" "query-api") }}
{{- include "aep.egressPolicy" (list $ "blocks" (include "aep.egress.blocks" $) "ingest-api" "consumer" "query-api" "prune") }}
{{- include "aep.egressPolicy" (list $ "sign-in" (include "aep.egress.signIn" $) "query-api") }}
{{- if .webhooks }}
{{- include "aep.egressPolicy" (list $ "webhooks" (include "aep.egress.webhooks" $) "consumer") }}
{{- end }}
{{- if and .archives $.Values.prune.enabled }}
{{- include "aep.egressPolicy" (list $ "archives" (include "aep.egress.archives" $) "prune") }}
{{- end }}
{{- if $.Values.relay.enabled }}
{{- include "aep.egressPolicy" (list $ "relay" (include "aep.egress.api" (list $ "ingest-api")) "relay") }}
{{- end }}
{{- /* The migration runs before Helm makes or changes the other policies, so it brings its own. */}}
{{- if $.Values.migrate.enabled }}
{{- include "aep.egressPolicy" (list $ "migrate" (printf "%s\n%s" $backends $kafkaToken | trim) "migrate") }}
{{- end }}
{{- /* For a namespace that denies all that no policy allows. */}}
{{- $test := printf "%s\n%s" (include "aep.egress.dns" $) (include "aep.egress.api" (list $ "ingest-api" "query-api")) }}
{{- include "aep.egressPolicy" (list $ "test" $test "test") }}

{{- if $.Values.trial.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "aep.metadata" (list $ "trial") | nindent 2 }}
spec:
  podSelector: {{- include "aep.selectorOf" $trial | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {{- include "aep.selectorOf" (append $own "kafka") | nindent 12 }}
        {{- if $.Values.consumer.autoscaling.enabled }}
        - namespaceSelector: {}
          podSelector:
            matchLabels: {app: keda-operator}
        {{- end }}
{{- end }}
{{- end }}
{{- end }}
