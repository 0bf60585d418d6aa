{{/* Each of these is a list of a NetworkPolicy's egress rules. */}}

{{- define "aep.egress.dns" -}}
{{- /* OpenShift's DNS pods listen on 5353. */ -}}
- ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}, {port: 5353, protocol: UDP}, {port: 5353, protocol: TCP}]
{{- end }}

{{/* What every pod that runs aep needs. */}}
{{- define "aep.egress.backends" -}}
{{- $policy := .Values.networkPolicy }}
{{- $ports := list }}
{{- range concat $policy.backendPorts (include "aep.brokers" . | splitList ",") }}
  {{- $ports = append $ports (toString . | splitList ":" | last | int) }}
{{- end }}
{{- include "aep.egress.dns" . }}
- ports:
    {{- range uniq $ports }}
    - port: {{ . }}
    {{- end }}
  {{- if .Values.trial.enabled }}
  to:
    - podSelector: {{- include "aep.selectorOf" (list . "kafka" "redis" "postgres") | nindent 8 }}
  {{- else if $policy.backends }}
  to: {{- toYaml $policy.backends | nindent 4 }}
  {{- end }}
{{- with $policy.extraEgress }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* A policy cannot name a host, so this opens the port of a URL. Takes (list $ URL). */}}
{{- define "aep.egress.url" -}}
{{- $url := urlParse (last .) -}}
- ports: [{port: {{ regexFind ":[0-9]+$" $url.host | trimPrefix ":" | default (ternary 80 443 (eq $url.scheme "http")) }}}]
  {{- with (first .).Values.networkPolicy.cloudServices }}
  to: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/* AWS's services, STS among them, and the agent of EKS Pod Identity on the node. */}}
{{- define "aep.egress.aws" -}}
{{ include "aep.egress.url" (list . "https://sts.amazonaws.com") }}
- ports: [{port: 80}]
  to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
{{- end }}

{{/* Where pods get their token for Kafka. It is empty if they need none. */}}
{{- define "aep.egress.kafkaToken" -}}
{{- $sasl := .Values.kafka.sasl }}
{{- if eq $sasl.mechanism "oauthbearer" }}
{{- include "aep.egress.url" (list . $sasl.oauth.tokenUrl) }}
{{- else if eq $sasl.mechanism "aws-msk-iam" }}
{{- include "aep.egress.aws" . }}
{{- end }}
{{- end }}

{{/* The sign-in provider. It is empty if there is none. */}}
{{- define "aep.egress.signIn" -}}
{{- with (.Values.oidc | default dict).issuer }}
{{- include "aep.egress.url" (list $ .) }}
{{- end }}
{{- end }}

{{- define "aep.egress.archives" -}}
{{- include "aep.egress.aws" . }}
{{- $endpoint := get (.Values.prune.env | default dict) "EXPORT_S3_ENDPOINT" | default (get .Values.env "EXPORT_S3_ENDPOINT") }}
{{- if and $endpoint (kindIs "string" $endpoint) }}
{{ include "aep.egress.url" (list . $endpoint) }}
{{- end }}
{{- end }}

{{/* The bucket of older blocks, and for pods without keys the source of their role. It is empty if there is no bucket. */}}
{{- define "aep.egress.blocks" -}}
{{- $s3 := .Values.blocksS3 | default dict }}
{{- if $s3.bucket }}
{{- include "aep.egress.url" (list . ($s3.endpoint | default "https://s3.amazonaws.com")) }}
{{- if not (dig "credentialsSecret" "name" "" $s3) }}
{{ include "aep.egress.aws" . }}
{{- end }}
{{- end }}
{{- end }}

{{- define "aep.egress.webhooks" -}}
- ports: [{port: 80}, {port: 443}]
  to:
    - ipBlock:
        cidr: 0.0.0.0/0
        except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
    - ipBlock: {cidr: "2000::/3"}
{{- end }}

{{/* The release's own API. Takes (list $ COMPONENT...). */}}
{{- define "aep.egress.api" -}}
- ports: [{port: 8787}]
  to:
    - podSelector: {{- include "aep.selectorOf" . | nindent 8 }}
{{- end }}
