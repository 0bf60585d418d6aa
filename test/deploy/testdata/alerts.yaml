# Each case lists every alert that fires.
rule_files: [rules.yaml]
tests:
  - name: healthy, though a probe fails
    interval: 1m
    input_series:
      - {series: 'up{namespace="obs", job="aep-ingest-api"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-consumer"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-query-api"}', values: 1x200}
      - {series: 'aep_consumer_lag_seconds{namespace="obs", job="aep-query-api"}', values: 0x200}
      - {series: 'aep_http_requests_total{namespace="obs", job="aep-ingest-api", route="/events", status="202"}', values: 0+600x30}
      - {series: 'aep_http_requests_total{namespace="obs", job="aep-query-api", route="/health", status="503"}', values: 0+60x30}
      - {series: 'aep_consumer_lost_records_total{namespace="obs", job="aep-consumer"}', values: 0x30}
      - {series: 'aep_upkeep_failures_total{namespace="obs", job="aep-consumer"}', values: 0x10 3x20}
    promql_expr_test:
      - {eval_time: 30m, expr: &firing 'count by (alertname) (ALERTS{alertstate="firing"})', exp_samples: []}

  - name: nothing answers
    interval: 1m
    input_series:
      - {series: 'up{namespace="obs", job="aep-consumer"}', values: 0x30}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPRoleDown"}', value: 3}
          - {labels: '{alertname="AEPLagUnknown"}', value: 1}

  - name: writes fail
    interval: 1m
    input_series:
      - {series: 'up{namespace="obs", job="aep-ingest-api"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-consumer"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-query-api"}', values: 1x200}
      - {series: 'aep_consumer_lag_seconds{namespace="obs", job="aep-query-api"}', values: 0x200}
      - {series: 'aep_http_requests_total{namespace="obs", job="aep-ingest-api", route="/events", status="202"}', values: 0+90x30}
      - {series: 'aep_http_requests_total{namespace="obs", job="aep-ingest-api", route="/events", status="503"}', values: 0+10x30}
      - {series: 'aep_http_requests_total{namespace="obs", job="aep-ingest-api", route="/events", status="429"}', values: 0+1x30}
      - {series: 'aep_events_received_total{namespace="obs", job="aep-ingest-api"}', values: 0+100x30}
      - {series: 'aep_events_rejected_total{namespace="obs", job="aep-ingest-api"}', values: 0+20x30}
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPRequestsFailing"}', value: 1}
          - {labels: '{alertname="AEPClientsThrottled"}', value: 1}
          - {labels: '{alertname="AEPEventsRejected"}', value: 1}

  - name: lag passes half of seven days
    interval: 1m
    input_series:
      - {series: 'up{namespace="obs", job="aep-ingest-api"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-consumer"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-query-api"}', values: 1x200}
      - {series: 'aep_consumer_lag_seconds{namespace="obs", job="aep-query-api"}', values: 301800+60x30}
    promql_expr_test:
      - eval_time: 10m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPLagHigh"}', value: 1}
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPLagHigh"}', value: 1}
          - {labels: '{alertname="AEPLagNearRetention"}', value: 1}

  - name: upkeep falls behind, and keeps failing
    interval: 1m
    input_series:
      - {series: 'aep_upkeep_delay_seconds{namespace="obs", job="aep-consumer"}', values: 301x30}
      - {series: 'aep_upkeep_failures_total{namespace="obs", job="aep-consumer"}', values: 0+1x30}
    promql_expr_test:
      - eval_time: 11m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPUpkeepLate"}', value: 1}
          - {labels: '{alertname="AEPRoleDown"}', value: 3}
          - {labels: '{alertname="AEPLagUnknown"}', value: 1}
      - eval_time: 17m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPUpkeepLate"}', value: 1}
          - {labels: '{alertname="AEPUpkeepFailing"}', value: 1}
          - {labels: '{alertname="AEPRoleDown"}', value: 3}
          - {labels: '{alertname="AEPLagUnknown"}', value: 1}

  - name: a loss before the first scrape, and a dead letter later
    interval: 1m
    input_series:
      - {series: 'up{namespace="obs", job="aep-ingest-api"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-consumer"}', values: 1x200}
      - {series: 'up{namespace="obs", job="aep-query-api"}', values: 1x200}
      - {series: 'aep_consumer_lag_seconds{namespace="obs", job="aep-query-api"}', values: 0x200}
      - {series: 'aep_consumer_lost_records_total{namespace="obs", job="aep-consumer"}', values: 5x200}
      - {series: 'aep_consumer_dead_letters_total{namespace="obs", job="aep-consumer"}', values: 0x90 1x100}
    promql_expr_test:
      - eval_time: 1m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPDataLoss"}', value: 1}
      - {eval_time: 80m, expr: *firing, exp_samples: []}
      - eval_time: 95m
        expr: *firing
        exp_samples:
          - {labels: '{alertname="AEPDeadLetters"}', value: 1}
      - {eval_time: 160m, expr: *firing, exp_samples: []}
