ALTER TABLE webhooks
    ADD format  text  NOT NULL DEFAULT 'json',
    ADD filters jsonb NOT NULL DEFAULT '{}';

-- A delivery that has a notice has no event, and so a key of zeros and no session.
ALTER TABLE webhook_deliveries ADD notice text;

-- Rules and states are JSON; see package alerts.
CREATE TABLE alerts (
    id         text COLLATE "C" PRIMARY KEY,
    tenant     text COLLATE "C" NOT NULL,
    rule       text        NOT NULL,
    state      text        NOT NULL,
    version    bigint      NOT NULL DEFAULT 0, -- raised by each check and each change, so that of two checks only one counts
    due_at     timestamptz,                    -- NULL while it is disabled
    created_at timestamptz NOT NULL DEFAULT now(),
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX alerts_tenant ON alerts (tenant);
CREATE INDEX alerts_due ON alerts (due_at) WHERE due_at IS NOT NULL;

-- What each rule has told. A group of failures is named by its hash, so no row holds any text of an event.
CREATE TABLE alert_notices (
    seq      bigint      GENERATED ALWAYS AS IDENTITY,
    made_at  timestamptz NOT NULL DEFAULT now(),
    alert_id text COLLATE "C" NOT NULL REFERENCES alerts ON DELETE CASCADE,
    occasion text COLLATE "C", -- of a group, which is told once for each
    notice   text,             -- NULL for an occasion from before the rule
    PRIMARY KEY (alert_id, seq),
    UNIQUE (alert_id, occasion)
);
CREATE INDEX alert_notices_age ON alert_notices (made_at);

-- The latest time that a tenant's imported history reaches to. A row has one writer, that of its partition.
CREATE TABLE imported_until (
    tenant    text COLLATE "C" NOT NULL,
    partition integer     NOT NULL,
    until     timestamptz NOT NULL,
    PRIMARY KEY (tenant, partition)
);
