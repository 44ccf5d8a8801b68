# Three gateways behind nginx. docs/container.md says how to start them.
name: patchbay-cluster

x-gateway: &gateway
  build: ../..
  restart: unless-stopped
  environment:
    PATCHBAY_TOKEN: ${PATCHBAY_TOKEN:?put PATCHBAY_TOKEN in .env}
    PATCHBAY_DATABASE: postgres://patchbay:${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}@postgres/patchbay?sslmode=disable
    PATCHBAY_NATS: nats://nats:4222
    # Only this project's containers can reach a gateway, and Docker gives them addresses from these ranges.
    PATCHBAY_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
  depends_on:
    postgres: { condition: service_healthy }
    nats: { condition: service_started }
  # Uploads wait in the image's own volume, which holds nothing to keep.
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  gateway1: *gateway
  gateway2: *gateway
  gateway3: *gateway

  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["8080:8080"]
    volumes: [./nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    # nginx looks the names up when it starts, so it restarts when a gateway is replaced.
    depends_on:
      gateway1: &ready { condition: service_healthy, restart: true }
      gateway2: *ready
      gateway3: *ready

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: patchbay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, since the server that sets up a new database answers only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, patchbay]
      interval: 5s
      retries: 12

  nats:
    image: nats:2-alpine
    restart: unless-stopped

volumes:
  postgres:
