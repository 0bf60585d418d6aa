package summaries_test

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// Some tags are met at once, and others only past the end of the walk.
func TestPagingAListEqualsAPlainFilter(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(5, 6))
	sent := make([]storetest.Event, 5000)
	for i := range sent {
		sent[i] = storetest.Event{
			Tenant: fmt.Sprint(random.IntN(2)), Session: fmt.Sprint(i), Trace: fmt.Sprint(i - i%7/6), Source: fmt.Sprint(bits.LeadingZeros32(random.Uint32())),
			Type: []aep.Type{aep.TaskUpdated, aep.TaskUpdated, aep.TaskUpdated, aep.TaskFailed}[random.IntN(4)], Time: storetest.Noon.Add(time.Duration(i/3) * time.Second),
		}
	}
	db.Add(sent...)
	for _, source := range []string{"1", "6", "9", "none"} {
		for _, l := range []summaries.Listing{{Tenant: "0"}, {Tenant: "1", Status: run.Failed}, {Tenant: record.AllTenants, Status: run.Running}} {
			var want, got []string
			for _, e := range slices.Backward(sent) {
				if e.Source == source && (l.Tenant == record.AllTenants || l.Tenant == e.Tenant) && (l.Status == "" || (l.Status == run.Failed) == (e.Type == aep.TaskFailed)) {
					want = append(want, e.Session)
				}
			}
			l.Kind, l.Started, l.Limit, l.Tags = summaries.Session, store.AllTime, 1+len(want)/4, []digest.Tag{{Name: summaries.TagSource, Value: source}}
			for {
				page, err := summaries.New(db.Store).List(t.Context(), l)
				require.NoError(t, err)
				got = append(got, store.Column(page, func(s summaries.Summary) string { return s.SessionID })...)
				if len(page) < l.Limit {
					break
				}
				l.After = &page[len(page)-1].Active
			}
			require.Equal(t, want, got, "%+v", l)
		}
	}
}
