# A cluster with one process to a container. docs/deployment.md says how to make the .env that it needs.
name: gatehold

x-server: &server
  image: gatehold
  pull_policy: never
  restart: on-failure
  stop_grace_period: 45s
  cap_drop: [ALL]
  read_only: true
  depends_on:
    redis: {condition: service_healthy}
  environment: &environment
    GATEHOLD_REDIS: redis://:${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}@redis
    GATEHOLD_CLUSTER_KEY: ${CLUSTER_KEY:?put CLUSTER_KEY in .env}

services:
  redis:
    image: gatehold
    build: {context: ../.., dockerfile: deploy/package/Dockerfile}
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    # The password comes through standard input, so that it is in no process list.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass $$REDISCLI_AUTH
        appendonly yes
        appendfsync always
        save ""
        END
    volumes: [data:/var/lib/gatehold]
    healthcheck: {test: redis-cli ping | grep -q PONG, interval: 2s, start_period: 5m}

  world:
    <<: *server
    command: [gatehold-world]
    deploy: {replicas: 2}
    healthcheck: {test: [CMD, gatehold, probe, world], interval: 10s}

  login:
    <<: *server
    command: [gatehold-login]
    healthcheck: {test: [CMD, gatehold, probe, login], interval: 10s}

  gateway:
    <<: *server
    command: [gatehold-gateway]
    # Compose stops in the reverse order: players leave before the shards do.
    depends_on: [login, world]
    environment:
      <<: *environment
      GATEHOLD_PROXY_ENDS_TLS: "yes" # The ports below are open to this machine only.
    ports: [127.0.0.1:7100:7100, 127.0.0.1:7180:7180]
    healthcheck: {test: [CMD, gatehold, probe, gateway], interval: 10s}

  admin:
    <<: *server
    command: [gatehold, admin, --admin-listen, 0.0.0.0]
    environment:
      <<: *environment
      GATEHOLD_ADMIN_TOKEN: ${ADMIN_TOKEN:?put ADMIN_TOKEN in .env}
      GATEHOLD_ADMIN_PROXY_ENDS_TLS: "yes" # The port below is open to this machine only.
    ports: [127.0.0.1:7190:7190]

volumes:
  data:
