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
-- Every search of it reads the whole pending list. The second column is for summaries.period.
CREATE INDEX summaries_terms ON summaries USING gin (terms, (ARRAY[date_bin('2 hours', active_at, 'epoch')])) WITH (gin_pending_list_limit = 1024);
CREATE INDEX summaries_slowest ON summaries (tenant, slowest, updated_at, started_at) WHERE trace_key IS NOT NULL AND slowest IS NOT NULL;
CREATE INDEX summaries_busiest ON summaries (tenant, operations, updated_at, started_at) WHERE session_key IS NOT NULL AND operations IS NOT NULL;
CREATE INDEX summaries_blocked ON summaries (tenant, last_block, updated_at, started_at) WHERE trace_key IS NOT NULL AND last_block IS NOT NULL;
CREATE INDEX summaries_long ON summaries (tenant, started_at) WHERE kind >= 2 AND excerpt IS NOT NULL;
CREATE INDEX summaries_due ON summaries (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX summaries_to_reread ON summaries (reread_at) WHERE reread_at IS NOT NULL;
CREATE INDEX summaries_stale ON summaries (tenant) WHERE stale;

-- The orders of the list of runs. A window is tested in the index, so a narrow one reads no rows outside it.
CREATE INDEX summaries_by_duration ON summaries (tenant, (to_us - from_us), started_at, seq) WHERE kind >= 2 AND to_us - from_us > 0;
CREATE INDEX summaries_by_cost ON summaries (tenant, cost, started_at, seq) WHERE kind >= 2 AND cost > 0;
CREATE INDEX summaries_by_tokens ON summaries (tenant, tokens, started_at, seq) WHERE kind >= 2 AND tokens > 0;
CREATE INDEX summaries_by_errors ON summaries (tenant, error_count, started_at, seq) WHERE kind >= 2 AND error_count > 0;

CREATE INDEX summaries_of_conversation ON summaries (tenant, conversation, active_at) WHERE kind >= 2 AND conversation <> '';
-- It has all that is summed for a user, so that one with many runs reads none of their rows.
CREATE INDEX summaries_of_user ON summaries (tenant, user_id, active_at) INCLUDE (started_at, error_count, tokens, cost, status) WHERE kind >= 2 AND user_id <> '';
CREATE INDEX members_of_session ON members (session_key);
