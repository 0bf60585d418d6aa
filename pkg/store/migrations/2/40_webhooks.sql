-- The key that chose the webhook's target. Revoking it disables the webhook.
-- Webhooks from before this column have none, so no revocation stops them.
ALTER TABLE webhooks ADD key_id uuid REFERENCES api_keys;

-- A redelivery starts the retries afresh, while attempts goes on counting.
ALTER TABLE webhook_deliveries
    ADD first_attempt_at timestamptz,                -- since it was queued or redelivered
    ADD earlier_attempts integer NOT NULL DEFAULT 0; -- made before the last redelivery

-- A delivery ages from when it finished or came due, so none ages while it is being retried.
DROP INDEX webhook_deliveries_age;
CREATE INDEX webhook_deliveries_idle ON webhook_deliveries (coalesce(due_at, updated_at));
CREATE INDEX webhook_deliveries_failed ON webhook_deliveries (webhook_id, created_at) WHERE status = 'failed';
