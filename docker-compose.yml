# `make up` writes the secrets to .env and starts this. docs/deployment.md lists the settings.
name: sightword

x-service: &service
  restart: unless-stopped
  stop_grace_period: 30s
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local # rotated, unlike the default

x-sightword: &sightword
  <<: *service
  init: true
  cap_drop: [ALL]
  depends_on:
    redis: { condition: service_healthy }
    minio: { condition: service_healthy }

x-environment: &environment
  SIGHTWORD_S3_URL: http://minio:9000
  SIGHTWORD_S3_ACCESS_KEY: sightword
  SIGHTWORD_S3_SECRET_KEY: ${SIGHTWORD_S3_SECRET_KEY:?run make up, which writes it to .env}
  SIGHTWORD_REDIS_URL: redis://redis:6379/0
  SIGHTWORD_REDIS_PASSWORD: ${SIGHTWORD_REDIS_PASSWORD:?run make up, which writes it to .env}
  SIGHTWORD_CACHE: /var/cache/sightword
  SIGHTWORD_GRACE_SECONDS: ${SIGHTWORD_GRACE_SECONDS:-}
  SIGHTWORD_LOG_LEVEL: ${SIGHTWORD_LOG_LEVEL:-}

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 10s
  start_period: 3m # the first start compiles the kernels

x-worker: &worker
  <<: *sightword
  environment:
    <<: *environment
    SIGHTWORD_THREADS: ${SIGHTWORD_THREADS:-}
    SIGHTWORD_METRICS_HOST: 0.0.0.0
    SIGHTWORD_METRICS_PORT: "9100"
  healthcheck:
    <<: *healthcheck
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9100/healthz')"]

services:
  api:
    <<: *sightword
    image: sightword-api:0.1.0
    build: { context: ., dockerfile: services/Dockerfile, target: api }
    command: [python, -m, sightword_api]
    ports: ["${SIGHTWORD_PUBLISH:-127.0.0.1}:${SIGHTWORD_PORT:-8000}:8000"]
    environment:
      <<: *environment
      SIGHTWORD_HOST: 0.0.0.0
      SIGHTWORD_PORT: "8000"
      SIGHTWORD_API_KEY: ${SIGHTWORD_API_KEY:?run make up, which writes it to .env}
      SIGHTWORD_READ_KEY: ${SIGHTWORD_READ_KEY:-}
      SIGHTWORD_API_WORKERS: ${SIGHTWORD_API_WORKERS:-}
      SIGHTWORD_CORS_ORIGINS: ${SIGHTWORD_CORS_ORIGINS:-}
      SIGHTWORD_MAX_BACKLOG: ${SIGHTWORD_MAX_BACKLOG:-}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]

  ingestion:
    <<: *worker
    image: sightword-ingestion:0.1.0
    build: { context: ., dockerfile: services/Dockerfile, target: ingestion }
    command: [python, -m, sightword_ingestion]

  trainer:
    <<: *worker
    image: sightword-trainer:0.1.0
    build: { context: ., dockerfile: services/Dockerfile, target: trainer }
    command: [python, -m, sightword_trainer]

  indexer:
    <<: *worker
    image: sightword-indexer:0.1.0
    build: { context: ., dockerfile: services/Dockerfile, target: indexer }
    command: [python, -m, sightword_indexer]

  # Holds only wake-ups and leases, so it keeps nothing on disk.
  redis:
    <<: *service
    image: redis:8-alpine
    user: redis
    cap_drop: [ALL]
    command: [redis-server, --save, "", --requirepass, "${SIGHTWORD_REDIS_PASSWORD}"]
    tmpfs: [/data]
    environment:
      REDISCLI_AUTH: ${SIGHTWORD_REDIS_PASSWORD}
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 5s

  # The only state of the whole stack. The default image is a maintained fork of MinIO.
  minio:
    <<: *service
    image: ${SIGHTWORD_MINIO_IMAGE:-pgsty/silo:RELEASE.2026-10-26T00-00-00Z}
    command: [server, /data]
    volumes: ["store:/data"]
    environment:
      MINIO_ROOT_USER: sightword
      MINIO_ROOT_PASSWORD: ${SIGHTWORD_S3_SECRET_KEY}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
      # Drops a client that freezes in the middle of a transfer, and with it its lock on the key.
      MINIO_IDLE_TIMEOUT: 10s
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 5s

volumes:
  store:
