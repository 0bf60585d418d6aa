-- The built-in project serves every tenant, so each has its own retention there. No row keeps events for ever.
CREATE TABLE default_project_retentions (
    tenant text COLLATE "C" PRIMARY KEY,
    days   integer NOT NULL CHECK (days > 0)
);
