-- Ids have the C collation: the fastest, and the same under every locale.

-- A limit that is NULL does not apply.
CREATE TABLE projects (
    id                text COLLATE "C" PRIMARY KEY,
    tenant            text COLLATE "C" NOT NULL,
    name              text        NOT NULL,
    tier              text,
    event_quota       bigint      CHECK (event_quota >= 0),
    retention_days    integer     CHECK (retention_days >= 0),
    events_per_second integer     CHECK (events_per_second > 0),
    created_at        timestamptz NOT NULL DEFAULT now(),
    updated_at        timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT default_serves_every_tenant CHECK (id <> 'default' OR num_nonnulls(event_quota, retention_days, events_per_second) = 0)
);
INSERT INTO projects (id, tenant, name, tier, created_at) VALUES ('default', 'default', 'Default Project', 'enterprise', 'epoch');

CREATE TABLE api_keys (
    id             uuid        PRIMARY KEY,
    hash           bytea       NOT NULL UNIQUE, -- SHA-256 of the key
    prefix         text        NOT NULL,
    tenant         text COLLATE "C" NOT NULL,
    project        text COLLATE "C" NOT NULL REFERENCES projects,
    label          text        NOT NULL,
    scopes         text[]      NOT NULL,
    sealed_secret  bytea,                       -- the HMAC secret, encrypted under SECRETS_KEY
    rate_limit_rpm integer,                     -- NULL for the server's own limit
    created_at     timestamptz NOT NULL DEFAULT now(),
    revoked_at     timestamptz
);

-- Pods poll this one row to learn that their copy of the settings is stale. It
-- is random, not a counter, so that a restored backup cannot repeat a value.
CREATE TABLE settings_version (version uuid NOT NULL);
INSERT INTO settings_version VALUES (gen_random_uuid());

CREATE FUNCTION change_settings_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE settings_version SET version = gen_random_uuid();
    RETURN NULL;
END $$;
CREATE TRIGGER changed BEFORE INSERT OR UPDATE OR DELETE ON api_keys EXECUTE FUNCTION change_settings_version();
CREATE TRIGGER changed BEFORE INSERT OR UPDATE OR DELETE ON projects EXECUTE FUNCTION change_settings_version();

-- Rows are immutable. The uuid columns are hashes of the tenant and an id; see
-- package record. Fixed-width columns come first, to need no padding.
CREATE TABLE events (
    key         uuid        PRIMARY KEY,
    session_key uuid        NOT NULL,
    trace_key   uuid        NOT NULL,
    time        timestamptz NOT NULL,
    began_at    timestamptz NOT NULL, -- the same, but for a span, whose time is its end
    seq         bigint      NOT NULL, -- order of arrival; unique
    received_at timestamptz NOT NULL, -- in whole milliseconds, so that index entries are shared
    type        smallint    NOT NULL, -- place in aep.Types, from 0
    has_role    boolean     NOT NULL, -- these two spare a recount from reading every body
    has_parent  boolean     NOT NULL,
    tenant      text COLLATE "C" NOT NULL,
    project     text COLLATE "C" NOT NULL,
    operation   uuid,                 -- from idempotency_key
    body        bytea       NOT NULL  -- the JSON as sent, packed; jsonb would round, reorder and refuse
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX events_timeline ON events (session_key, time, seq);
CREATE INDEX events_arrival ON events (tenant, project, received_at);
CREATE UNIQUE INDEX events_operation ON events (operation) WHERE operation IS NOT NULL;

-- Postgres compresses bodies over 2 KB. Where it was built without lz4 it would
-- use pglz, which costs more than all else that it does for such an event.
DO $$
BEGIN
    ALTER TABLE events ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    ALTER TABLE events ALTER body SET STORAGE EXTERNAL;
END $$;

-- The summary of the events of one trace. Each seq names the event that the
-- values before it come from; see Removal.
CREATE TABLE workflows (
    key           uuid        NOT NULL, -- the trace_key or session_key of its events
    event_count   bigint      NOT NULL,
    error_count   bigint      NOT NULL, -- task.failed and error.raised
    tasks_created bigint      NOT NULL,
    tasks_ended   bigint      NOT NULL,
    started_at    timestamptz NOT NULL, -- the earliest event, by began_at
    started_seq   bigint      NOT NULL,
    updated_at    timestamptz NOT NULL, -- the latest event
    updated_seq   bigint      NOT NULL,
    ended_at      timestamptz NOT NULL, -- the latest end of a task, if tasks_ended > 0
    ended_seq     bigint      NOT NULL,
    active_at     timestamptz NOT NULL, -- like updated_at, but no event counts as later than its arrival
    active_seq    bigint      NOT NULL,
    heard_at      timestamptz NOT NULL, -- the last arrival
    heard_seq     bigint      NOT NULL,
    seq           bigint      NOT NULL, -- the last event in the log
    ended_failed  boolean     NOT NULL,
    id            text COLLATE "C" NOT NULL,
    tenant        text COLLATE "C" NOT NULL,
    source        text COLLATE "C" NOT NULL, -- of the earliest event
    started_text  text        NOT NULL, -- the sender's own spelling of the times
    updated_text  text        NOT NULL,
    PRIMARY KEY (id, tenant)            -- id first, so that it also serves all-tenant reads
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX workflows_recent ON workflows (tenant, active_at, seq);
CREATE INDEX workflows_recent_all ON workflows (active_at, seq);

-- The summary of the events of one session.
CREATE TABLE sessions (
    LIKE workflows,
    trace_id   text COLLATE "C" NOT NULL, -- of the earliest event
    parent_id  text COLLATE "C", -- the first to arrive
    parent_seq bigint,             -- the event that named the parent
    role       text,               -- the first to arrive
    role_seq   bigint,
    PRIMARY KEY (id, tenant)
) WITH (autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX sessions_recent ON sessions (tenant, active_at, seq);
CREATE INDEX sessions_recent_all ON sessions (active_at, seq);
CREATE INDEX sessions_children ON sessions (tenant, parent_id) WHERE parent_id IS NOT NULL;

-- A session belongs to every trace that it has events in.
CREATE TABLE workflow_sessions (
    tenant     text COLLATE "C" NOT NULL,
    trace_id   text COLLATE "C" NOT NULL,
    session_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant, trace_id, session_id)
);

-- Counters are split by partition so that no two consumers write one row; sum
-- them to read. A name is an event type, or (with project '') one of sessions,
-- subagent_sessions and workflows.
CREATE TABLE totals (
    tenant    text COLLATE "C" NOT NULL,
    project   text COLLATE "C" NOT NULL,
    partition integer   NOT NULL,
    name      text COLLATE "C" NOT NULL,
    n         bigint    NOT NULL,
    PRIMARY KEY (tenant, project, partition, name)
) WITH (fillfactor = 50);

CREATE TABLE hourly_counts (
    tenant    text COLLATE "C" NOT NULL,
    hour      timestamptz NOT NULL, -- of the event's time
    project   text COLLATE "C" NOT NULL,
    partition integer     NOT NULL,
    type      text COLLATE "C" NOT NULL,
    n         bigint      NOT NULL,
    PRIMARY KEY (tenant, hour, project, partition, type)
) WITH (fillfactor = 70);

-- How far each partition of the log is stored.
CREATE TABLE positions (
    topic_id    uuid        NOT NULL,
    partition   integer     NOT NULL,
    next_offset bigint      NOT NULL DEFAULT 0,
    seq         bigint      NOT NULL DEFAULT 0, -- the last one given out
    created_at  timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (topic_id, partition)
) WITH (fillfactor = 20);

-- Each stored batch is numbered, so that a live stream can tell that it missed one.
CREATE TABLE batch_numbers (
    tenant    text COLLATE "C" NOT NULL,
    partition integer   NOT NULL,
    number    bigint    NOT NULL,
    PRIMARY KEY (tenant, partition)
) WITH (fillfactor = 50);

-- No event that arrived before cutoff is stored for the session, workflow or
-- tenant that key is the hash of. Rows stay, since dead letters do.
CREATE TABLE erasures (
    id               uuid        PRIMARY KEY,
    key              uuid        NOT NULL,
    scope            text        NOT NULL,
    tenant           text COLLATE "C", -- these two only until it has finished
    subject          text COLLATE "C",
    cutoff           timestamptz NOT NULL,
    events_deleted   bigint      NOT NULL DEFAULT 0,
    sessions_deleted bigint      NOT NULL DEFAULT 0,
    finished_at      timestamptz
);
CREATE INDEX erasures_key ON erasures (key);
CREATE INDEX erasures_cutoff ON erasures (cutoff);
CREATE INDEX erasures_open ON erasures (cutoff) WHERE finished_at IS NULL;

-- The keys of removed events, until their dedupe marks are deleted from Redis.
CREATE TABLE stale_marks (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant text   NOT NULL,
    keys   uuid[] NOT NULL
);
ALTER TABLE stale_marks ALTER keys SET STORAGE EXTERNAL; -- hashes do not compress
