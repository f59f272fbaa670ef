# Two nodes on PostgreSQL. docs/install.md says how to start them.
x-node: &node
  build: .
  environment:
    MANNERLY_DATABASE: postgres://mannerly:${POSTGRES_PASSWORD:?set it in .env}@database/mannerly
    MANNERLY_TOKEN: ${MANNERLY_TOKEN:-}
  depends_on:
    database:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 1m

services:
  node-1:
    <<: *node
    ports: ["127.0.0.1:8480:8480"]

  node-2:
    <<: *node
    ports: ["127.0.0.1:8481:8480"]

  database:
    image: postgres:15
    environment:
      POSTGRES_USER: mannerly
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets a new volume up listens on its socket alone.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=mannerly"]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
