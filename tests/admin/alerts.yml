# For `promtool test rules`: each alert fires for the cluster that is ill, and not for the one that is well.
rule_files: [../../deploy/admin/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="gatehold",instance="well"}', values: 1x30}
      - {series: 'gatehold_redis_up{instance="well"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="well",role="gateway"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="well",role="login"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="well",role="world",process="world-1"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="well",role="world",process="world-2"}', values: 0x30}
      - {series: 'gatehold_uptime_seconds{instance="well",process="world-1"}', values: 0+60x30}
      - {series: 'gatehold_uptime_seconds{instance="well",process="world-2"}', values: 0+60x30}
      - {series: 'gatehold_uptime_seconds{instance="well",process="login-1"}', values: 0+60x30}
      - {series: 'gatehold_uptime_seconds{instance="well",process="gateway-1"}', values: 0+60x30}
      - {series: 'gatehold_tick_seconds_bucket{instance="well",le="0.05"}', values: 0+1199x30}
      - {series: 'gatehold_tick_seconds_count{instance="well"}', values: 0+1200x30}
      - {series: 'gatehold_commit_seconds_bucket{instance="well",le="0.25"}', values: 0+100x30}
      - {series: 'gatehold_commit_seconds_bucket{instance="well",le="+Inf"}', values: 0+100x30}
      - {series: 'gatehold_queued_bytes{instance="well"}', values: 900x30}
      - {series: 'gatehold_logins_queued{instance="well"}', values: 0x30}
      - {series: 'gatehold_drops_total{instance="well",reason="closed"}', values: 0+600x30}

      - {series: 'up{job="gatehold",instance="dark"}', values: 0x30}
      - {series: 'gatehold_redis_up{instance="cut"}', values: 0x30}
      - {series: 'gatehold_redis_up{instance="ill"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="ill",role="redis"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="ill",role="gateway"}', values: 1x30}
      - {series: 'gatehold_process_ready{instance="ill",role="login"}', values: 1x30}
      - {series: 'gatehold_uptime_seconds{instance="ill",process="world-1"}', values: 5x30}
      - {series: 'gatehold_uptime_seconds{instance="ill",process="world-2"}', values: 5x30}
      - {series: 'gatehold_uptime_seconds{instance="ill",process="world-3"}', values: 5x30}
      - {series: 'gatehold_uptime_seconds{instance="ill",process="world-4"}', values: 5x30}
      - {series: 'gatehold_tick_seconds_bucket{instance="ill",le="0.05"}', values: 0+1100x30}
      - {series: 'gatehold_tick_seconds_count{instance="ill"}', values: 0+1200x30}
      - {series: 'gatehold_commit_seconds_bucket{instance="ill",le="0.25"}', values: 0+50x30}
      - {series: 'gatehold_commit_seconds_bucket{instance="ill",le="0.5"}', values: 0+100x30}
      - {series: 'gatehold_commit_seconds_bucket{instance="ill",le="+Inf"}', values: 0+100x30}
      - {series: 'gatehold_queued_bytes{instance="ill"}', values: 2000000x30}
      - {series: 'gatehold_logins_queued{instance="ill"}', values: 7x30}
      - {series: 'gatehold_drops_total{instance="ill",reason="slow_reader"}', values: 0+600x30}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 25m
        exp_samples:
          - {labels: '{alertname="GateholdUnwatched",instance="dark"}', value: 1}
          - {labels: '{alertname="GateholdRedisAway",instance="cut"}', value: 1}
          - {labels: '{alertname="GateholdRoleMissing",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdProcessesRestarting",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdTicksLate",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdCommitsSlow",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdQueuesFull",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdLoginsQueued",instance="ill"}', value: 1}
          - {labels: '{alertname="GateholdDroppingPlayers",instance="ill"}', value: 1}
