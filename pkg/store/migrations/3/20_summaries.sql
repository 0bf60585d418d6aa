-- A row sums up a session, a run, or both if each has only the other; see package
-- summaries. Keys are hashes of the tenant and an id. Fixed-width columns come
-- first, to need no padding.
CREATE TABLE summaries (
    session_key  uuid,                 -- NULL unless it is a session's
    trace_key    uuid,                 -- NULL unless it is a run's
    parent_key   uuid,
    first_seq    bigint      NOT NULL, -- of the first event that it ever had
    stamp        bigint      NOT NULL, -- new whenever its events change
    event_count  bigint      NOT NULL,
    started_at   timestamptz NOT NULL, -- the earliest event; a span counts by its start
    started_seq  bigint      NOT NULL,
    updated_at   timestamptz NOT NULL, -- the latest event
    active_at    timestamptz NOT NULL, -- the same, but no event counts as later than its arrival
    seq          bigint      NOT NULL, -- the last event to arrive
    heard_at     timestamptz NOT NULL, -- and when
    from_us      bigint      NOT NULL, -- the first start and the last end of a step, in Unix microseconds
    to_us        bigint      NOT NULL,
    error_count  bigint      NOT NULL,
    operations   bigint,               -- these seven are NULL for none
    slowest      bigint,               -- one more than the microseconds of the longest operation
    agent_count  bigint,
    block_count  bigint,               -- of policy blocks
    tokens       bigint,
    cost         bigint,               -- in billionths of a dollar; see repricing
    last_block   timestamptz,
    due_at       timestamptz,          -- when silence changes its status, or its alert is sent
    reread_at    timestamptz,          -- when to read all its events again
    alert_key    uuid,                 -- the event that a webhook is to get then
    alert_seq    bigint,
    failed_seq   bigint,               -- the end by which it last failed
    kind         smallint    NOT NULL, -- the lists that it is in: 1 sessions, 2 runs, 3 both, 0 none
    status       smallint    NOT NULL, -- running, stalled, waiting, completed, failed, from 0
    if_silent    smallint,
    spilled      boolean     NOT NULL, -- it has a row in older_pointers
    stale        boolean     NOT NULL, -- its reading is not that of its events
    tenant       text COLLATE "C" NOT NULL,
    trace_id     text COLLATE "C" NOT NULL, -- for a session, that of the earliest event
    session_id   text COLLATE "C",          -- NULL if it is the same; a text that is not known is ''
    parent_id    text COLLATE "C" NOT NULL,
    role         text        NOT NULL,
    source       text        NOT NULL, -- of the earliest event
    started_text text        NOT NULL, -- the sender's own spelling of the times, less what started_at and active_at give
    updated_text text        NOT NULL,
    name         text        NOT NULL,
    input        text        NOT NULL,
    output       text        NOT NULL,
    failure      text        NOT NULL,
    conversation text COLLATE "C" NOT NULL,
    user_id      text COLLATE "C" NOT NULL,
    environment  text        NOT NULL,
    release      text        NOT NULL,
    tags         text[],
    usage        bytea,                -- by model and day
    terms        bigint[],             -- hashes of what it can be listed by
    pointers     bytea,                -- to the blocks that have its events
    share        bytea,                -- what its reading adds to the rollups
    excerpt      bytea                 -- for a long one, the events that its reading is of
) WITH (autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_scale_factor = 0.02, toast_tuple_target = 8160);
ALTER TABLE summaries ALTER terms SET STORAGE EXTERNAL, ALTER pointers SET STORAGE EXTERNAL,
    ALTER share SET STORAGE EXTERNAL, ALTER excerpt SET STORAGE EXTERNAL;

-- Its one row says which prices the costs of runs were last brought up to, or are being.
CREATE TABLE repricing (
    version  text NOT NULL,
    next_key uuid -- of the run to go on from; NULL once all are done
);
INSERT INTO repricing VALUES ('', NULL);

-- These two are for a row that is only a session's or only a run's, by its key.

-- Pointers are moved here in batches, so that storing an event does not write them all again.
CREATE TABLE older_pointers (
    key      uuid  PRIMARY KEY,
    pointers bytea NOT NULL
);
ALTER TABLE older_pointers ALTER pointers SET STORAGE EXTERNAL;

-- What reports need of one that is too long to be read for them.
CREATE TABLE long_hours (
    key        uuid   NOT NULL,
    hour       bigint NOT NULL,
    share      bytea  NOT NULL,
    highlights bytea  NOT NULL, -- JSON
    PRIMARY KEY (key, hour)
) WITH (fillfactor = 50);
ALTER TABLE long_hours ALTER share SET STORAGE EXTERNAL, ALTER highlights SET STORAGE EXTERNAL;

-- The sessions that have events in a run, unless one row is both.
CREATE TABLE members (
    trace_key   uuid   NOT NULL,
    session_key uuid   NOT NULL,
    event_count bigint NOT NULL,
    session_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (trace_key, session_id)
) WITH (fillfactor = 90, autovacuum_vacuum_scale_factor = 0.02);

-- What is still to be added to rollups. Writers only insert here, so they never wait for each other.
CREATE TABLE rollup_changes (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    sign   smallint NOT NULL DEFAULT 1,
    tenant text COLLATE "C" NOT NULL,
    change bytea NOT NULL
);
ALTER TABLE rollup_changes ALTER change SET STORAGE EXTERNAL;
CREATE INDEX rollup_changes_tenant ON rollup_changes (tenant);

-- For people with psql; the server does not use it. Filter by tenant and started_at to use an index.
CREATE VIEW runs AS
SELECT tenant, trace_id, nullif(name, '') AS name, source,
       (ARRAY['running', 'stalled', 'waiting', 'completed', 'failed'])[status + 1] AS status,
       started_at, updated_at, (to_us - from_us) / 1000.0 AS duration_ms, event_count, error_count,
       nullif(input, '') AS input, nullif(output, '') AS output, nullif(failure, '') AS failure,
       nullif(conversation, '') AS conversation_id, nullif(user_id, '') AS user_id,
       nullif(environment, '') AS environment, nullif(release, '') AS release, coalesce(tags, '{}') AS tags,
       tokens, cost / 1e9 AS cost_usd
FROM summaries WHERE kind >= 2;
COMMENT ON VIEW runs IS 'Every run, as GET /workflows lists it.';
