# Two workers, Postgres, Prometheus and Grafana, for trying Interlock. Only loopback ports are published.
name: interlock

x-worker: &worker
  build: ../..
  environment:
    INTERLOCK_CONFIG: /app/interlock.toml
    INTERLOCK_DATABASE_URL: postgresql://interlock:interlock@postgres/interlock
    INTERLOCK_ADMIN_TOKEN: ${INTERLOCK_ADMIN_TOKEN:?set it to a long random text}
  volumes: ["./app:/app:ro"]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 90s # longer than drain_timeout
  depends_on:
    postgres: {condition: service_healthy}

services:
  worker-1:
    <<: *worker
    command: [interlock, serve, --host=0.0.0.0, --port=8080, --name=worker-1]
    ports: ["127.0.0.1:8080:8080"]

  worker-2:
    <<: *worker
    command: [interlock, serve, --host=0.0.0.0, --port=8080, --name=worker-2]
    ports: ["127.0.0.1:8081:8080"]

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: interlock
      POSTGRES_PASSWORD: interlock
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, since the image's first start runs a temporary server on the socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=interlock]
      interval: 2s
      retries: 30

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../../helm/interlock/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/interlock.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/interlock.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/interlock.yaml:ro
      - ../../helm/interlock/files/dashboard.json:/etc/grafana/dashboards/interlock.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  postgres:
