{{- define "aep.containerSecurity" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end }}

{{/* The files that a command reads, by the variable that names each. Takes (list $ COMMAND). */}}
{{- define "aep.files" -}}
{{- $v := (first .).Values }}
{{- $command := index . 1 }}
{{- $files := dict "PGSSLROOTCERT" (dict "secret" $v.postgres.caSecret "volume" "postgres-ca") }}
{{- if ne $command "migrate" }}
  {{- $_ := set $files "REDIS_CA_FILE" (dict "secret" $v.redis.caSecret "volume" "redis-ca") }}
{{- end }}
{{- if not (has $command (list "prune" "relay")) }}
  {{- $_ := set $files "KAFKA_CA_FILE" (dict "secret" $v.kafka.caSecret "volume" "kafka-ca") }}
  {{- /* One volume for both, so that a renewal changes them together. */}}
  {{- $client := $v.kafka.clientCertSecret | default dict }}
  {{- $pair := list $client.certificate $client.privateKey }}
  {{- range $variable, $key := dict "KAFKA_CERT_FILE" $client.certificate "KAFKA_KEY_FILE" $client.privateKey }}
    {{- $_ := set $files $variable (dict "secret" (dict "name" $client.name "key" $key) "keys" $pair "volume" "kafka-client") }}
  {{- end }}
{{- end }}
{{- if has $command (list "ingest-api" "consumer" "query-api") }}
  {{- $_ := set $files "PAYLOAD_SCHEMA_DIR" (dict "configMap" $v.schemasConfigMap "volume" "schemas") }}
  {{- $_ := set $files "PRICES_FILE" (dict "configMap" $v.pricesConfigMap "volume" "prices") }}
{{- end }}
{{- if and (eq $command "query-api") $v.oidc }}
  {{- /* Go reads this file as well as the image's directory of certificates. */}}
  {{- $_ := set $files "SSL_CERT_FILE" (dict "secret" ($v.oidc.caSecret | default (dict "name" "")) "volume" "oidc-ca") }}
{{- end }}
{{- range $variable, $file := $files }}
  {{- $source := $file.secret | default $file.configMap }}
  {{- if $source.name }}
{{ $variable }}:
  directory: /etc/aep/{{ $file.volume }}
  path: /etc/aep/{{ $file.volume }}{{ with $source.key }}/{{ . }}{{ end }}
  volume:
    name: {{ $file.volume }}
    {{- if $file.secret }}
    {{- /* Only the keys that are named: an authority's Secret often holds its private key too. */}}
    secret:
      secretName: {{ quote $source.name }}
      items:
        {{- range $file.keys | default (list $source.key) | uniq }}
        - {key: {{ quote . }}, path: {{ quote . }}}
        {{- end }}
    {{- else }}
    configMap: {name: {{ quote $source.name }}}
    {{- end }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "aep.fromSecret" -}}
{valueFrom: {secretKeyRef: {{ toJson . }}}}
{{- end }}

{{/* The settings of a command, which gets only the credentials that it uses. Takes (list $ COMMAND). */}}
{{- define "aep.settings" -}}
{{- $ := first . }}
{{- $v := $.Values }}
{{- $command := index . 1 }}
{{- $name := include "aep.name" $ }}
{{- $secret := include "aep.secretName" $ }}
{{- $trial := printf "%s-trial" $name }}
DATABASE_URL: {{ include "aep.fromSecret" (ternary (dict "name" $trial "key" "DATABASE_URL") $v.postgres.urlSecret $v.trial.enabled) }}
{{- if ne $command "migrate" }}
REDIS_URL: {{ include "aep.fromSecret" (ternary (dict "name" $trial "key" "REDIS_URL") $v.redis.urlSecret $v.trial.enabled) }}
REDIS_MODE: {{ $v.redis.mode }}
{{- end }}

{{- if not (has $command (list "prune" "relay")) }}
KAFKA_BROKERS: {{ include "aep.brokers" $ | quote }}
KAFKA_TOPIC: {{ quote $v.kafka.topic }}
KAFKA_GROUP: {{ quote $v.kafka.group }}
KAFKA_PARTITIONS: {{ int $v.kafka.partitions }}
KAFKA_REPLICAS: {{ int $v.kafka.replicas }}
KAFKA_RETENTION: {{ int $v.kafka.retentionHours }}h
KAFKA_SINGLE_NODE: {{ or $v.kafka.singleNode $v.trial.enabled }}
  {{- if $v.kafka.tls }}
KAFKA_TLS: true
  {{- end }}
  {{- $sasl := $v.kafka.sasl }}
  {{- with $sasl.mechanism }}
KAFKA_SASL_MECHANISM: {{ . }}
    {{- if ne . "aws-msk-iam" }}
KAFKA_SASL_USERNAME: {{ include "aep.fromSecret" $sasl.usernameSecret }}
KAFKA_SASL_PASSWORD: {{ include "aep.fromSecret" $sasl.passwordSecret }}
    {{- end }}
    {{- if eq . "oauthbearer" }}
KAFKA_OAUTH_TOKEN_URL: {{ required "set kafka.sasl.oauth.tokenUrl to use oauthbearer" $sasl.oauth.tokenUrl | quote }}
      {{- with $sasl.oauth.scopes }}
KAFKA_OAUTH_SCOPES: {{ join "," . | quote }}
      {{- end }}
      {{- with $sasl.oauth.extensions }}
KAFKA_OAUTH_EXTENSIONS: {{ join "," . | quote }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}

{{- /* The values of an earlier chart, which --reuse-values keeps, have neither this nor readUrlSecret. */}}
{{- $s3 := $v.blocksS3 | default dict }}
{{- if and $s3.endpoint (not $s3.bucket) }}
  {{- fail "set blocksS3.bucket to use blocksS3.endpoint" }}
{{- end }}
{{- if and $s3.bucket (not (has $command (list "migrate" "relay"))) }}
BLOCKS_S3_BUCKET: {{ quote $s3.bucket }}
  {{- range $variable, $value := dict "BLOCKS_S3_REGION" $s3.region "BLOCKS_S3_ENDPOINT" $s3.endpoint "BLOCKS_S3_PREFIX" $s3.prefix }}
    {{- with $value }}
{{ $variable }}: {{ quote . }}
    {{- end }}
  {{- end }}
  {{- with $s3.afterHours }}
BLOCKS_S3_AFTER: {{ int . }}h
  {{- end }}
  {{- $keys := $s3.credentialsSecret | default dict }}
  {{- if $keys.name }}
AWS_ACCESS_KEY_ID: {{ include "aep.fromSecret" (dict "name" $keys.name "key" $keys.accessKeyId) }}
AWS_SECRET_ACCESS_KEY: {{ include "aep.fromSecret" (dict "name" $keys.name "key" $keys.secretAccessKey) }}
  {{- end }}
{{- end }}

{{- with get (include "aep.roles" $ | fromYaml) $command }}
PORT: {{ .port }}
METRICS_TOKEN: {{ include "aep.fromSecret" (dict "name" $secret "key" "METRICS_TOKEN") }}
  {{- if ne $command "consumer" }}
DRAIN_DELAY: {{ int $v.drainSeconds }}s
  {{- end }}
{{- end }}

{{- /* Not for the migration: it would re-seal secrets while pods with the old key still run. */}}
{{- if has $command (list "ingest-api" "consumer" "query-api") }}
SECRETS_KEY: {{ include "aep.fromSecret" (dict "name" $secret "key" "SECRETS_KEY") }}
SECRETS_KEY_PREVIOUS: {{ include "aep.fromSecret" (dict "name" $secret "key" "SECRETS_KEY_PREVIOUS" "optional" true) }}
{{- end }}

{{- if and $v.publicUrl (has $command (list "consumer" "query-api")) }}
PUBLIC_URL: {{ quote $v.publicUrl }}
{{- end }}

{{- $oidc := $v.oidc | default dict }}
{{- if and $oidc.issuer (eq $command "query-api") }}
  {{- $_ := required "set publicUrl to use oidc.issuer" $v.publicUrl }}
OIDC_ISSUER: {{ quote $oidc.issuer }}
OIDC_CLIENT_ID: {{ required "set oidc.clientId to use oidc.issuer" $oidc.clientId | quote }}
  {{- if dig "clientSecret" "name" "" $oidc }}
OIDC_CLIENT_SECRET: {{ include "aep.fromSecret" $oidc.clientSecret }}
  {{- end }}
OIDC_SCOPES: {{ join " " $oidc.scopes | quote }}
OIDC_GROUPS_CLAIM: {{ $oidc.groupsClaim | default "" | quote }}
OIDC_GROUP_ROLES: {{ $oidc.groupRoles | default list | toJson | quote }}
OIDC_TRUST_EMAIL: {{ $oidc.trustEmail | default false }}
  {{- with $oidc.sessionHours }}
OIDC_SESSION_TTL: {{ int . }}h
  {{- end }}
{{- end }}

{{- if eq $command "ingest-api" }}
OTLP_GRPC_PORT: 4317
{{- else if eq $command "query-api" }}
ADMIN_TOKEN: {{ include "aep.fromSecret" (dict "name" $secret "key" "ADMIN_TOKEN") }}
DASHBOARD_TOKEN: {{ include "aep.fromSecret" (dict "name" $secret "key" "DASHBOARD_TOKEN") }}
  {{- if dig "readUrlSecret" "name" "" $v.postgres }}
DATABASE_READ_URL: {{ include "aep.fromSecret" $v.postgres.readUrlSecret }}
  {{- end }}
{{- else if eq $command "relay" }}
  {{- with $v.relay.trustedProxies }}
RELAY_TRUSTED_PROXIES: {{ join "," . | quote }}
  {{- end }}
  {{- if $v.relay.apiKeySecret.name }}
AEP_INGEST_URL: http://{{ $name }}-ingest-api:8787
AEP_API_KEY: {{ include "aep.fromSecret" $v.relay.apiKeySecret }}
  {{- end }}
{{- end }}

{{- range $variable, $file := include "aep.files" . | fromYaml }}
{{ $variable }}: {{ quote $file.path }}
{{- end }}
{{- end }}

{{/*
A pod template that runs an aep command. Takes (list $ COMMAND ROLE_VALUES). It ends inside the container, for the
caller to add ports and probes.
*/}}
{{- define "aep.pod" -}}
{{- $ := first . }}
{{- $v := $.Values }}
{{- $command := index . 1 }}
{{- $role := index . 2 }}
{{- $volumes := $v.volumes }}
{{- $mounts := $v.volumeMounts }}
{{- range include "aep.files" . | fromYaml }}
  {{- $volumes = append $volumes .volume | uniq }}
  {{- $mounts = append $mounts (dict "name" .volume.name "mountPath" .directory "readOnly" true) | uniq }}
{{- end }}
{{- $env := include "aep.settings" . | fromYaml }}
{{- if eq $command "ingest-api" }}
  {{- $volumes = append $volumes (dict "name" "bodies" "emptyDir" (dict "sizeLimit" "3Gi")) }}
  {{- $mounts = append $mounts (dict "name" "bodies" "mountPath" "/bodies") }}
  {{- $_ := set $env "TMPDIR" (dict "value" "/bodies") }}
{{- end }}
{{- range list $v.env $role.env }}
  {{- range $variable, $value := . }}
    {{- $_ := set $env $variable $value }}
  {{- end }}
{{- end -}}
metadata:
  labels:
    {{- merge (include "aep.selector" . | fromYaml) ($role.podLabels | default dict) $v.podLabels | toYaml | nindent 4 }}
  {{- with merge dict ($role.podAnnotations | default dict) $v.podAnnotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- include "aep.placement" (list $ $role) | nindent 2 }}
  {{- /* The relay uses neither Kafka nor a bucket. */}}
  {{- if and $v.serviceAccountAnnotations (ne $command "relay") }}
  serviceAccountName: {{ include "aep.name" $ }}-{{ ternary "migrate" "pods" (eq $command "migrate") }}
  {{- end }}
  securityContext: {{- toYaml $v.podSecurityContext | nindent 4 }}
  {{- if has $command (list "migrate" "prune") }}
  restartPolicy: Never
  {{- else }}
  {{- /* Requests get 30 s after the delay. */}}
  terminationGracePeriodSeconds: {{ add $v.drainSeconds 40 }}
  topologySpreadConstraints:
    {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
    - topologyKey: {{ . }}
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      matchLabelKeys: [pod-template-hash]
      labelSelector:
        matchLabels: {{- include "aep.selector" (list $ $command) | nindent 10 }}
    {{- end }}
  {{- end }}
  {{- with $volumes }}
  volumes: {{- toYaml . | nindent 4 }}
  {{- end }}
  containers:
    - name: {{ $command }}
      image: {{ required "set image.repository to where you pushed the image" $v.image.repository }}:{{ $v.image.tag | default $.Chart.AppVersion }}
      imagePullPolicy: {{ $v.image.pullPolicy }}
      args: [{{ $command }}]
      env:
        {{- range $variable, $value := $env }}
        - name: {{ $variable }}
          {{- if kindIs "map" $value }}
          {{- toYaml $value | nindent 10 }}
          {{- else }}
          {{- /* By way of JSON, or a large number would be written as 1e+06. */}}
          value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
          {{- end }}
        {{- end }}
      {{- with concat $v.envFrom ($role.envFrom | default list) }}
      envFrom: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $mounts }}
      volumeMounts: {{- toYaml . | nindent 8 }}
      {{- end }}
      resources: {{- toYaml $role.resources | nindent 8 }}
      terminationMessagePolicy: FallbackToLogsOnError
      securityContext:
        {{- include "aep.containerSecurity" $ | nindent 8 }}
        readOnlyRootFilesystem: true
{{- end }}

{{/* What every pod of the release has. Takes (list $ ROLE_VALUES). */}}
{{- define "aep.placement" -}}
{{- $v := (first .).Values }}
{{- $role := index . 1 -}}
automountServiceAccountToken: false
{{- /* A Service named kafka would otherwise set KAFKA_PORT and the like. */}}
enableServiceLinks: false
{{- with $v.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with get $role $field | default (get $v $field) }}
{{ dict $field . | toYaml }}
  {{- end }}
{{- end }}
{{- end }}
