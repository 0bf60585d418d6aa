package writer

import (
	"time"

	"github.com/jackc/pgx/v5"
)

// History that claims to be later than its arrival is believed this far, so that one wrong date does not blind alerts for good.
const importedAhead = time.Minute

// queueImported notes how far each tenant's imported history reaches. Alerts go by what is later.
func queueImported(batch *pgx.Batch, batches []Batch) {
	for _, b := range batches {
		latest := map[string]time.Time{}
		note := func(tenant string, at, received time.Time) {
			if limit := received.Add(importedAhead); at.After(limit) {
				at = limit
			}
			if at.After(latest[tenant]) {
				latest[tenant] = at
			}
		}
		for _, r := range b.Records {
			if r.Imported {
				note(r.Tenant, r.Time, r.Received)
			}
		}
		for _, s := range b.Scores {
			if s.Imported {
				note(s.TenantID, s.Time, s.Received)
			}
		}
		for tenant, until := range latest {
			batch.Queue(`
				INSERT INTO imported_until VALUES ($1, $2, $3) ON CONFLICT (tenant, partition)
				DO UPDATE SET until = excluded.until WHERE excluded.until > imported_until.until`, tenant, b.Partition.Number, until)
		}
	}
}
