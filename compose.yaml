# One machine:              docker compose up
# PostgreSQL:               POSTGRES_PASSWORD=… docker compose up
# And two more workers:     add --profile cluster
x-venmorph: &venmorph
  build: .
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  volumes:
    - data:/data
    - {type: bind, source: "${VENMORPH_MODEL:-./models/venmorph_models}", target: /model, read_only: true}
  depends_on:
    postgres: {condition: service_healthy, required: false}
  environment:
    VENMORPH_MODEL: ${VENMORPH_MODEL:+/model}
    # Your own URL; or the database below if there is a password; or else SQLite in the volume.
    VENMORPH_DATABASE_URL: ${VENMORPH_DATABASE_URL:-${POSTGRES_PASSWORD:+postgresql://venmorph@postgres/venmorph}}
    PGPASSWORD: ${POSTGRES_PASSWORD:-}
    # These come from the shell or from .env, where they are set.
    VENMORPH_API_KEY:
    VENMORPH_ALLOWED_HOSTS:
    VENMORPH_THREADS:
    VENMORPH_RUN_WORKER:
    VENMORPH_TAKEOVER_SECONDS:
    VENMORPH_MAX_UPLOAD_MB:
    VENMORPH_MAX_UNPACKED_MB:
    VENMORPH_MAX_JOB_FILES:
    VENMORPH_MAX_QUEUED_FILES:
    VENMORPH_MAX_WAITING_REQUESTS:
    VENMORPH_LOG_LEVEL:
    VENMORPH_QC__Z_DRIFT_UM:
    VENMORPH_QC__Z_SLIDE_SLOPE:
    VENMORPH_QC__Z_JUMP_UM:
    VENMORPH_QC__FLAT_UM:
    VENMORPH_QC__STEM_GAP_UM:
    VENMORPH_QC__MIN_SOMA_RADIUS_UM:
    VENMORPH_QC__MAX_SOMA_RADIUS_UM:
    VENMORPH_QC__SWOLLEN_SOMA_RATIO:
    VENMORPH_QC__CUT_SOMA_WIDTH:
    VENMORPH_QC__OUTLINE_GAP:
    VENMORPH_QC__CUT_TIP_SHARE:
    VENMORPH_QC__MIN_TUFT_FORKS:
    VENMORPH_QC__ONE_RADIUS_SHARE:
    VENMORPH_QC__MIN_REACH_UM:
    VENMORPH_QC__MAX_REACH_UM:
    VENMORPH_QC__MAX_MEAN_DIAMETER_UM:
    VENMORPH_QC__MAX_FORKS_PER_MM:
    VENMORPH_QC__MAX_DENDRITE_LENGTH_UM:
    VENMORPH_QC__MIN_DENDRITE_LENGTH_UM:

services:
  venmorph:
    <<: *venmorph
    ports: ["${PUBLISH_ON:-127.0.0.1}:${VENMORPH_PORT:-8000}:8000"]

  worker:
    <<: *venmorph
    profiles: [cluster]
    command: [worker]
    deploy: {replicas: 2}
    healthcheck: {disable: true}

  postgres:
    image: postgres:17
    # It runs exactly when there is a password.
    deploy: {replicas: "0${POSTGRES_PASSWORD:+1}"}
    restart: unless-stopped
    environment:
      POSTGRES_USER: venmorph
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, venmorph]
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
