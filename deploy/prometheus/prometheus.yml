global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: streamtm
    # One address for each worker, however many there are.
    dns_sd_configs:
      - {names: [worker], type: A, port: 9464, refresh_interval: 10s}
