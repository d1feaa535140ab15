# A lab server. docs/server.md explains it; .env.example lists what to set.
name: elmscreen

x-environment: &environment
  ELMSCREEN_DATABASE_URL: postgresql://elmscreen:${POSTGRES_PASSWORD:?Set it in .env}@postgres:5432/elmscreen
  ELMSCREEN_BROKER_URL: redis://:${REDIS_PASSWORD:?Set it in .env}@redis:6379/0
  ELMSCREEN_LOG_LEVEL: info

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-elmscreen: &elmscreen
  <<: *service
  build: .
  init: true
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

x-worker: &worker
  <<: *elmscreen
  environment: *environment
  volumes: ["kernels:/cache"]
  stop_grace_period: 60s
  healthcheck:
    test: [CMD, elmscreen, health, worker]
    interval: 60s
    start_period: 60s

services:
  postgres:
    <<: *service
    image: postgres:17
    user: postgres
    shm_size: 256m
    command: [postgres, -c, max_connections=300, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: elmscreen
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, elmscreen]
      interval: 5s
      start_period: 60s

  # It carries only wake-ups, so it needs no volume.
  redis:
    <<: *service
    image: redis:7
    user: redis
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  site:
    <<: *elmscreen
    command: [elmscreen, serve]
    ports: ["${SITE_PORT:-127.0.0.1:8000}:8000"]
    volumes: ["backups:/data"]
    environment:
      <<: *environment
      ELMSCREEN_PUBLIC_URL: ${ELMSCREEN_PUBLIC_URL:-http://localhost:8000}
      ELMSCREEN_SMTP_URL: ${ELMSCREEN_SMTP_URL:-}
      ELMSCREEN_MAIL_FROM: ${ELMSCREEN_MAIL_FROM:-}
      ELMSCREEN_WEBHOOK_URL: ${ELMSCREEN_WEBHOOK_URL:-}
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-127.0.0.1}
    healthcheck:
      test: [CMD, elmscreen, health, site]
      interval: 30s
      start_period: 30s

  worker:
    <<: *worker
    command: [elmscreen, worker, --device, cpu]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    build:
      context: .
      args: { EXTRA: "${CUDA_EXTRA:-cuda12}" }
    # One process feeds the card. The service above already has one for each core.
    command: [elmscreen, worker, --device, gpu, --workers, "1"]
    deploy:
      resources:
        reservations:
          devices:
            - { driver: nvidia, count: 1, capabilities: [gpu] }

volumes:
  database:
  kernels:
  backups:
