-- A score is of a run, or one of its steps, or else of a conversation.
CREATE TABLE scores (
    trace_key    uuid,             -- NULL for a conversation's
    value        double precision, -- NULL for a category; true and false are 1 and 0
    tenant       text COLLATE "C" NOT NULL,
    conversation text COLLATE "C", -- NULL unless it is a conversation's
    name         text COLLATE "C" NOT NULL,
    category     text COLLATE "C"
);
CREATE INDEX scores_of_run ON scores (trace_key) WHERE trace_key IS NOT NULL;
CREATE INDEX scores_of_conversation ON scores (tenant, conversation) WHERE conversation IS NOT NULL;
CREATE INDEX scores_by_value ON scores (tenant, name, value, category);
