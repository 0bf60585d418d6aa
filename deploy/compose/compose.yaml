# Start this with ./up, which generates the secrets. See docs/deployment.md.
name: aep

x-aep: &aep
  image: ${AEP_IMAGE:-localhost/aep-pipeline}
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Yours, for every service: BLOCKS_S3_BUCKET with its AWS_ keys, DATABASE_READ_URL, and any other setting.
  env_file:
    - {path: settings.env, required: false}

x-role: &role
  <<: *aep
  restart: unless-stopped
  stop_grace_period: 45s
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_started}

x-connections: &connections
  KAFKA_BROKERS: kafka:9092
  KAFKA_SINGLE_NODE: "true"
  REDIS_URL: redis://redis:6379
  DATABASE_URL: postgres://aep:${POSTGRES_PASSWORD:?start with deploy/compose/up}@postgres:5432/aep?sslmode=disable

x-settings: &settings
  <<: *connections
  SECRETS_KEY: ${SECRETS_KEY:?}
  SECRETS_KEY_PREVIOUS: ${SECRETS_KEY_PREVIOUS:-}
  METRICS_TOKEN: ${METRICS_TOKEN:?}

services:
  balancer:
    image: ${HAPROXY_IMAGE:-haproxy:3.2}
    restart: unless-stopped
    # HAProxy would wait for open streams to end.
    stop_signal: SIGTERM
    depends_on: [ingest-api, query-api]
    ports:
      - ${AEP_HOST:-127.0.0.1}:${AEP_PORT:-8787}:8787
      - ${AEP_HOST:-127.0.0.1}:${AEP_GRPC_PORT:-4317}:4317
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    healthcheck:
      test: [CMD, bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/8404 && printf "GET / HTTP/1.0\r\n\r\n" >&3 && grep -q " 200 " <&3']
      interval: 2s
      start_period: 2m

  ingest-api:
    <<: *role
    command: [ingest-api]
    deploy: {replicas: "${AEP_INGEST_REPLICAS:-2}"}
    # For bodies that do not fit in memory.
    volumes: [/tmp]
    environment: *settings

  consumer:
    <<: *role
    command: [consumer]
    deploy: {replicas: "${AEP_CONSUMER_REPLICAS:-2}"}
    environment: *settings

  query-api:
    <<: *role
    command: [query-api]
    deploy: {replicas: "${AEP_QUERY_REPLICAS:-2}"}
    environment:
      <<: *settings
      ADMIN_TOKEN: ${ADMIN_TOKEN:?}
      DASHBOARD_TOKEN: ${DASHBOARD_TOKEN:?}

  # The one service that builds the image. It waits for Kafka and Postgres by itself.
  migrate:
    <<: *aep
    build: ../..
    pull_policy: build
    command: [migrate]
    environment: *connections
    depends_on: [kafka, postgres]

  prune:
    <<: *aep
    profiles: [prune]
    command: [prune]
    environment: *connections

  kafka:
    image: ${KAFKA_IMAGE:-apache/kafka:4.4.0}
    restart: unless-stopped
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data/log

  redis:
    image: ${REDIS_IMAGE:-redis:8.2.2}
    restart: unless-stopped
    command: [redis-server, --save, "", --maxmemory, 1gb, --maxmemory-policy, volatile-ttl]

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:18.1}
    restart: unless-stopped
    shm_size: 256mb
    volumes: ["postgres:/var/lib/postgresql"]
    environment:
      POSTGRES_USER: aep
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}

volumes:
  kafka:
  postgres:
