-- These come after the first release's rows, since building an index is faster than filling it.

CREATE INDEX blocks_newest ON blocks (tenant, last_seq, id);
CREATE INDEX blocks_oldest ON blocks (tenant, project, first_received);
CREATE INDEX blocks_by_time ON blocks (tenant, last_time, first_time);
CREATE INDEX blocks_loose ON blocks (created_at) WHERE loose;
CREATE INDEX blocks_loose_together ON blocks (tenant, project, first_seq) WHERE loose;
CREATE INDEX blocks_local ON blocks (last_received) WHERE data IS NOT NULL AND id > 0;

CREATE UNIQUE INDEX summaries_session ON summaries (session_key) WHERE session_key IS NOT NULL;
CREATE UNIQUE INDEX summaries_run ON summaries (trace_key) WHERE trace_key IS NOT NULL;
-- A list merges the few ranges of this index that it is made of, so a filter by status costs nothing.
CREATE INDEX summaries_recent ON summaries (tenant, kind, status, active_at, seq, started_at);
CREATE INDEX summaries_started ON summaries (tenant, started_at);
CREATE INDEX summaries_arrived ON summaries (tenant, first_seq) WHERE session_key IS NOT NULL;
CREATE INDEX summaries_children ON summaries (tenant, parent_key) WHERE parent_key IS NOT NULL;
-- Every search of it reads the whole pending list.
CREATE INDEX summaries_terms ON summaries USING gin (terms) WITH (gin_pending_list_limit = 1024);
CREATE INDEX summaries_slowest ON summaries (tenant, slowest, updated_at, started_at) WHERE trace_key IS NOT NULL AND slowest IS NOT NULL;
CREATE INDEX summaries_busiest ON summaries (tenant, operations, updated_at, started_at) WHERE session_key IS NOT NULL AND operations IS NOT NULL;
CREATE INDEX summaries_blocked ON summaries (tenant, last_block, updated_at, started_at) WHERE trace_key IS NOT NULL AND last_block IS NOT NULL;
CREATE INDEX summaries_due ON summaries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX summaries_to_reread ON summaries (reread_at) WHERE reread_at IS NOT NULL;
CREATE INDEX summaries_stale ON summaries (tenant) WHERE stale;
