package writer

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// shape makes the rows that the pairs lack. A session and a run share one until either has another, or they grow long.
// The rows that are unread go on as long ones, by what is added to them alone, until they are read again.
func (c *change) shape(unread []*row) error {
	for _, r := range unread {
		for _, part := range c.split(r) {
			if err := c.abandonReading(part); err != nil {
				return err
			}
		}
	}
	for _, p := range c.pairs {
		session, run := c.rowsBy[p.Session], c.rowsBy[p.Trace]
		if session == nil && run == nil {
			session = c.newRow(p, summaries.Session|summaries.Run)
			run = session
		}
		if session == run && session.EventCount+p.events <= summaries.MaxWhole {
			continue
		}
		if session == nil {
			session = c.newRow(p, summaries.Session)
		}
		if run == nil {
			run = c.newRow(p, summaries.Run)
		}
		c.split(session)
		c.split(run)
	}
	c.findRows()
	return nil
}

func (c *change) newRow(p *pair, kinds summaries.Kind) *row {
	r := &row{Summary: &summaries.Summary{Extent: summaries.Extent{Tenant: p.tenant, TraceID: p.trace}}}
	if kinds&summaries.Session != 0 {
		r.SessionKey, r.SessionID, r.hashes = p.Session, p.session, &hashSet{}
	}
	if kinds&summaries.Run != 0 {
		r.TraceKey = p.Trace
	}
	return c.addRow(r)
}

// split parts a row if it is both a session's and a run's, and returns the parts.
func (c *change) split(r *row) []*row {
	if r.Is() != summaries.Session|summaries.Run {
		return []*row{r}
	}
	c.addMember(summaries.Pair{Session: r.SessionKey, Trace: r.TraceKey}, r.SessionID, r.EventCount)
	other := c.addRow(&row{Summary: r.Split(), memo: memo{window: slices.Clone(r.window)}, was: r.was, changed: true})
	r.changed = true
	return []*row{r, other}
}
