apiVersion: 1
providers:
  - name: streamtm
    type: file
    options: {path: /etc/grafana/dashboards}
