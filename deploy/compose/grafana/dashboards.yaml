apiVersion: 1
providers:
  - name: interlock
    type: file
    options: {path: /etc/grafana/dashboards}
