# Alert rules for Prometheus. docs/monitoring.md has the metrics.
groups:
  - name: gatehold
    rules:
      - alert: GateholdUnwatched
        expr: up{job="gatehold"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: The admin port gives no metrics. Check `gatehold admin` and the token.
      - alert: GateholdRedisAway
        expr: gatehold_redis_up == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Redis does not answer. Nobody can log in, and nothing of value can change.
      - alert: GateholdRoleMissing
        expr: |
          gatehold_redis_up == 1 unless on (instance)
            count by (instance) (max by (instance, role) (gatehold_process_ready{role!="redis"}) == 1) == 3
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: No gateway, no login process or no shard is ready. See `gatehold status`.
      - alert: GateholdProcessesRestarting
        # A process gets a new id each time that it starts.
        expr: count by (instance) (max_over_time(gatehold_uptime_seconds[15m]) < 120) > 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Processes keep ending soon after they start. See their logs.
      - alert: GateholdTicksLate
        expr: |
          1 - rate(gatehold_tick_seconds_bucket{le="0.05"}[5m]) / ignoring (le) rate(gatehold_tick_seconds_count[5m])
            > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the ticks of {{ $labels.process }} pass 50 ms. Add a shard, and run `gatehold rebalance`.
      - alert: GateholdCommitsSlow
        expr: histogram_quantile(0.99, rate(gatehold_commit_seconds_bucket[5m])) > 0.25
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Players on {{ $labels.process }} wait over 250 ms for items and gold. Check Redis's disk.
      - alert: GateholdQueuesFull
        expr: gatehold_queued_bytes > 1e6
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 1 MB of requests wait in {{ $labels.process }}. `gatehold sessions NAME` shows a player's share.
      - alert: GateholdLoginsQueued
        expr: sum by (instance) (gatehold_logins_queued) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Players have been queueing for 10 minutes. Add shards, and raise players-max.
      - alert: GateholdDroppingPlayers
        expr: sum by (instance, reason) (rate(gatehold_drops_total{reason=~"slow_reader|full"}[5m])) > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Gateways drop over one client a second, for the reason {{ $labels.reason }}.
