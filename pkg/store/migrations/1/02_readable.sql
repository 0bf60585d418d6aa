-- One row, with packing.Words.
CREATE TABLE packing (words text[] NOT NULL);
INSERT INTO packing VALUES ('{}');

-- Returns the JSON of events.body. Package packing describes the format.
CREATE FUNCTION unpack_event(body bytea) RETURNS text LANGUAGE plpgsql STABLE STRICT SET search_path FROM CURRENT AS $$
DECLARE
    packed bytea := body || ''; -- fetched and inflated once
    known  text[] := (SELECT words || '{}' FROM packing);
    pieces text[];
    at     integer := 0;
    kind   integer;
    size   integer;
    piece  bytea;
BEGIN
    WHILE at < length(packed) LOOP
        kind := get_byte(packed, at);
        size := CASE WHEN kind < 95 THEN kind WHEN kind < 128 THEN (kind & 15) + 1 ELSE 0 END;
        IF kind = 94 THEN
            size := ('x' || encode(substr(packed, at + 2, 4), 'hex'))::bit(32)::integer;
            at := at + 4;
        END IF;
        piece := substr(packed, at + 2, size);
        at := at + 1 + size;
        pieces := pieces || CASE
            WHEN kind >= 128 THEN known[kind - 127]
            WHEN kind >= 112 THEN translate(encode(piece, 'hex'), 'abcdef', '-:.TZ')
            WHEN kind >= 96 THEN encode(piece, 'hex')
            WHEN kind = 95 THEN encode(piece, 'hex')::uuid::text
            ELSE convert_from(piece, 'UTF8')
        END;
    END LOOP;
    RETURN array_to_string(pieces, '');
END $$;

-- For people with psql; the server does not use it. Filter by tenant and by
-- session_id or trace_id, or by tenant, project and received_at, to use an index:
--
--   SELECT time, type, event -> 'payload' ->> 'tool_name' FROM readable_events
--   WHERE tenant = 'acme' AND session_id = 'ses_1' ORDER BY time, seq;
CREATE VIEW readable_events AS
SELECT s.tenant, e.project, s.id AS session_id, w.id AS trace_id,
       (ARRAY['task.created', 'task.updated', 'task.completed', 'task.failed', 'tool.called', 'tool.result',
              'memory.read', 'memory.write', 'handoff.started', 'handoff.completed', 'policy.blocked', 'error.raised'
       ])[e.type + 1] AS type,
       e.time, e.received_at, e.seq, json_text,
       -- Postgres cannot decode \u0000 or half a surrogate pair. Escaped backslashes
       -- are respelled, so that each one left begins an escape, and whole pairs are
       -- set aside as \U while the rest are replaced.
       CASE WHEN json_text !~ '\\u(0000|[dD][89a-fA-F])' THEN json_text ELSE
           replace(regexp_replace(regexp_replace(replace(json_text, '\\', '\u005c'),
               '\\u([dD][89abAB]..)\\u([dD][c-fC-F]..)', '\\U\1\\U\2', 'g'),
               '\\u(0000|[dD][89a-fA-F]..)', '\\ufffd', 'g'),
               '\U', '\u')
       END::json AS event
FROM sessions s
JOIN workflow_sessions m ON m.tenant = s.tenant AND m.session_id = s.id
JOIN workflows w ON w.tenant = m.tenant AND w.id = m.trace_id
JOIN events e ON e.tenant = s.tenant AND e.session_key = s.key AND e.trace_key = w.key,
unpack_event(e.body) json_text;
COMMENT ON VIEW readable_events IS 'Every stored event, with its ids and type spelled out.';
COMMENT ON COLUMN readable_events.seq IS 'Order of arrival; breaks ties in time.';
COMMENT ON COLUMN readable_events.json_text IS 'The event exactly as it was sent, less the whitespace between tokens.';
COMMENT ON COLUMN readable_events.event IS 'The event for -> and ->>, with U+FFFD for each NUL and each half of an emoji.';
