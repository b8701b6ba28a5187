# UNTESTED: this file has not been run. It is a team server on Postgres, behind Caddy for TLS.
# Put DOMAIN and POSTGRES_PASSWORD (letters and digits, as it goes into a URL) in .env.
services:
  byheart:
    build: .
    environment:
      BYHEART_DATABASE: postgresql://postgres:${POSTGRES_PASSWORD:?}@postgres/postgres
      BYHEART_PUBLIC_URL: https://${DOMAIN:?}
      FORWARDED_ALLOW_IPS: "*" # no port is published, so only Caddy can reach it
    volumes:
      - byheart:/data
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1"]
      interval: 5s
      retries: 12
    restart: unless-stopped

  caddy:
    image: caddy:2
    ports:
      - "80:80"
      - "443:443"
    configs:
      - source: caddyfile
        target: /etc/caddy/Caddyfile
    volumes:
      - caddy:/data
    restart: unless-stopped

configs:
  caddyfile:
    content: |
      ${DOMAIN:?} {
        respond /metrics 404
        reverse_proxy byheart:8765
      }

volumes:
  byheart:
  postgres:
  caddy:
