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
  SIGHTWORD_OPEN_COLLECTIONS: ${SIGHTWORD_OPEN_COLLECTIONS:-}
  SIGHTWORD_THREADS: ${SIGHTWORD_THREADS:-}

x-build: &build
  context: .
  dockerfile: services/Dockerfile

# With the profile `meaning` in COMPOSE_PROFILES, the images that use the model get its runtime.
x-extras: &extras
  EXTRAS: services${COMPOSE_PROFILES:+,meaning}

x-healthcheck: &healthcheck
  interval: 10s
  timeout: 10s
  start_period: 3m # an old processor needs the kernels compiled anew

x-worker: &worker
  <<: *sightword
  environment: &worker-environment
    <<: *environment
    SIGHTWORD_METRICS_HOST: 0.0.0.0
    SIGHTWORD_METRICS_PORT: "9100"
  healthcheck:
    <<: *healthcheck
    test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9100/healthz')"]

services:
  api:
    <<: *sightword
    image: sightword-api:0.2.0${COMPOSE_PROFILES:+-meaning}
    build: { <<: *build, target: api, args: *extras }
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
      SIGHTWORD_PATH_PREFIX: ${SIGHTWORD_PATH_PREFIX:-}
      SIGHTWORD_MAX_BACKLOG: ${SIGHTWORD_MAX_BACKLOG:-}
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]

  ingestion:
    <<: *worker
    image: sightword-ingestion:0.2.0
    build: { <<: *build, target: ingestion }
    command: [python, -m, sightword_ingestion]

  trainer:
    <<: *worker
    image: sightword-trainer:0.2.0${COMPOSE_PROFILES:+-meaning}
    build: { <<: *build, target: trainer, args: *extras }
    command: [python, -m, sightword_trainer]
    environment: # it alone downloads the model, and shares that through the bucket
      <<: *worker-environment
      HF_ENDPOINT:
      HF_TOKEN:
      SIGHTWORD_MODELS: ${SIGHTWORD_MODELS:+/models}
    volumes: ["${SIGHTWORD_MODELS:-models}:/models:ro"]

  indexer:
    <<: *worker
    image: sightword-indexer:0.2.0
    build: { <<: *build, target: indexer }
    command: [python, -m, sightword_indexer]

  backfill:
    <<: *worker
    image: sightword-backfill:0.2.0
    build: { <<: *build, target: backfill }
    command: [python, -m, sightword_backfill]

  embedder:
    <<: *worker
    profiles: [meaning]
    image: sightword-embedder:0.2.0-meaning
    build: { <<: *build, target: embedder, args: { EXTRAS: "services,meaning" } }
    command: [python, -m, sightword_embedder]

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
  models: # empty: it stands in for a folder of models
  store:
