-- Few events name their user, so the erasure of one gets a row for each of the user's runs. Such a row is
-- finished from the start: it only stops the run's events from being stored again, and lists the run for the sweep.
ALTER TABLE erasures ADD part_of uuid;
CREATE UNIQUE INDEX erasures_parts ON erasures (part_of, key) WHERE part_of IS NOT NULL;
