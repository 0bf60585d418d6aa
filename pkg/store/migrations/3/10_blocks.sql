-- Events, many to a row; see package block. What a row holds never changes: to
-- remove or regroup events, their blocks are replaced.
CREATE TABLE blocks (
    id             bigint      PRIMARY KEY,
    first_time     timestamptz NOT NULL, -- the range of the events' own times
    last_time      timestamptz NOT NULL,
    first_seq      bigint      NOT NULL,
    last_seq       bigint      NOT NULL,
    first_received timestamptz NOT NULL,
    last_received  timestamptz NOT NULL,
    created_at     timestamptz NOT NULL DEFAULT now(),
    event_count    integer     NOT NULL,
    bytes          integer     NOT NULL, -- of JSON
    loose          boolean     NOT NULL, -- worth merging with others
    tenant         text COLLATE "C" NOT NULL,
    project        text COLLATE "C" NOT NULL,
    terms          bytea       NOT NULL, -- a Bloom filter of types, sources, tools and labels
    hashes         bytea       NOT NULL, -- 6 bytes of each key by which an event can be a duplicate
    data           bytea                 -- NULL once it is in the object store
) WITH (autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_scale_factor = 0.02);
ALTER TABLE blocks ALTER terms SET STORAGE EXTERNAL, ALTER hashes SET STORAGE EXTERNAL, ALTER data SET STORAGE EXTERNAL;

-- The blocks that are gone, until their objects are too.
CREATE TABLE stale_objects (
    id     bigint      PRIMARY KEY,
    since  timestamptz NOT NULL DEFAULT now(),
    tenant text COLLATE "C" NOT NULL
);
