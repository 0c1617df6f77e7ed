global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: interlock
    static_configs:
      - targets: ["worker-1:8080", "worker-2:8080"]
        labels: {namespace: compose} # the dashboard shows one namespace at a time
