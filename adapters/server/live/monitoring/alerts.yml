# Alert rules for the metrics of `aepo shadow --site`. List this file under rule_files.
# AepoShadowDown expects the scrape job to be named aepo.
groups:
  - name: aepo
    rules:
      # An incident already rides out noise. keep_firing_for is left out for older servers,
      # so last_over_time keeps these two alerts up while aepo restarts.
      - alert: AepoIncident
        expr: last_over_time(aepo_pipeline_incident_open[5m]) == 1
        labels:
          severity: critical
        annotations:
          # The cause is looked up, since as a label it would page again whenever it changed.
          summary: >-
            {{ $labels.pipeline }}: the wait is over or near its limit, or nothing is committed
            {{- with printf "aepo_pipeline_incident_cause{pipeline=%q}" $labels.pipeline | query }}
            {{- with first . }}. Cause: {{ .Labels.cause }}{{ with .Labels.where }}, {{ . }}{{ end }}.
            {{- with .Labels.evidence }} {{ . }}{{ end }}{{ end }}{{ end }}

      - alert: AepoStalled
        expr: last_over_time(aepo_pipeline_state{state="stalled"}[5m]) == 1
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.pipeline }} has a backlog and commits nothing, in one partition or in all"

      - alert: AepoBreachAhead
        expr: 0 < aepo_pipeline_breach_in_seconds < 300
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pipeline }} will pass its limit on the wait in {{ $value | humanizeDuration }}"

      - alert: AepoTooFewConsumers
        expr: aepo_pipeline_advised_consumers > aepo_pipeline_consumers
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pipeline }} needs {{ $value }} consumers"

      - alert: AepoSiteNoLongerFits
        expr: aepo_pipeline_site_fits == 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The site of {{ $labels.pipeline }} no longer fits: run aepo fit again"

      - alert: AepoReadingsStopped
        expr: aepo_pipeline_stale == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.pipeline }} has no recent reading, so nothing is known of it"

      - alert: AepoHearsNothing
        expr: aepo_shadow_silence_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "aepo shadow has had no reading for {{ $value | humanizeDuration }}"

      - alert: AepoShadowDown
        expr: up{job="aepo"} == 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "aepo shadow at {{ $labels.instance }} can't be scraped"
