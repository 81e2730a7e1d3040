# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
tests:
  - name: a healthy stream, with a short lag, a rare dead letter and one failure, raises nothing
    interval: 1m
    input_series:
      - {series: 'up{job="streamtm",instance="a"}', values: 1x30}
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="assigned"}', values: 0+60000x30}
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="dead_letter"}', values: 0+60x30}
      - {series: 'streamtm_consumer_lag{job="streamtm",instance="a",partition="0"}', values: 5000x30}
      - {series: 'streamtm_last_commit_timestamp_seconds{job="streamtm",instance="a"}', values: 0+60x30}
      - {series: 'streamtm_kafka_failures_total{job="streamtm",instance="a"}', values: 0x15 1x15}
      - {series: 'streamtm_events_total{job="streamtm",instance="a",type="drift"}', values: 2x30}
      - {series: 'streamtm_events_total{job="streamtm",instance="a",type="born"}', values: 0+5x30}
    promql_expr_test:
      - {expr: "count_over_time(ALERTS[30m])", eval_time: 30m, exp_samples: []}

  - name: a worker goes down
    interval: 1m
    input_series:
      - {series: 'up{job="streamtm",instance="a"}', values: 1x4 0x10}
    alert_rule_test:
      - {alertname: StreamtmDown, eval_time: 6m, exp_alerts: []}
      - alertname: StreamtmDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: streamtm, instance: a, severity: critical}
            exp_annotations: {summary: "A worker does not answer, or there is none."}

  - name: there is no worker
    interval: 1m
    alert_rule_test:
      - alertname: StreamtmDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {job: streamtm, severity: critical}
            exp_annotations: {summary: "A worker does not answer, or there is none."}

  - name: a is stalled, while b only has nothing to do
    interval: 1m
    input_series:
      - {series: 'streamtm_consumer_lag{job="streamtm",instance="a",partition="0"}', values: 0+100x10}
      - {series: 'streamtm_consumer_lag{job="streamtm",instance="b",partition="1"}', values: 0x10}
      - {series: 'streamtm_last_commit_timestamp_seconds{job="streamtm",instance="a"}', values: 0x10}
      - {series: 'streamtm_last_commit_timestamp_seconds{job="streamtm",instance="b"}', values: 0x10}
    alert_rule_test:
      - {alertname: StreamtmStalled, eval_time: 3m, exp_alerts: []}
      - alertname: StreamtmStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {job: streamtm, instance: a, severity: critical}
            exp_annotations: {summary: "a has posts waiting, and commits nothing."}

  - name: two workers are two minutes behind
    interval: 1m
    input_series:
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="assigned"}', values: 0+3000x20}
      - {series: 'streamtm_posts_total{job="streamtm",instance="b",outcome="assigned"}', values: 0+3000x20}
      - {series: 'streamtm_consumer_lag{job="streamtm",instance="a",partition="0"}', values: 0x9 8000x10}
      - {series: 'streamtm_consumer_lag{job="streamtm",instance="b",partition="1"}', values: 0x9 4000x10}
    alert_rule_test:
      - {alertname: StreamtmLagging, eval_time: 13m, exp_alerts: []}
      - alertname: StreamtmLagging
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: streamtm, severity: warning}
            exp_annotations: {summary: The workers are 2m 0s behind the input.}

  - name: the feed stops
    interval: 1m
    input_series:
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="assigned"}', values: 0+100x5 500x20}
    alert_rule_test:
      - {alertname: StreamtmNoPosts, eval_time: 17m, exp_alerts: []}
      - alertname: StreamtmNoPosts
        eval_time: 21m
        exp_alerts:
          - exp_labels: {job: streamtm, severity: warning}
            exp_annotations: {summary: "No post has been read for 15 minutes. Is the feed running?"}

  - name: a tenth of the input is broken
    interval: 1m
    input_series:
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="assigned"}', values: 0+900x10}
      - {series: 'streamtm_posts_total{job="streamtm",instance="a",outcome="dead_letter"}', values: 0+100x10}
    alert_rule_test:
      - alertname: StreamtmDeadLetters
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: streamtm, severity: warning}
            exp_annotations: {summary: 10% of the input records are broken; the dead letters say why.}

  - name: Kafka fails again and again
    interval: 1m
    input_series:
      - {series: 'streamtm_kafka_failures_total{job="streamtm",instance="a"}', values: 0+1x10}
    alert_rule_test:
      - alertname: StreamtmKafkaFailures
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: streamtm, instance: a, severity: warning}
            exp_annotations: {summary: a keeps going back to its last commit.}

  - name: a drift and a burst come and go
    interval: 1m
    input_series:
      - {series: 'streamtm_events_total{job="streamtm",instance="a",type="drift"}', values: 0x4 1x20}
      - series: 'streamtm_topic_burst_ratio{job="streamtm",instance="a",topic="0-17",label="ferry fog"}'
        values: _x5 6.5x2 stale
    alert_rule_test:
      - alertname: StreamtmDrift
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: streamtm, severity: info}
            exp_annotations: {summary: The stream as a whole has changed.}
      - alertname: StreamtmBurst
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job: streamtm, topic: 0-17, label: ferry fog, severity: info}
            exp_annotations: {summary: ferry fog has 6.5 times its usual share.}
      - {alertname: StreamtmDrift, eval_time: 20m, exp_alerts: []}
      - {alertname: StreamtmBurst, eval_time: 20m, exp_alerts: []}
