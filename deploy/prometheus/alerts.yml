# Workers that share a --name should share a job.
groups:
  - name: streamtm-health
    rules:
      - alert: StreamtmDown
        expr: up{job="streamtm"} == 0 or absent(up{job="streamtm"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A worker does not answer, or there is none.
      - alert: StreamtmStalled
        expr: |
          sum by (job, instance) (streamtm_consumer_lag) > 0
          and on (job, instance) time() - streamtm_last_commit_timestamp_seconds > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has posts waiting, and commits nothing."
      - alert: StreamtmLagging
        # In seconds of work, so that it suits a stream of any rate. A stalled worker has its own alert.
        expr: |
          sum by (job) (streamtm_consumer_lag) / (sum by (job) (rate(streamtm_posts_total[5m])) > 0) > 60
          and sum by (job) (streamtm_consumer_lag) > 1000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The workers are {{ $value | humanizeDuration }} behind the input."
      - alert: StreamtmNoPosts
        expr: sum by (job) (increase(streamtm_posts_total[10m])) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No post has been read for 15 minutes. Is the feed running?
      - alert: StreamtmDeadLetters
        expr: |
          sum by (job) (rate(streamtm_posts_total{outcome="dead_letter"}[5m]))
          / sum by (job) (rate(streamtm_posts_total[5m])) > 0.01
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the input records are broken; the dead letters say why."
      - alert: StreamtmKafkaFailures
        expr: increase(streamtm_kafka_failures_total[10m]) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps going back to its last commit."
  - name: streamtm-stream
    rules:
      - alert: StreamtmDrift
        expr: sum by (job) (increase(streamtm_events_total{type="drift"}[10m])) > 0
        labels: {severity: info}
        annotations:
          summary: The stream as a whole has changed.
      - alert: StreamtmBurst
        expr: max by (job, topic, label) (streamtm_topic_burst_ratio)
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.label }} has {{ $value | printf "%.1f" }} times its usual share.'
