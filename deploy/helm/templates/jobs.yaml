{{- if .Values.migrate.enabled }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "aep.metadata" (list . "migrate") | nindent 2 }}
  annotations: {{- include "aep.migrationHook" (list . 0) | nindent 4 }}
spec:
  {{- /* The command retries whatever may pass. There is no deadline, since a migration takes as long as the store is large. */}}
  backoffLimit: 0
  template:
    {{- include "aep.pod" (list . "migrate" .Values.migrate) | nindent 4 }}
{{- end }}

{{- if .Values.prune.enabled }}
---
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "aep.metadata" (list . "prune") | nindent 2 }}
spec:
  schedule: {{ quote .Values.prune.schedule }}
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        {{- include "aep.pod" (list . "prune" .Values.prune) | nindent 8 }}
{{- end }}
