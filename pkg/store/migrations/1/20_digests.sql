-- What is derived from whole workflows; see package digest. Any change to a row
-- of workflows marks its digest stale, so no writer needs to know of digests.

-- A migration that changes what a digest holds must mark every workflow stale.
CREATE TABLE digests (
    key    uuid  PRIMARY KEY, -- of the workflow
    digest bytea NOT NULL,    -- JSON
    share  bytea NOT NULL     -- what it has added to rollups
);

-- The sum of the shares of a tenant's digests.
CREATE TABLE rollups (
    key    uuid   NOT NULL, -- a hash of the labels
    hour   bigint NOT NULL, -- since the Unix epoch
    tenant text COLLATE "C" NOT NULL,
    series text COLLATE "C" NOT NULL,
    labels text[] COLLATE "C" NOT NULL,
    counts bytea  NOT NULL,
    PRIMARY KEY (series, tenant, hour, key)
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.02);

-- Lists workflows by conversation and by workload.
CREATE TABLE workflow_tags (
    key       uuid        NOT NULL,
    tag       uuid        NOT NULL, -- a hash
    active_at timestamptz NOT NULL, -- the workflow's place when it was digested
    seq       bigint      NOT NULL,
    tenant    text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    PRIMARY KEY (key, tag)
);
CREATE INDEX workflow_tags_recent ON workflow_tags (tag, tenant, active_at, seq);

-- A session's usage is the sum over its workflows. A trace of spans is its own
-- session, and needs no entry.
CREATE INDEX workflow_sessions_usage ON workflow_sessions (session_id, tenant, trace_id) WHERE session_id <> trace_id;

-- The workflows that have changed since their digest. Storing events touches no
-- indexed column of a row that is here already.
CREATE TABLE stale_digests (
    key         uuid        PRIMARY KEY,
    claim       uuid,                 -- of the digester that has it, until due_at
    due_at      timestamptz NOT NULL,
    stale_since timestamptz NOT NULL DEFAULT clock_timestamp(),
    changed_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    events      bigint      NOT NULL, -- 0 if the workflow is gone
    attempts    integer     NOT NULL DEFAULT 0,
    tenant      text COLLATE "C" NOT NULL,
    id          text COLLATE "C" NOT NULL
) WITH (fillfactor = 70, autovacuum_vacuum_scale_factor = 0.01);
CREATE INDEX stale_digests_due ON stale_digests (due_at);
CREATE INDEX stale_digests_tenant ON stale_digests (tenant, stale_since);

-- Digesting takes time in proportion to size, and so does the wait for it. A
-- workflow that goes on for ever then takes a small, fixed share of a digester.
CREATE FUNCTION digest_due(events bigint) RETURNS timestamptz LANGUAGE sql STABLE
RETURN now() + interval '1 second' + events * interval '2 milliseconds';

CREATE FUNCTION mark_changed_workflows() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_digests (key, tenant, id, events, due_at)
    SELECT key, tenant, id, event_count, digest_due(event_count) FROM changed
    ON CONFLICT (key) DO UPDATE SET events = excluded.events, changed_at = excluded.changed_at;
    RETURN NULL;
END $$;
CREATE TRIGGER inserted AFTER INSERT ON workflows REFERENCING NEW TABLE AS changed EXECUTE FUNCTION mark_changed_workflows();
CREATE TRIGGER updated AFTER UPDATE ON workflows REFERENCING NEW TABLE AS changed EXECUTE FUNCTION mark_changed_workflows();

-- What was deleted must not linger in a digest, so this voids the work of a
-- digester that may have read it. A workflow that is gone goes to the head of the
-- queue. One that has shrunk waits only for the quiet second that ends its removal.
CREATE FUNCTION mark_shrunk_workflow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_digests (key, tenant, id, events, due_at)
    VALUES (OLD.key, OLD.tenant, OLD.id, coalesce(NEW.event_count, 0), CASE TG_OP WHEN 'DELETE' THEN '-infinity' ELSE now() END)
    ON CONFLICT (key) DO UPDATE
    SET events = excluded.events, changed_at = excluded.changed_at, due_at = least(stale_digests.due_at, excluded.due_at),
        claim = NULL, attempts = 0;
    RETURN NULL;
END $$;
CREATE TRIGGER shrunk AFTER UPDATE ON workflows FOR EACH ROW WHEN (NEW.event_count < OLD.event_count) EXECUTE FUNCTION mark_shrunk_workflow();
CREATE TRIGGER deleted AFTER DELETE ON workflows FOR EACH ROW EXECUTE FUNCTION mark_shrunk_workflow();
