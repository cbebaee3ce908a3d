# Errand on one Docker host. See docs/deploying.md.
#   ERRAND_PROJECT=/path/to/project docker compose up --build --wait --scale worker=3
name: errand

x-errand: &errand
  build: .
  init: true
  restart: unless-stopped
  # It must be able to write to the project folder.
  user: ${ERRAND_USER:-1000:1000}
  volumes:
    # One folder for every container, so they share agents, data, output/ and the result store in .errand/.
    - type: bind
      source: ${ERRAND_PROJECT:-./examples/starter}
      target: /project
      bind: { create_host_path: false }
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: default
    ERRAND_DATABASE_URL: postgres://errand:${POSTGRES_PASSWORD:-errand}@postgres:5432/errand
    # Passed on only when set. The project's own .env is read too.
    ERRAND_MODEL:
    OPENAI_API_KEY:
    OPENAI_BASE_URL:
  extra_hosts: ["host.docker.internal:host-gateway"]
  depends_on:
    postgres: { condition: service_healthy }
    temporal: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }
  healthcheck:
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8700/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    interval: 15s
    timeout: 10s
    start_period: 60s

x-job: &job
  image: temporalio/admin-tools:1.31.0
  entrypoint: [/bin/sh]
  volumes: ["./deploy:/deploy:ro"]

services:
  worker:
    <<: *errand
    command: [worker, --health-port, "8700"]
    # A worker gives its calls in flight five minutes. Killed sooner, a write among them would need a person.
    stop_grace_period: 5m30s

  api:
    <<: *errand
    command: [serve, --host, 0.0.0.0, --port, "8700"]
    ports: ["127.0.0.1:8700:8700"]

  postgres:
    image: pgvector/pgvector:pg16
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-errand}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, since the server that runs the first start's SQL listens on a socket only.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, errand]
      interval: 3s
      retries: 40

  temporal-schema:
    <<: *job
    command: [/deploy/temporal-schema.sh]
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-errand}
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: errand
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-errand}
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/errand.yaml
    volumes: ["./deploy/temporal-settings.yaml:/etc/temporal/errand.yaml:ro"]
    ports: ["127.0.0.1:7233:7233"]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 3s
      retries: 60

  temporal-namespace:
    <<: *job
    command: [/deploy/temporal-namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_NAMESPACE: default
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ["127.0.0.1:8233:8080"]
    depends_on:
      temporal: { condition: service_healthy }

volumes:
  postgres:
