package summaries

import (
	"bytes"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
)

// Figures are what the sums over whole runs know of a summary. They are zero for one that is not counted.
type Figures struct {
	Tenant, Name, Environment, Release string
	Status                             run.Status
	Started                            time.Time
	Events                             int64
	run.Totals
	// Share is the summary's, so a Long one has none.
	Share []byte
	Long  bool
}

const partFigures Part = "kind stamp tenant name environment release status started_at event_count from_us to_us error_count usage share excerpt"

// Figures leaves out a run of the first release until that has been read, since the migration does not count it.
func (s *Summary) Figures() Figures {
	if s.Lists&Run == 0 || s.EventCount == 0 || s.Stamp == 0 {
		return Figures{}
	}
	r := &s.Reading
	return Figures{s.Tenant, r.Name, r.Environment, r.Release, r.Status, s.Started.Time, s.EventCount, r.Totals, s.Share, s.Long()}
}

// Equal reports whether two are sure to be counted alike.
func (f *Figures) Equal(g *Figures) bool {
	return f.Events == g.Events && f.Name == g.Name && f.Environment == g.Environment && f.Release == g.Release && f.Status == g.Status &&
		f.Started.Equal(g.Started) && f.Duration() == g.Duration() && f.Failures == g.Failures && slices.Equal(f.Usage, g.Usage) &&
		f.Long == g.Long && bytes.Equal(f.Share, g.Share)
}
