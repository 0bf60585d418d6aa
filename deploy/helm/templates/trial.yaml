{{- /* Each part's user, port and data directory are those of its official image. */}}
{{- define "aep.trialParts" -}}
{{- $secret := printf "%s-trial" (include "aep.name" .) -}}
kafka:
  user: 1000
  port: 9092
  directory: /var/lib/kafka/data
  memory: 1536Mi
  env:
    - {name: KAFKA_NODE_ID, value: "1"}
    - {name: KAFKA_PROCESS_ROLES, value: "broker,controller"}
    - {name: KAFKA_LISTENERS, value: "CLIENT://:9092,BROKER://localhost:9093,CONTROLLER://localhost:9094"}
    - {name: KAFKA_ADVERTISED_LISTENERS, value: "CLIENT://{{ include "aep.brokers" . }},BROKER://localhost:9093"}
    - {name: KAFKA_LISTENER_SECURITY_PROTOCOL_MAP, value: "CLIENT:PLAINTEXT,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT"}
    - {name: KAFKA_INTER_BROKER_LISTENER_NAME, value: BROKER}
    - {name: KAFKA_CONTROLLER_LISTENER_NAMES, value: CONTROLLER}
    - {name: KAFKA_CONTROLLER_QUORUM_VOTERS, value: "1@localhost:9094"}
    - {name: KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR, value: "1"}
    - {name: KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS, value: "1"}
    - {name: KAFKA_AUTO_CREATE_TOPICS_ENABLE, value: "false"}
    - {name: KAFKA_HEAP_OPTS, value: -Xms256m -Xmx768m}
    {{- /* Below the mount, whose lost+found neither Kafka nor Postgres accepts. */}}
    - {name: KAFKA_LOG_DIRS, value: /var/lib/kafka/data/log}
postgres:
  user: 999
  port: 5432
  directory: /var/lib/postgresql
  memory: 1Gi
  env:
    - {name: PGDATA, value: /var/lib/postgresql/aep}
    - {name: POSTGRES_USER, value: aep}
    - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: {{ $secret }}, key: POSTGRES_PASSWORD}}}
redis:
  user: 999
  port: 6379
  directory: /data
  memory: 512Mi
  args: [redis-server, --requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, 384mb, --maxmemory-policy, volatile-ttl]
  env:
    - {name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: {{ $secret }}, key: REDIS_PASSWORD}}}
{{- end }}

{{- if .Values.trial.enabled }}
{{- if or .Values.kafka.brokers .Values.kafka.tls .Values.kafka.caSecret.name (.Values.kafka.clientCertSecret).name .Values.kafka.sasl.mechanism (ne .Values.redis.mode "standalone") }}
{{- fail "trial.enabled brings its own Kafka and Redis: unset kafka.brokers, kafka.tls, kafka.caSecret, kafka.clientCertSecret, kafka.sasl and redis.mode" }}
{{- end }}
{{- range $component, $part := include "aep.trialParts" . | fromYaml }}
{{- $id := list $ $component }}
---
apiVersion: v1
kind: Service
metadata: {{- include "aep.metadata" $id | nindent 2 }}
spec:
  selector: {{- include "aep.selector" $id | nindent 4 }}
  ports:
    - {name: tcp, port: {{ $part.port }}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "aep.metadata" $id | nindent 2 }}
spec:
  serviceName: {{ include "aep.name" $ }}-{{ $component }}
  replicas: 1
  selector:
    matchLabels: {{- include "aep.selector" $id | nindent 6 }}
  template:
    metadata:
      labels: {{- include "aep.selector" $id | nindent 8 }}
    spec:
      {{- include "aep.placement" (list $ dict) | nindent 6 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ $part.user }}
        runAsGroup: {{ $part.user }}
        fsGroup: {{ $part.user }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: {{ $component }}
          image: {{ get $.Values.trial.images $component | quote }}
          {{- with $part.args }}
          args: {{ toJson . }}
          {{- end }}
          env: {{- toYaml $part.env | nindent 12 }}
          ports:
            - {name: tcp, containerPort: {{ $part.port }}}
          readinessProbe:
            tcpSocket: {port: tcp}
            periodSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: {{ $part.memory }}}
          securityContext: {{- include "aep.containerSecurity" $ | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: {{ $part.directory }}}
  {{- if eq $component "redis" }}
      volumes:
        - {name: data, emptyDir: {}}
  {{- else }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with $.Values.trial.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ $.Values.trial.storageSize }}}
  {{- end }}
{{- end }}
{{- end }}
