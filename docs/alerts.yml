# Example Prometheus rules; see monitoring.md. Every worker reports the same ledger, hence `max by`.
groups:
  - name: wosk
    rules:
      - alert: WoskDown
        expr: up{job="wosk"} == 0 or absent(up{job="wosk"})
        for: 5m
        labels: { severity: page }
        annotations:
          summary: A wosk worker does not answer. Check its process and its log.

      - alert: WoskLedgerDown
        expr: wosk_ledger_up == 0
        for: 5m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.instance }} cannot read the ledger, so it captures and sends nothing.'

      - alert: WoskNotDelivering
        expr: max by (service, kind) (wosk_trouble{kind=~"temporal down|no worker|ledger behind|held|branch held|capture failed"}) == 1
        for: 2m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.service }}: {{ $labels.kind }}. wosk status says what to do.'

      # Every trouble that has no rule of its own, so that a new kind is never silent.
      - alert: WoskNeedsAPerson
        expr: max by (service, kind) (wosk_trouble{kind!~"temporal down|no worker|ledger behind|held|branch held|capture failed|capture stalled|backlog|paused"}) == 1
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: '{{ $labels.service }}: {{ $labels.kind }}, for an hour. wosk status says what to do.'

      - alert: WoskCaptureStalled
        expr: time() - max by (service) (wosk_last_capture_timestamp_seconds) > 900
        for: 5m
        labels: { severity: page }
        annotations:
          summary: No capture of {{ $labels.service }} has finished for 15 minutes. Run wosk doctor.

      - alert: WoskLagging
        expr: max by (service) (wosk_lag_seconds) > 900 unless max by (service) (wosk_paused) == 1
        for: 5m
        labels: { severity: page }
        annotations:
          summary: '{{ $labels.service }} has items pending for over 15 minutes. Its destination may be down.'

      - alert: WoskLeftPaused
        expr: max by (service) (wosk_paused) == 1
        for: 4h
        labels: { severity: ticket }
        annotations:
          summary: '{{ $labels.service }} has been paused for four hours. Run wosk resume when the work is over.'

      - alert: WoskOutcomeUnknown
        expr: max by (service) (wosk_errors{cause="outcome unknown"}) > 0
        for: 1h
        labels: { severity: ticket }
        annotations:
          summary: '{{ $value }} records of {{ $labels.service }} may or may not be in Protheus. Look there before any --force.'

      - alert: WoskErrorsRising
        expr: delta(max by (service) (wosk_items{situacao="4"})[30m:1m]) > 100
        labels: { severity: page }
        annotations:
          summary: Over 100 items of {{ $labels.service }} failed in half an hour. wosk status groups them by cause.

      - alert: WoskSlowDestination
        expr: histogram_quantile(0.95, sum by (service, le) (rate(wosk_delivery_duration_seconds_bucket[10m]))) > 20
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: One request in twenty of {{ $labels.service }} takes over 20 seconds.
