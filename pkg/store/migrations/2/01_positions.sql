-- That of the last record stored; see record.Position.
ALTER TABLE positions ADD leader_epoch integer NOT NULL DEFAULT -1;
