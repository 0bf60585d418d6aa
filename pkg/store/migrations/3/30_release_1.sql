-- Indexes what the first release stored, and leaves the events' bodies where they
-- are; see package release1. It takes no lock that keeps that release from reading.

SET LOCAL statement_timeout = 0;
SET LOCAL work_mem = '64MB';

CREATE FUNCTION unix_us(t timestamptz) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN (extract(epoch FROM t) * 1000000)::bigint;

-- The first 8 bytes of a hash, as a term of summaries.
CREATE FUNCTION term(hash bytea) RETURNS bigint LANGUAGE sql IMMUTABLE
RETURN ('x' || encode(substr(hash, 1, 8), 'hex'))::bit(64)::bigint;
CREATE FUNCTION term(name text, value text) RETURNS bigint LANGUAGE sql STABLE
RETURN term(sha256(convert_to(name, 'UTF8') || '\x00'::bytea || convert_to(value, 'UTF8') || '\x00'::bytea));

-- A signed varint for a number from 0 to 2^27, padded to 4 bytes.
CREATE FUNCTION varint(n bigint) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN substr(int8send((((n << 1 & 127) | 128) << 24) | (((n >> 6 & 127) | 128) << 16) | (((n >> 13 & 127) | 128) << 8) | (n >> 20)), 5);

-- A stand-in has events of one session, trace and project: up to 1,000, or about 256 KB.
CREATE TEMPORARY TABLE stand_ins ON COMMIT DROP AS
SELECT -row_number() OVER () AS id, session_key, trace_key, tenant, project, count(*) AS event_count, sum(bytes) AS bytes,
       min(place) AS first_place, max(place) AS last_place, min(time) AS first_time, max(time) AS last_time,
       min(seq) AS first_seq, max(seq) AS last_seq, min(received_at) AS first_received, max(received_at) AS last_received,
       string_agg(hashes, '') AS hashes
FROM (
    SELECT session_key, trace_key, tenant, project, time, seq, received_at, ARRAY[unix_us(time), seq] AS place, bytes, hashes,
           sum(greatest(bytes, 256)) OVER (PARTITION BY session_key, trace_key, tenant, project ORDER BY time, seq ROWS UNBOUNDED PRECEDING) / 256000 AS part
    FROM (
        SELECT session_key, trace_key, tenant, project, time, seq, received_at, octet_length(body) AS bytes,
               substr(uuid_send(key), 1, 6) || coalesce(substr(uuid_send(operation), 1, 6), '') AS hashes
        FROM events OFFSET 0
    ) e
) e GROUP BY session_key, trace_key, tenant, project, part;

CREATE TABLE release_1_blocks AS
SELECT id, session_key, trace_key, project, first_time, first_place[2] AS first_seq, last_time, last_place[2] AS last_seq FROM stand_ins;
ALTER TABLE release_1_blocks ADD PRIMARY KEY (id);

-- Its filter of terms lets everything through.
INSERT INTO blocks (id, first_time, last_time, first_seq, last_seq, first_received, last_received, event_count, bytes, loose, tenant, project, terms, hashes, data)
SELECT id, first_time, last_time, first_seq, last_seq, first_received, last_received, event_count, bytes, true, tenant, project, '\xff', hashes, '\x00'
FROM stand_ins;

CREATE TEMPORARY TABLE pointers ON COMMIT DROP AS
SELECT key, string_agg(int8send(id) || int8send(first_place[1]) || int8send(first_place[2]) || int8send(last_place[1]) || int8send(last_place[2])
                       || int4send(bytes::integer) || int4send(0) || int4send(length(hashes)), '') AS pointers
FROM stand_ins, LATERAL (VALUES (session_key), (trace_key)) k (key) GROUP BY key;

CREATE TEMPORARY TABLE pairs ON COMMIT DROP AS
SELECT session_key, trace_key, sum(event_count) AS event_count,
       count(*) OVER (PARTITION BY session_key) = 1 AND count(*) OVER (PARTITION BY trace_key) = 1
           AND sum(event_count) <= 500 AS sole -- summaries.MaxWhole
FROM stand_ins GROUP BY session_key, trace_key;
ANALYZE pointers, pairs;

INSERT INTO members (trace_key, session_key, event_count, session_id)
SELECT p.trace_key, p.session_key, p.event_count, s.id FROM pairs p JOIN sessions s ON s.key = p.session_key WHERE NOT p.sole;

-- Each is stale, so upkeep reads its events anew. Until then it has the status and the counts that it had.
INSERT INTO summaries (
    session_key, trace_key, parent_key, first_seq, stamp, event_count, started_at, started_seq, updated_at, active_at, seq, heard_at,
    from_us, to_us, error_count, slowest, block_count, due_at, reread_at, failed_seq, kind, status, if_silent, spilled, stale,
    tenant, session_id, trace_id, parent_id, role, source, started_text, updated_text,
    name, input, output, failure, conversation, user_id, environment, release, terms, pointers, share)
SELECT s.session_key, s.trace_key,
       -- record.SessionKey, whose lengths are uvarints
       encode(substr(sha256('s'::bytea || (SELECT string_agg(
           CASE WHEN length(b) < 128 THEN substr(int4send(length(b)), 4) ELSE substr(int4send((((length(b) & 127) | 128) << 8) | (length(b) >> 7)), 3) END || b, '' ORDER BY n)
           FROM unnest(ARRAY[convert_to(s.tenant, 'UTF8'), convert_to(s.parent_id, 'UTF8')]) WITH ORDINALITY t (b, n) WHERE s.parent_id IS NOT NULL)), 1, 16), 'hex')::uuid,
       s.started_seq, 0, s.event_count, s.started_at, s.started_seq, s.updated_at, s.active_at, s.seq, s.heard_at,
       unix_us(s.started_at), unix_us(s.updated_at), s.error_count, nullif(m.slowest + 1, 0), nullif(m.blocks, 0),
       CASE WHEN status = 0 THEN s.heard_at + interval '15 minutes' END, now(), CASE WHEN status = 4 THEN s.ended_seq END,
       (s.session_key IS NOT NULL)::integer + 2 * (s.trace_key IS NOT NULL)::integer, status, 1, false, true,
       s.tenant, s.session_id, s.trace_id, coalesce(s.parent_id, ''), coalesce(s.role, ''), s.source, s.started_text, s.updated_text,
       '', '', '', '', '', '', '', '',
       ARRAY[term('tenant', s.tenant), term('source', s.source), coalesce(term('role', s.role), term('tenant', s.tenant))] || coalesce(t.terms, '{}'),
       p.pointers, d.share
FROM (
    SELECT s.key AS session_key, p.trace_key, s.id AS session_id, s.trace_id, s.parent_id, s.role, s.tenant, s.source, s.event_count, s.error_count,
           s.started_at, s.started_seq, s.started_text, s.updated_at, s.updated_text, s.active_at, s.seq, s.heard_at,
           s.tasks_created, s.tasks_ended, s.ended_failed, s.ended_seq
    FROM sessions s LEFT JOIN pairs p ON p.session_key = s.key AND p.sole
    UNION ALL
    SELECT NULL, w.key, '', w.id, NULL, NULL, w.tenant, w.source, w.event_count, w.error_count,
           w.started_at, w.started_seq, w.started_text, w.updated_at, w.updated_text, w.active_at, w.seq, w.heard_at,
           w.tasks_created, w.tasks_ended, w.ended_failed, w.ended_seq
    FROM workflows w WHERE NOT EXISTS (SELECT FROM pairs p WHERE p.trace_key = w.key AND p.sole)
) s
CROSS JOIN LATERAL (SELECT CASE
    WHEN tasks_ended > 0 AND tasks_ended >= tasks_created THEN CASE WHEN ended_failed THEN 4 ELSE 3 END
    -- One that is still watched has yet to raise its alert.
    WHEN heard_at <= now() - interval '15 minutes' AND NOT EXISTS (SELECT FROM watched_sessions WHERE key = s.session_key) THEN 1
    ELSE 0 END) o (status)
JOIN pointers p ON p.key = coalesce(s.session_key, s.trace_key)
LEFT JOIN digests d ON d.key = s.trace_key
LEFT JOIN workflow_measures m ON m.key = s.trace_key
LEFT JOIN (SELECT key, array_agg(term(uuid_send(tag))) AS terms FROM workflow_tags GROUP BY key) t ON t.key = s.trace_key;

-- The release had yet to take these out of the rollups, as their workflows are gone.
INSERT INTO rollup_changes (tenant, change, sign)
SELECT q.tenant, d.share, -1 FROM stale_digests q JOIN digests d USING (key)
WHERE NOT EXISTS (SELECT FROM pairs p WHERE p.trace_key = q.key);

-- Sessions and workflows are now counted by the hour too, in the partition of the event that each starts with.
CREATE TEMPORARY VIEW starts AS
SELECT tenant, started_at, started_seq, c.name, code FROM summaries, LATERAL (VALUES
    ('sessions', 12, kind & 1 > 0), ('subagent_sessions', 13, parent_key IS NOT NULL), ('workflows', 14, kind & 2 > 0)) c (name, code, counts)
WHERE counts;
DELETE FROM totals WHERE project = '';
INSERT INTO totals (tenant, project, partition, name, n)
SELECT tenant, '', started_seq % 1024, name, count(*) FROM starts GROUP BY 1, 3, 4;
INSERT INTO hourly_counts (tenant, hour, project, partition, type, n)
SELECT tenant, date_trunc('hour', started_at, 'UTC'), '', started_seq % 1024, name, count(*) FROM starts GROUP BY 1, 2, 4, 5;

-- The series of counts by the second; see package reports.
INSERT INTO rollups (series, tenant, hour, key, labels, counts)
SELECT 'seconds', tenant, hour, encode(substr(sha256(convert_to(part::text, 'UTF8') || '\x00000000'::bytea), 1, 16), 'hex')::uuid,
       ARRAY[part::text, '', '', '', ''], varint(count(*)) || string_agg(varint(slot) || varint(n), '')
FROM (
    SELECT tenant, (second - in_hour) / 3600 AS hour, in_hour / 300 AS part, in_hour % 300 * 16 + code AS slot, n
    FROM (
        SELECT tenant, extract(epoch FROM at)::bigint AS second, code, n FROM (
            SELECT tenant, date_trunc('second', time), type, count(*) FROM events GROUP BY 1, 2, 3
            UNION ALL
            SELECT tenant, date_trunc('second', started_at), code, count(*) FROM starts GROUP BY 1, 2, 3
        ) c (tenant, at, code, n)
    ) c, LATERAL (SELECT (second % 3600 + 3600) % 3600) h (in_hour)
) c GROUP BY tenant, hour, part;

DROP VIEW starts;
DROP FUNCTION unix_us, term(text, text), term(bytea), varint;
DROP VIEW readable_events;
DROP FUNCTION unpack_event;

-- It has a row for as long as the old tables are there.
CREATE TABLE release_1 AS SELECT clock_timestamp() AS migrated_at;

CREATE FUNCTION drop_release_1() RETURNS void LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM release_1;
    IF FOUND THEN
        DROP TABLE events, sessions, workflows, workflow_sessions, digests, stale_digests, workflow_tags, workflow_terms,
            workflow_measures, workflow_hours, watched_sessions, packing, release_1_blocks;
        DROP FUNCTION refuse_release_1, mark_changed_workflows, mark_shrunk_workflow, digest_due;
    END IF;
END $$;
SELECT drop_release_1() WHERE NOT EXISTS (SELECT FROM blocks);
