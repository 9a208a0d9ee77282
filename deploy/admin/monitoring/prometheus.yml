# Prometheus for a cluster on this machine. One admin port has the metrics of all processes.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: gatehold
    authorization: {credentials_file: metrics-token} # The file that --metrics-token-file names.
    static_configs:
      - targets: ["127.0.0.1:7190"]
