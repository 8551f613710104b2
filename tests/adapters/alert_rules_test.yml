# For `promtool test rules`, beside a copy of the shipped alerts.yml. A sample is 15 s.
rule_files: [alerts.yml]
evaluation_interval: 15s
tests:
  - name: an incident pages at once, stays up through a restart, and ends when it closes
    interval: 15s
    input_series:
      - series: aepo_pipeline_incident_open{pipeline="a"}
        values: 0x3 1x3 stale _x10 1x4 0x4
      - series: aepo_pipeline_state{pipeline="a",state="stalled"}
        values: 0x3 1x3 stale _x10 1x4 0x4
      - series: aepo_pipeline_state{pipeline="a",state="steady"}
        values: 1x3 0x3 stale _x10 0x4 1x4
    alert_rule_test:
      - { alertname: AepoIncident, eval_time: 45s }
      - { alertname: AepoStalled, eval_time: 45s }
      - alertname: AepoIncident
        eval_time: 1m
        exp_alerts: &incident
          - exp_labels: { pipeline: a, severity: critical }
            exp_annotations:
              summary: "a: the wait is over or near its limit, or nothing is committed"
      - { alertname: AepoIncident, eval_time: 4m, exp_alerts: *incident }
      - alertname: AepoStalled
        eval_time: 4m
        exp_alerts:
          - exp_labels: { pipeline: a, state: stalled, severity: critical }
            exp_annotations: { summary: "a has a backlog and commits nothing, in one partition or in all" }
      - { alertname: AepoIncident, eval_time: 6m }
      - { alertname: AepoStalled, eval_time: 6m }

  - name: the text has the cause, the partition and the evidence
    interval: 15s
    input_series:
      - { series: 'aepo_pipeline_incident_open{pipeline="g=a"}', values: 1x4 }
      - series: aepo_pipeline_incident_cause{pipeline="g=a",cause="hot-partition",where="partition 5",evidence="Most went there."}
        values: 1x4
    alert_rule_test:
      - alertname: AepoIncident
        eval_time: 1m
        exp_alerts:
          - exp_labels: { pipeline: g=a, severity: critical }
            exp_annotations:
              summary: "g=a: the wait is over or near its limit, or nothing is committed. Cause: hot-partition, partition 5. Most went there."

  - name: only a breach that is near, lasting and still to come is warned of
    interval: 15s
    input_series:
      - { series: 'aepo_pipeline_breach_in_seconds{pipeline="near"}', values: 150-15x4 }
      - { series: 'aepo_pipeline_breach_in_seconds{pipeline="far"}', values: 900x4 }
      - { series: 'aepo_pipeline_breach_in_seconds{pipeline="past"}', values: 0x4 }
      - { series: 'aepo_pipeline_breach_in_seconds{pipeline="blip"}', values: _x4 20 }
    alert_rule_test:
      - alertname: AepoBreachAhead
        eval_time: 1m
        exp_alerts:
          - exp_labels: { pipeline: near, severity: warning }
            exp_annotations: { summary: near will pass its limit on the wait in 1m 30s }

  - name: advice that isn't followed, and a site that no longer fits
    interval: 15s
    input_series:
      - { series: 'aepo_pipeline_advised_consumers{pipeline="a"}', values: 12x70 }
      - { series: 'aepo_pipeline_consumers{pipeline="a"}', values: 4x70 }
      - { series: 'aepo_pipeline_advised_consumers{pipeline="b"}', values: 12x70 }
      - { series: 'aepo_pipeline_consumers{pipeline="b"}', values: 4x8 12x61 }
      - { series: 'aepo_pipeline_site_fits{pipeline="a"}', values: 0x70 }
      - { series: 'aepo_pipeline_site_fits{pipeline="b"}', values: 0x20 1x49 }
    alert_rule_test:
      - { alertname: AepoTooFewConsumers, eval_time: 4m }
      - alertname: AepoTooFewConsumers
        eval_time: 5m
        exp_alerts:
          - exp_labels: { pipeline: a, severity: warning }
            exp_annotations: { summary: a needs 12 consumers }
      - { alertname: AepoSiteNoLongerFits, eval_time: 14m }
      - alertname: AepoSiteNoLongerFits
        eval_time: 15m
        exp_alerts:
          - exp_labels: { pipeline: a, severity: info }
            exp_annotations: { summary: "The site of a no longer fits: run aepo fit again" }

  - name: silence is never taken for health
    interval: 15s
    input_series:
      - { series: 'aepo_pipeline_stale{pipeline="a"}', values: 1x24 }
      - { series: 'aepo_pipeline_stale{pipeline="warming"}', values: 1x4 0x19 }
      - { series: aepo_shadow_silence_seconds, values: 0+15x24 }
      - { series: 'up{job="aepo",instance="here"}', values: 0x24 }
      - { series: 'up{job="other",instance="there"}', values: 0x24 }
    alert_rule_test:
      - alertname: AepoReadingsStopped
        eval_time: 2m
        exp_alerts:
          - exp_labels: { pipeline: a, severity: warning }
            exp_annotations: { summary: "a has no recent reading, so nothing is known of it" }
      - { alertname: AepoHearsNothing, eval_time: 5m }
      - alertname: AepoHearsNothing
        eval_time: 6m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: aepo shadow has had no reading for 6m 0s }
      - { alertname: AepoShadowDown, eval_time: 1m }
      - alertname: AepoShadowDown
        eval_time: 2m
        exp_alerts:
          - exp_labels: { job: aepo, instance: here, severity: warning }
            exp_annotations: { summary: "aepo shadow at here can't be scraped" }
