# For `promtool test rules`. Each case differs from a healthy deployment in one way, and lists every
# alert that then fires.
rule_files: [../../deploy/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - name: healthy, with stale gauges on the standby
    interval: 1m
    input_series:
      - &leader {series: 'starwire_leader{stream="news", instance="a"}', values: 1x40}
      - &standby {series: 'starwire_leader{stream="news", instance="b"}', values: 0x40}
      - {series: 'starwire_stopped{stream="news", instance="a"}', values: 0x40}
      - {series: 'starwire_lag_records{stream="news", instance="a"}', values: 20x40}
      - {series: 'starwire_batches_total{stream="news", instance="a"}', values: 0+60x40}
      - {series: 'starwire_recoveries_total{stream="news", instance="a"}', values: 0x35 1x4}
      - {series: 'starwire_redis_up{stream="news", instance="a"}', values: 1x40}
      - {series: 'starwire_redis_up{stream="news", instance="b"}', values: 0x40}
      - {series: 'starwire_redis_lag_batches{stream="news", instance="a"}', values: 2x40}
      - &applied
        series: 'starwire_records_total{stream="news", instance="a", outcome="applied"}'
        values: 0+100x40
      - {series: 'starwire_records_total{stream="news", instance="a", outcome="dead"}', values: 0+1x40}
      - {series: 'starwire_record_latency_seconds_bucket{stream="news", le="1"}', values: 0+100x40}
      - {series: 'starwire_record_latency_seconds_bucket{stream="news", le="+Inf"}', values: 0+100x40}
      - &window {series: 'starwire_window_seconds{stream="news", instance="a"}', values: 1000x40}
      - {series: 'starwire_effective_window_seconds{stream="news", instance="a"}', values: 1000x40}
      - {series: 'starwire_window_seconds{stream="news", instance="b"}', values: 1000x40}
      - {series: 'starwire_effective_window_seconds{stream="news", instance="b"}', values: 0x40}
    promql_expr_test:
      - &firing {expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: 40m}

  - name: idle
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_lag_records{stream="news", instance="a"}', values: 0x40}
      - &no_batches {series: 'starwire_batches_total{stream="news", instance="a"}', values: 7x40}
    promql_expr_test: [*firing]

  - name: a failover that takes a minute
    interval: 1m
    input_series:
      - {series: 'starwire_leader{stream="news", instance="a"}', values: 1x38 0 0}
      - *standby
    promql_expr_test: [*firing]

  - name: no instance
    interval: 1m
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireDown"}', value: 1}]

  - name: stopped
    interval: 1m
    input_series:
      - {series: 'starwire_leader{stream="news", instance="a"}', values: 0x40}
      - *standby
      - {series: 'starwire_stopped{stream="news", instance="a"}', values: 1x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireStopped"}', value: 1}]

  - name: no leader
    interval: 1m
    input_series:
      - {series: 'starwire_leader{stream="news", instance="a"}', values: 0x40}
      - *standby
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireNoLeader"}', value: 1}]

  - name: input waits
    interval: 1m
    input_series:
      - *leader
      - *standby
      - *no_batches
      - {series: 'starwire_lag_records{stream="news", instance="a"}', values: 500x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireStalled"}', value: 1}]

  - name: slow
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_record_latency_seconds_bucket{stream="news", instance="a", le="5"}', values: 0+90x40}
      - {series: 'starwire_record_latency_seconds_bucket{stream="news", instance="a", le="10"}', values: 0+100x40}
      - {series: 'starwire_record_latency_seconds_bucket{stream="news", instance="a", le="+Inf"}', values: 0+100x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireSlow"}', value: 1}]

  - name: a recovery each minute
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_recoveries_total{stream="news", instance="a"}', values: 0+1x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireRecovering"}', value: 1}]

  - name: one instance
    interval: 1m
    input_series:
      - *leader
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireNoStandby"}', value: 1}]

  - name: Redis is down
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_redis_up{stream="news", instance="a"}', values: 0x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireRedisBehind"}', value: 1}]

  - name: Redis is full
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_redis_up{stream="news", instance="a"}', values: 1x40}
      - {series: 'starwire_redis_lag_batches{stream="news", instance="a"}', values: 0+60x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireRedisBehind"}', value: 1}]

  - name: a broken producer
    interval: 1m
    input_series:
      - *leader
      - *standby
      - *applied
      - {series: 'starwire_records_total{stream="news", instance="a", outcome="dead"}', values: 0+10x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireDeadLetters"}', value: 1}]

  - name: the cap bites
    interval: 1m
    input_series:
      - *leader
      - *standby
      - *window
      - {series: 'starwire_effective_window_seconds{stream="news", instance="a"}', values: 500x40}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireWindowShortened"}', value: 1}]

  - name: an open transaction holds one partition, while the others flow
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'starwire_lag_records{stream="news", instance="a"}', values: 20x40}
      - {series: 'starwire_batches_total{stream="news", instance="a"}', values: 0+60x40}
      - {series: 'starwire_blocked_seconds{stream="news", instance="a"}', values: 0x33 60+60x6}
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireStalled"}', value: 1}]

  - name: an instance restarts in a loop, and is seen now and then
    interval: 1m
    input_series:
      - *leader
      - series: 'starwire_leader{stream="news", instance="b"}'
        values: 0x30 stale _ 0 stale 0 stale _ 0 stale _
      - series: 'process_start_time_seconds{instance="b"}'
        values: 1x30 stale _ 2 stale 3 stale _ 4 stale _
    promql_expr_test:
      - <<: *firing
        exp_samples: [{labels: '{alertname="StarwireRestarting"}', value: 1}]

  - name: one restart, and another program's loop
    interval: 1m
    input_series:
      - *leader
      - *standby
      - {series: 'process_start_time_seconds{instance="a"}', values: 1x30 2x9}
      - {series: 'process_start_time_seconds{instance="other"}', values: 0+1x40}
    promql_expr_test: [*firing]
