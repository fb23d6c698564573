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
          summary: '{{ $value }} cupons may or may not be in Protheus. Look there before any --force.'

      - alert: WoskErrorsRising
        expr: delta(max by (service) (wosk_items{situacao="4"})[30m:1m]) > 100
        labels: { severity: page }
        annotations:
          summary: Over 100 items of {{ $labels.service }} failed in half an hour. wosk status groups them by cause.

      - alert: WoskItemStuck
        expr: max by (service, situacao) (wosk_oldest_age_seconds{situacao=~"1|3|5"}) > 43200
        labels: { severity: ticket }
        annotations:
          summary: An item of {{ $labels.service }} has been in situação {{ $labels.situacao }} for 12 hours.

      - alert: WoskSlowDestination
        expr: histogram_quantile(0.95, sum by (service, le) (rate(wosk_delivery_duration_seconds_bucket[10m]))) > 20
        for: 15m
        labels: { severity: ticket }
        annotations:
          summary: One request in twenty of {{ $labels.service }} takes over 20 seconds.

      - alert: WoskFollowUpsFailing
        expr: max by (service) (wosk_follow_ups_pending) > 0
        for: 2h
        labels: { severity: ticket }
        annotations:
          summary: A statement that marks delivered cupons in LINX keeps failing. Look for "follow-up failed" in the log.

      - alert: WoskReportNotMailed
        expr: max by (service) (wosk_report_failed) == 1
        labels: { severity: ticket }
        annotations:
          summary: The failure report of {{ $labels.service }} missed a recipient. wosk report says why.
