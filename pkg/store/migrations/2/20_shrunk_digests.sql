-- An erasure is done only once nothing is left that was derived from its events.

-- When the workflow first lost events that its stored digest may still hold.
ALTER TABLE stale_digests ADD shrunk_at timestamptz;
CREATE INDEX stale_digests_shrunk ON stale_digests (tenant, shrunk_at) WHERE shrunk_at IS NOT NULL;

-- What was deleted must not linger in a digest, so this voids the work of a
-- digester that may have read it. A workflow that is gone goes to the head of the
-- queue. One that has shrunk waits only for the quiet second that ends its removal.
CREATE OR REPLACE FUNCTION mark_shrunk_workflow() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO stale_digests (key, tenant, id, events, due_at, shrunk_at)
    VALUES (OLD.key, OLD.tenant, OLD.id, coalesce(NEW.event_count, 0), CASE TG_OP WHEN 'DELETE' THEN '-infinity' ELSE now() END, clock_timestamp())
    ON CONFLICT (key) DO UPDATE
    SET events = excluded.events, changed_at = excluded.changed_at, due_at = least(stale_digests.due_at, excluded.due_at),
        shrunk_at = least(stale_digests.shrunk_at, excluded.shrunk_at), claim = NULL, attempts = 0;
    RETURN NULL;
END $$;

-- Version 1 kept no such time, and finished erasures without waiting. A digest
-- that was stale before the last one finished may hold erased text, so it goes to
-- the head of the queue. An erasure that is still running waits for any.
UPDATE stale_digests SET shrunk_at = stale_since, due_at = '-infinity', claim = NULL, attempts = 0
WHERE stale_since <= (SELECT max(coalesce(finished_at, 'infinity')) FROM erasures);
