-- This keeps the first release from reading its reports until the migration commits, so it comes last.
ALTER TABLE rollups
    ADD environment text COLLATE "C" NOT NULL DEFAULT '',
    ADD release     text COLLATE "C" NOT NULL DEFAULT '',
    ADD brief       bytea, -- counts without their details, if they have any
    SET (toast_tuple_target = 8160);

-- Some series are now summed by the day too; see package reports. Stored counts in a row stand for their total.
INSERT INTO rollups (series, tenant, hour, key, labels, counts)
SELECT series || '/day', tenant, hour - (hour % 24 + 24) % 24, key, labels, string_agg(counts, '')
FROM rollups WHERE series IN ('operations', 'tokens') GROUP BY 1, 2, 3, 4, 5;

-- A report on part of an hour finds the runs that had begun shortly before by their start, and the few others here; see summaries.lingering.
CREATE INDEX summaries_lingering ON summaries (tenant, updated_at, started_at)
    WHERE updated_at - started_at > interval '10 minutes' OR started_at - active_at > interval '10 minutes';
