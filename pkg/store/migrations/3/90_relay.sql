-- The last row that the agent's cursor has passed. A full inbox drops those before it.
ALTER TABLE relay_agents ADD COLUMN read_to bigint NOT NULL DEFAULT 0;
