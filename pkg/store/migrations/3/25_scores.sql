-- A score is of a run, or one of its steps, or else of a conversation. That need not be stored yet.
CREATE TABLE scores (
    key              uuid        PRIMARY KEY, -- a hash of the tenant and the id
    trace_key        uuid,                    -- NULL for a conversation's
    conversation_key uuid,                    -- NULL for a run's
    value            double precision,        -- NULL for a category; true and false are 1 and 0
    time             timestamptz NOT NULL,
    tie              bigint      NOT NULL,    -- part of the key, to order equal times
    received_at      timestamptz NOT NULL,
    is_boolean       boolean     NOT NULL,
    tenant           text COLLATE "C" NOT NULL,
    project          text COLLATE "C" NOT NULL,
    id               text        NOT NULL,
    trace_id         text        NOT NULL,    -- a text that is not given is '', but for conversation and category
    step_id          text        NOT NULL,
    conversation     text COLLATE "C",
    name             text COLLATE "C" NOT NULL,
    category         text COLLATE "C",
    comment          text        NOT NULL,
    author           text        NOT NULL,
    author_kind      text        NOT NULL
);
CREATE INDEX scores_of_run ON scores (trace_key) WHERE trace_key IS NOT NULL;
CREATE INDEX scores_of_conversation ON scores (tenant, conversation) WHERE conversation IS NOT NULL;
CREATE INDEX scores_of_conversation_key ON scores (conversation_key) WHERE conversation_key IS NOT NULL;
CREATE INDEX scores_by_value ON scores (tenant, name, value);
CREATE INDEX scores_by_category ON scores (tenant, name, category) WHERE category IS NOT NULL;
CREATE INDEX scores_newest ON scores (tenant, time, tie);
CREATE INDEX scores_oldest ON scores (tenant, project, received_at, tie);

-- The runs and conversations that an erasure took events from. Their scores that arrived before its cutoff are not stored again.
CREATE TABLE erased_scores (
    subject uuid        NOT NULL,
    cutoff  timestamptz NOT NULL,
    certain boolean     NOT NULL, -- false for a conversation, which keeps its scores if it has a run left
    PRIMARY KEY (subject, cutoff)
);
CREATE INDEX erased_scores_cutoff ON erased_scores (cutoff);
