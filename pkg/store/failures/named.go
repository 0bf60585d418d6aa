package failures

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// ByID returns all of a tenant's groups of one kind, with their figures of all time, but no trends, releases or examples.
func (s *Store) ByID(ctx context.Context, tenant string, kind aep.FailureKind) (map[string]aep.FailureGroup, error) {
	all, err := s.tally(ctx, View{Tenant: tenant, Window: store.AllTime}, kind, "")
	named := make(map[string]aep.FailureGroup, len(all))
	for _, t := range all {
		named[t.ID] = t.FailureGroup
	}
	return named, err
}
