{{- $name := include "aep.name" . }}
{{- range $command, $about := omit (include "aep.roles" . | fromYaml) "consumer" }}
{{- $role := get $.Values $about.values }}
{{- if $role.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "aep.metadata" (list $ $command) | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-{{ $command }}}
  minReplicas: {{ $role.replicas }}
  maxReplicas: {{ $role.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $role.autoscaling.cpuPercent }}}
{{- end }}
{{- end }}

{{- with .Values.consumer }}
{{- if .autoscaling.enabled }}
{{- $kafka := $.Values.kafka }}
{{- $secrets := dict }}
{{- $oauth := eq $kafka.sasl.mechanism "oauthbearer" }}
{{- $iam := eq $kafka.sasl.mechanism "aws-msk-iam" }}
{{- if and $kafka.sasl.mechanism (not $iam) }}
  {{- $secrets = dict "username" $kafka.sasl.usernameSecret "password" $kafka.sasl.passwordSecret }}
{{- end }}
{{- if $kafka.caSecret.name }}
  {{- $_ := set $secrets "ca" $kafka.caSecret }}
{{- end }}
{{- $client := $kafka.clientCertSecret | default dict }}
{{- if $client.name }}
  {{- $_ := set $secrets "cert" (dict "name" $client.name "key" $client.certificate) }}
  {{- $_ := set $secrets "key" (dict "name" $client.name "key" $client.privateKey) }}
{{- end }}
{{- $mechanisms := dict "plain" "plaintext" "scram-sha-256" "scram_sha256" "scram-sha-512" "scram_sha512" "oauthbearer" "oauthbearer" "aws-msk-iam" "oauthbearer" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "aep.metadata" (list $ "consumer") | nindent 2 }}
spec:
  scaleTargetRef: {name: {{ $name }}-consumer}
  minReplicaCount: {{ .replicas }}
  maxReplicaCount: {{ min .autoscaling.maxReplicas $kafka.partitions }}
  triggers:
    - type: kafka
      metadata:
        bootstrapServers: {{ include "aep.brokers" $ | quote }}
        topic: {{ quote $kafka.topic }}
        consumerGroup: {{ quote $kafka.group }}
        lagThreshold: {{ int .autoscaling.lagEvents | quote }}
        offsetResetPolicy: earliest
        tls: {{ ternary "disable" "enable" (not (or $kafka.tls $kafka.caSecret.name $client.name $oauth $iam)) }}
        sasl: {{ get $mechanisms $kafka.sasl.mechanism | default "none" }}
        {{- if $iam }}
        {{- $region := first $kafka.brokers | regexFind "[a-z0-9-]+[.]amazonaws[.]com" | trimSuffix ".amazonaws.com" | default $.Values.env.AWS_REGION }}
        saslTokenProvider: aws_msk_iam
        awsRegion: {{ required "set env.AWS_REGION: KEDA needs it, and the names in kafka.brokers do not have it" $region | quote }}
        {{- end }}
      {{- if or $secrets $iam }}
      authenticationRef: {name: {{ $name }}-consumer}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {{- include "aep.metadata" (list $ "consumer") | nindent 2 }}
spec:
  {{- with $secrets }}
  secretTargetRef:
    {{- range $parameter, $secret := . }}
    - {parameter: {{ $parameter }}, name: {{ quote $secret.name }}, key: {{ quote $secret.key }}}
    {{- end }}
  {{- end }}
  {{- if $oauth }}
  {{- /* KEDA takes these only here, and reads them from the consumer's container. */}}
  env:
    - {parameter: oauthTokenEndpointUri, name: KAFKA_OAUTH_TOKEN_URL}
    {{- if $kafka.sasl.oauth.scopes }}
    - {parameter: scopes, name: KAFKA_OAUTH_SCOPES}
    {{- end }}
    {{- if $kafka.sasl.oauth.extensions }}
    - {parameter: oauthExtensions, name: KAFKA_OAUTH_EXTENSIONS}
    {{- end }}
  {{- else if $iam }}
  podIdentity: {provider: aws}
  {{- end }}
      {{- end }}
{{- end }}
{{- end }}
