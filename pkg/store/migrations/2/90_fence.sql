-- Pods of the first release may still be running. From here on they can read, but
-- write nothing that the next migration copies. They take this error for a passing
-- one, so their events wait in the log.
CREATE FUNCTION refuse_release_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = 'a later release has migrated this database; replace this pod';
END $$;
CREATE TRIGGER fenced BEFORE INSERT OR DELETE ON events EXECUTE FUNCTION refuse_release_1();
CREATE TRIGGER fenced BEFORE INSERT OR DELETE ON digests EXECUTE FUNCTION refuse_release_1();
CREATE TRIGGER fenced BEFORE INSERT OR DELETE ON watched_sessions EXECUTE FUNCTION refuse_release_1();

-- They would not find later events, and so finish erasures too soon and drop
-- deliveries. New names for columns that they use keep them from both jobs.
ALTER TABLE erasures RENAME events_deleted TO events_removed;
ALTER TABLE erasures RENAME sessions_deleted TO sessions_removed;
ALTER TABLE webhook_deliveries RENAME event_key TO event_hash;

-- Tells an event from an earlier copy that is being erased. It is NULL where the first release queued the delivery.
ALTER TABLE webhook_deliveries ADD event_seq bigint;
