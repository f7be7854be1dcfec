# Two nodes behind nginx, with PostgreSQL and Redis. See docs/deployment.md.
name: turnway

x-node: &node
  image: turnway
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 40s # shutdownGrace, and then time to close the sockets
  ulimits:
    nofile: 131072
  volumes:
    - ./turnway.yaml:/etc/turnway/turnway.yaml:ro
  environment:
    TURNWAY_CONFIG: /etc/turnway/turnway.yaml
    TURNWAY_DATABASE: postgres://turnway@postgres/turnway?sslmode=disable
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    TURNWAY_REDIS: redis://redis:6379
    TURNWAY_SECRET_KEY: ${TURNWAY_SECRET_KEY:?set it in .env}
    TURNWAY_PUBLIC_URL: ${TURNWAY_PUBLIC_URL:-http://127.0.0.1:8080}
    TURNWAY_TRUSTED_PROXIES: 172.30.80.10
    ADMIN_KEY: ${ADMIN_KEY:?set it in .env}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

# nginx looks its upstreams up once, so the nodes keep their addresses when they are replaced.
services:
  turnway-1:
    <<: *node
    networks:
      default: {ipv4_address: 172.30.80.11}

  turnway-2:
    <<: *node
    networks:
      default: {ipv4_address: 172.30.80.12}

  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:80
    ulimits:
      nofile: 131072
    volumes:
      - ../nginx/nginx.conf:/etc/nginx/nginx.conf:ro
      - ../nginx/turnway.conf:/etc/nginx/conf.d/default.conf:ro
    networks:
      default: {ipv4_address: 172.30.80.10}
    depends_on:
      turnway-1: {condition: service_healthy}
      turnway-2: {condition: service_healthy}

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: turnway
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, turnway]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

networks:
  default:
    ipam:
      config:
        - {subnet: 172.30.80.0/24, ip_range: 172.30.80.128/25}

volumes:
  postgres:
