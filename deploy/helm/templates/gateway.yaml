{{- /* Takes (list $ PATH ROLE). */}}
{{- define "aep.routeRule" -}}
{{- $prefix := (first .).Values.gateway.pathPrefix -}}
- matches:
    - path: {type: PathPrefix, value: {{ printf "%s%s" $prefix (index . 1) | clean | quote }}}
  {{- if $prefix }}
  filters:
    - type: URLRewrite
      urlRewrite:
        path: {type: ReplacePrefixMatch, replacePrefixMatch: {{ index . 1 }}}
  {{- end }}
  backendRefs:
    - {name: {{ include "aep.name" (first .) }}-{{ last . }}, port: 8787}
  {{- /* The server bounds an upload itself, and streams and exports last as long as they need to. */}}
  timeouts: {request: 0s}
{{- end }}

{{- with .Values.gateway }}
{{- if .enabled }}
{{- $name := include "aep.name" $ }}
{{- if not .parentRefs }}
{{- fail "set gateway.parentRefs to the Gateway that the route attaches to" }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "aep.metadata" (list $ "api") | nindent 2 }}
spec:
  parentRefs: {{- toYaml .parentRefs | nindent 4 }}
  hostnames: [{{ required "set host to use a Gateway" $.Values.host | quote }}]
  rules:
    {{- range include "aep.writePaths" $ | fromYamlArray }}
    {{- include "aep.routeRule" (list $ . "ingest-api") | nindent 4 }}
    {{- end }}
    - matches:
        {{- range include "aep.grpcPaths" $ | fromYamlArray }}
        - path: {type: PathPrefix, value: {{ . }}}
        {{- end }}
      backendRefs:
        - {name: {{ $name }}-ingest-api, port: 4317}
      timeouts: {request: 0s}
    {{- include "aep.routeRule" (list $ "/" "query-api") | nindent 4 }}

{{- if and $.Values.relay.enabled $.Values.relay.host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {{- include "aep.metadata" (list $ "relay") | nindent 2 }}
spec:
  parentRefs: {{- toYaml .parentRefs | nindent 4 }}
  hostnames: [{{ quote $.Values.relay.host }}]
  rules:
    - backendRefs:
        - {name: {{ $name }}-relay, port: 3001}
{{- end }}
{{- end }}
{{- end }}
