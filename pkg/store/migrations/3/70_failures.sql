-- The groups of failures that are resolved or ignored. An id is a hash, so no row holds any text of an event.
CREATE TABLE failure_marks (
    tenant    text COLLATE "C" NOT NULL,
    id        text COLLATE "C" NOT NULL,
    state     text        NOT NULL CHECK (state IN ('resolved', 'ignored')),
    marked_at timestamptz NOT NULL,
    marked_by text        NOT NULL,
    ahead     bigint      NOT NULL, -- how many of the group were dated in that second or later already
    PRIMARY KEY (tenant, id)
);
