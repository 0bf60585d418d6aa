{{- /* The Prometheus Operator names each job after its Service. */}}
{{- $name := include "aep.name" . }}
{{- $in := printf `namespace="%s"` .Release.Namespace }}
{{- $ingest := printf `%s, job="%s-ingest-api"` $in $name }}
{{- $consumer := printf `%s, job="%s-consumer"` $in $name }}
{{- $meters := printf `%s, job=~"%s-(consumer|query-api)"` $in $name }}
{{- $apis := printf `%s, job=~"%s-(ingest-api|query-api)", route!~"/(livez|ready|health|metrics/prometheus)"` $in $name }}
groups:
  - name: {{ $name }}
    rules:
      {{- range $role, $_ := include "aep.roles" . | fromYaml }}
      - alert: AEPRoleDown
        expr: absent(up{ {{- $in }}, job="{{ $name }}-{{ $role }}"} == 1)
        for: 5m
        labels: {severity: critical, namespace: {{ quote $.Release.Namespace }}, role: {{ $role }}}
        annotations:
          summary: No {{ $role }} pod answers.
      {{- end }}

      - alert: AEPRequestsFailing
        expr: |
          sum by (namespace, job) (rate(aep_http_requests_total{ {{- $apis }}, status=~"5.."}[5m]))
            / sum by (namespace, job) (rate(aep_http_requests_total{ {{- $apis }}}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: More than 5% of requests get a server error.

      - alert: AEPClientsThrottled
        expr: sum by (namespace) (rate(aep_http_requests_total{ {{- $ingest }}, status="429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Writes are refused by a rate limit or a quota.

      - alert: AEPEventsRejected
        expr: |
          sum by (namespace) (rate(aep_events_rejected_total{ {{- $ingest }}}[5m]))
            / sum by (namespace) (rate(aep_events_received_total{ {{- $ingest }}}[5m])) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: More than 10% of events are refused for their content or signature.

      - alert: AEPLagHigh
        expr: max by (namespace) (aep_consumer_lag_seconds{ {{- $meters }}}) > {{ int .Values.monitoring.alerts.lagSeconds }}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Acknowledged events are slow to be stored.

      - alert: AEPLagNearRetention
        expr: max by (namespace) (aep_consumer_lag_seconds{ {{- $meters }}}) > {{ int .Values.kafka.retentionHours }} * 3600 / 2
        labels: {severity: critical}
        annotations:
          summary: Events have waited for half of the topic's retention, and are lost when it ends.

      - alert: AEPLagUnknown
        expr: absent(aep_consumer_lag_seconds{ {{- $meters }}})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No pod reaches both Kafka and Postgres to measure the lag.

      - alert: AEPUpkeepLate
        expr: max by (namespace) (aep_upkeep_delay_seconds{ {{- $consumer }}}) > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A consumer's background work, such as compaction, has not caught up for more than 5 minutes.

      - alert: AEPUpkeepFailing
        expr: sum by (namespace) (rate(aep_upkeep_failures_total{ {{- $consumer }}}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A consumer's background work, such as moving blocks to the object store, keeps failing.

      {{- range list
        (list "AEPDataLoss" "aep_consumer_lost_records_total" "critical" "Kafka deleted records before they were stored.")
        (list "AEPDeadLetters" "aep_consumer_dead_letters_total" "warning" "Records that could not be stored went to the dead-letter topic.") }}
      {{- $counter := printf "%s{%s}" (index . 1) $consumer }}

      # A new consumer can count before its first scrape, which increase() alone would miss.
      - alert: {{ first . }}
        expr: |
          sum by (namespace) (
            ({{ $counter }} > 0 unless last_over_time({{ $counter }}[1d] offset 1h))
              or increase({{ $counter }}[1h])
          ) > 0
        labels: {severity: {{ index . 2 }}}
        annotations:
          summary: {{ last . }}
      {{- end }}
