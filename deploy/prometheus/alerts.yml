groups:
  - name: starwire
    rules:
      - alert: StarwireDown
        expr: absent(starwire_leader)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No instance reports any stream.
          runbook: Read the last line that an instance logged, which names the cause and the remedy.

      - alert: StarwireRestarting
        expr: >-
          changes(process_start_time_seconds[30m]) > 2
          and on (job, instance) count_over_time(starwire_leader[30m])
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} keeps stopping and starting again."
          runbook: Read the last line that it logged before a restart, and see if it is killed for its memory.

      - alert: StarwireStopped
        expr: max by (stream) (starwire_stopped) == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stream }} has stopped for a person to decide."
          runbook: Run the command that its `stopped` log line names.

      - alert: StarwireNoLeader
        expr: max by (stream) (starwire_leader) == 0 unless max by (stream) (starwire_stopped) == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No instance leads {{ $labels.stream }}."
          runbook: Check that Kafka is up and the input topic exists. /readyz tells if a restore is under way.

      - alert: StarwireStalled
        expr: >-
          max by (stream) (starwire_lag_records and starwire_leader == 1) > 0
          and sum by (stream) (increase(starwire_batches_total[3m])) == 0
          or max by (stream) (starwire_blocked_seconds) > 180
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.stream }} has input waiting that it does not take."
          runbook: Look for a producer's open transaction on the input or a schema registry that is down, and restart the leader if /healthz fails.

      - alert: StarwireSlow
        expr: >-
          histogram_quantile(0.99,
          sum by (stream, le) (rate(starwire_record_latency_seconds_bucket[5m]))) > 5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Records of {{ $labels.stream }} wait more than 5 s for their commit."
          runbook: If lag is falling, wait. Otherwise find the slow stage on the dashboard, and raise --batch-size or split the stream.

      - alert: StarwireRecovering
        expr: sum by (stream) (increase(starwire_recoveries_total[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stream }} keeps going through recovery."
          runbook: Read `cause` in the `recovering` log lines. If a starved leader is being fenced, raise --session-timeout.

      - alert: StarwireNoStandby
        expr: count(count by (instance) (starwire_leader)) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One instance is left, and nothing can take over from it.
          runbook: Start another with the same settings.

      - alert: StarwireRedisBehind
        expr: >-
          max by (stream) (
          (starwire_redis_lag_batches > 100 or starwire_redis_up == 0) and starwire_leader == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Queries on {{ $labels.stream }} are stale or failing. Events still flow."
          runbook: Bring Redis back or give it more memory. The leader then repairs it.

      - alert: StarwireDeadLetters
        expr: >-
          sum by (stream) (rate(starwire_records_total{outcome="dead"}[10m]))
          / sum by (stream) (rate(starwire_records_total[10m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of the records of {{ $labels.stream }} cannot be used."
          runbook: Read `reason` on the dead-letter topic, mend the producer or pass --field, and send them again.

      - alert: StarwireWindowShortened
        expr: >-
          max by (stream) (
          starwire_effective_window_seconds / (starwire_window_seconds > 0) and starwire_leader == 1) < 0.9
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The cap on documents is cutting the stories of {{ $labels.stream }} short."
          runbook: Raise --max-documents if memory allows, or else shorten --window.
