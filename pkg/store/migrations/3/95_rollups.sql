-- This keeps the first release from reading its reports until the migration commits, so it comes last.
ALTER TABLE rollups
    ADD environment text COLLATE "C" NOT NULL DEFAULT '',
    ADD release     text COLLATE "C" NOT NULL DEFAULT '',
    ADD brief       bytea, -- counts without their details, if they have any
    SET (toast_tuple_target = 8160);

-- Some series are now also summed without names, and by the day; see package reports. Stored counts in a row stand for their total.
INSERT INTO rollups (series, tenant, hour, key, labels, counts)
SELECT series || '/unnamed', tenant, hour, encode(substr(sha256(joined), 1, 16), 'hex')::uuid, kept, string_agg(counts, '')
FROM rollups,
    LATERAL (SELECT CASE series WHEN 'tokens' THEN ARRAY[''] || labels[2:5] ELSE ARRAY[labels[1], '', ''] || labels[4:5] END) k (kept),
    LATERAL (SELECT string_agg(convert_to(label, 'UTF8'), '\x00'::bytea ORDER BY place) FROM unnest(kept) WITH ORDINALITY l (label, place)) j (joined)
WHERE series IN ('operations', 'tokens') GROUP BY 1, 2, 3, 4, 5;

INSERT INTO rollups (series, tenant, hour, key, labels, counts)
SELECT series || '/day', tenant, hour - (hour % 24 + 24) % 24, key, labels, string_agg(counts, '')
FROM rollups WHERE series IN ('operations', 'tokens', 'operations/unnamed', 'tokens/unnamed') GROUP BY 1, 2, 3, 4, 5;

-- A report on part of an hour finds the runs that had begun shortly before by their start, and the few others here; see summaries.lingering.
CREATE INDEX summaries_lingering ON summaries (tenant, updated_at, started_at)
    WHERE updated_at - started_at > interval '10 minutes' OR started_at - active_at > interval '10 minutes';
