# docker compose up --build --scale worker=4. docs/how-to/deployment.md lists what goes in .env.

# Unless DESKQ_WORKER_KEY is set, the API makes one up, and shares it through a volume.
x-with-worker-key: &with-worker-key
  - sh
  - -c
  - |
    [ "$$DESKQ_WORKER_KEY" ] || [ -s /keys/worker ] ||
      (umask 077; head -c 24 /dev/urandom | base64 > /keys/worker)
    DESKQ_WORKER_KEY=$${DESKQ_WORKER_KEY:-$$(cat /keys/worker)} exec "$$@"
  - sh

services:
  redis:
    image: redis:7.4
    command:
      - redis-server
      - --appendonly
      - "yes"
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?Set REDIS_PASSWORD to a long string of letters and digits}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: [redis:/data]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

  api:
    build: { context: ., target: api }
    entrypoint: *with-worker-key
    command: [deskq, api, --host, 0.0.0.0, --port, "8000"]
    environment:
      DESKQ_REDIS_URL: redis://:${REDIS_PASSWORD}@redis:6379/0
      DESKQ_API_KEY: ${DESKQ_API_KEY:?Set DESKQ_API_KEY to a long random string}
      DESKQ_SECRET_KEY: ${DESKQ_SECRET_KEY:-}
      DESKQ_OLD_SECRET_KEY: ${DESKQ_OLD_SECRET_KEY:-}
      DESKQ_BLOB_URL: ${DESKQ_BLOB_URL:-}
      DESKQ_KEEP_SECONDS: ${DESKQ_KEEP_SECONDS:-}
      DESKQ_KEEP_PICTURES_SECONDS: ${DESKQ_KEEP_PICTURES_SECONDS:-}
      DESKQ_LEASE_SECONDS: ${DESKQ_LEASE_SECONDS:-}
      DESKQ_MAX_QUEUED: ${DESKQ_MAX_QUEUED:-}
      # With no value, these are left unset unless they are given.
      TZ:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_REGION:
      AWS_ENDPOINT:
      AWS_ALLOW_HTTP:
      DESKQ_FILE_QUOTA: ${DESKQ_FILE_QUOTA:-}
      DESKQ_METRICS_NEED_KEY: ${DESKQ_METRICS_NEED_KEY:-}
      DESKQ_WORKER_KEY: ${DESKQ_WORKER_KEY:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [blobs:/data, worker-key:/keys]
    depends_on:
      redis: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:8000/readyz")
      interval: 5s
    restart: unless-stopped

  worker:
    build: { context: ., target: worker }
    entrypoint: *with-worker-key
    command: [deskq, worker, --virtual, 1280x800]
    environment:
      DESKQ_URL: http://api:8000
      DESKQ_WORKER_KEY: ${DESKQ_WORKER_KEY:-}
      DESKQ_DESKTOP_USER: desktop
      DESKQ_PROVIDER: ${DESKQ_PROVIDER:-}
      DESKQ_DIALECT: ${DESKQ_DIALECT:-}
      DESKQ_MODEL: ${DESKQ_MODEL:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      ANTHROPIC_BASE_URL: ${ANTHROPIC_BASE_URL:-}
      ANTHROPIC_API_KEY: ${ANTHROPIC_API_KEY:-}
      AZURE_OPENAI_ENDPOINT: ${AZURE_OPENAI_ENDPOINT:-}
      AZURE_OPENAI_API_KEY: ${AZURE_OPENAI_API_KEY:-}
      GEMINI_API_KEY: ${GEMINI_API_KEY:-}
      MISTRAL_API_KEY: ${MISTRAL_API_KEY:-}
      OPENROUTER_API_KEY: ${OPENROUTER_API_KEY:-}
      DESKQ_REQUEST_SECONDS: ${DESKQ_REQUEST_SECONDS:-}
      DESKQ_CONTEXT_WINDOW: ${DESKQ_CONTEXT_WINDOW:-}
      DESKQ_ANSWER_RESERVE: ${DESKQ_ANSWER_RESERVE:-}
      DESKQ_MOST_IMAGES: ${DESKQ_MOST_IMAGES:-}
      DESKQ_COORDINATES: ${DESKQ_COORDINATES:-}
      DESKQ_ACTIONS_PER_TURN: ${DESKQ_ACTIONS_PER_TURN:-}
      DESKQ_READ_SCREEN: ${DESKQ_READ_SCREEN:-}
      DESKQ_STORE: ${DESKQ_STORE:-}
      DESKQ_TRUNCATION: ${DESKQ_TRUNCATION:-}
      DESKQ_EXTRA_BODY: ${DESKQ_EXTRA_BODY:-}
      DESKQ_PRICES: ${DESKQ_PRICES:-}
      DESKQ_IMAGE_FORMAT: ${DESKQ_IMAGE_FORMAT:-}
      DESKQ_IMAGE_WIDTH: ${DESKQ_IMAGE_WIDTH:-}
      DESKQ_IMAGE_PIXELS: ${DESKQ_IMAGE_PIXELS:-}
      DESKQ_IMAGE_DETAIL: ${DESKQ_IMAGE_DETAIL:-}
      DESKQ_SCREENSHOTS_KEPT: ${DESKQ_SCREENSHOTS_KEPT:-}
      DESKQ_APPS: ${DESKQ_APPS:-}
      DESKQ_KEEP_SECONDS: ${DESKQ_KEEP_SECONDS:-}
      DESKQ_KEEP_DESKTOP: ${DESKQ_KEEP_DESKTOP:-}
      DESKQ_SPARE_DESKTOP: ${DESKQ_SPARE_DESKTOP:-}
      DESKQ_DESKTOP_FOLDERS: ${DESKQ_DESKTOP_FOLDERS:-}
      TZ:
    # One of its own for each worker, which keeps leftovers and what is yet to be delivered.
    volumes: [worker-key:/keys:ro, /data]
    cap_add: [SYS_PTRACE] # to tell the programs of the desktop's user by their environment
    init: true
    shm_size: 1gb # Chromium crashes in the default 64 MB
    stop_grace_period: 15m # a job's default timeout, as SIGTERM finishes the job in hand
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD-SHELL, 'find "$$DESKQ_DATA_DIR/healthy" -type f -mmin -1 | grep -q .']
      interval: 15s
      start_period: 30s
    restart: unless-stopped

volumes:
  redis:
  blobs:
  worker-key:
