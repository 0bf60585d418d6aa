{{- with .Values.serviceAccountAnnotations }}
{{- if $.Values.serviceAccountName }}
{{- fail "set serviceAccountName to use an account of yours, or serviceAccountAnnotations to have one made, not both" }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "aep.metadata" (list $ "pods") | nindent 2 }}
  annotations: {{- toYaml . | nindent 4 }}
automountServiceAccountToken: false
{{- if $.Values.migrate.enabled }}
{{- /* The migration runs before Helm makes or changes the account above. */}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "aep.metadata" (list $ "migrate") | nindent 2 }}
  annotations:
    {{- include "aep.migrationHook" (list $ -1) | nindent 4 }}
    {{- toYaml . | nindent 4 }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
