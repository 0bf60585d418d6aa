{{- define "aep.ingressPath" -}}
- path: {{ index . 1 }}
  pathType: {{ ternary "ImplementationSpecific" "Prefix" (eq (last .) "otlp-grpc") }}
  backend:
    service: {name: {{ include "aep.name" (first .) }}-{{ index . 2 }}, port: {name: {{ last . }}}}
{{- end }}

{{- with .Values.ingress }}
{{- if .enabled }}
{{- $host := required "set host to use an Ingress" $.Values.host }}
{{- $relayHost := and $.Values.relay.enabled $.Values.relay.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "aep.metadata" (list $ "api") | nindent 2 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecretName }}
  tls:
    - {secretName: {{ quote . }}, hosts: {{ list $host $relayHost | compact | toJson }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range include "aep.writePaths" $ | fromYamlArray }}
          {{- include "aep.ingressPath" (list $ . "ingest-api" "http") | nindent 10 }}
          {{- end }}
          {{- include "aep.ingressPath" (list $ "/" "query-api" "http") | nindent 10 }}
    {{- with $relayHost }}
    - host: {{ quote . }}
      http:
        paths: {{- include "aep.ingressPath" (list $ "/" "relay" "http") | nindent 10 }}
    {{- end }}

{{- if .grpc.enabled }}
{{- /* Some controllers choose the protocol for a whole Service. */}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "aep.metadata" (list $ "grpc") | nindent 2 }}
  annotations: {{- toYaml .grpc.serviceAnnotations | nindent 4 }}
spec:
  selector: {{- include "aep.selector" (list $ "ingest-api") | nindent 4 }}
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "aep.metadata" (list $ "grpc") | nindent 2 }}
  {{- /* One Ingress asks for the certificate that both use. */}}
  annotations: {{- merge dict .grpc.annotations (omit .annotations "cert-manager.io/issuer" "cert-manager.io/cluster-issuer") | toYaml | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .tlsSecretName }}
  tls:
    - {secretName: {{ quote . }}, hosts: [{{ quote $host }}]}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          {{- range include "aep.grpcPaths" $ | fromYamlArray }}
          {{- include "aep.ingressPath" (list $ (printf "%s/Export" .) "grpc" "otlp-grpc") | nindent 10 }}
          {{- end }}
{{- end }}
{{- end }}
{{- end }}
