# One machine:              docker compose up
# PostgreSQL and workers:   POSTGRES_PASSWORD=… docker compose --profile cluster up
x-venmorph: &venmorph
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  environment:
    VENMORPH_API_KEY: ${VENMORPH_API_KEY:-}
    # Empty, which means SQLite in the volume, unless there is a password.
    VENMORPH_DATABASE_URL: ${POSTGRES_PASSWORD:+postgresql://venmorph@postgres/venmorph}
    PGPASSWORD: ${POSTGRES_PASSWORD:-}

services:
  venmorph:
    <<: *venmorph
    ports: ["${PUBLISH_ON:-127.0.0.1}:8000:8000"]
    volumes: [data:/data]
    depends_on:
      postgres: {condition: service_healthy, required: false}

  worker:
    <<: *venmorph
    profiles: [cluster]
    command: [worker]
    deploy: {replicas: 2}
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: venmorph
      # PostgreSQL refuses to start without one.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, venmorph]
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
