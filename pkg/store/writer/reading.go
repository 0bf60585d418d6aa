package writer

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

// reading is what a window of events comes to.
type reading struct {
	*digest.Digest
	totals run.Totals
}

func (c *change) readAndSettle(r *row) error {
	read, err := c.read(r)
	if err == nil {
		c.settle(r, read)
	}
	return err
}

// read sums up a row's window, which must not be empty.
func (c *change) read(r *row) (*run.Run, error) {
	read := run.Read(r.window)
	summary := r.summarize(read)
	now := &reading{digest.Of(read), summary.Totals}
	if r.Lists == 0 { // log records wait for nothing
		summary.Outcome = run.Outcome{Status: run.Completed}
	}
	r.restamp()
	if r.Long() {
		c.readOn(r, read, summary, now)
		return read, nil
	}
	if err := c.withdrawShare(r); err != nil {
		return nil, err
	}
	r.Reading, r.Measures, r.Stale, r.RereadAt = summary, now.Measures, false, time.Time{}
	c.index(r, now.Tags, false)
	c.addToRollups(r, now.Rollup, 1)
	if len(r.window) <= summaries.MaxWhole {
		r.Share = now.Rollup.Encode(nil)
		return read, nil
	}
	c.hoursOf(r).Add(now.Rollup, digest.HighlightsOf(read))
	r.keepExcerpt(read, now)
	return read, nil
}

// summarize leaves out the texts of a row that is only a session's, since nothing shows them.
func (r *row) summarize(read *run.Run) run.Summary {
	if r.Is() == summaries.Session {
		return run.Summary{Outcome: read.Outcome, Totals: read.Totals()}
	}
	return read.Summary()
}

// readOn moves the sums of a long row by as much as the new events have moved those of its excerpt.
func (c *change) readOn(r *row, read *run.Run, summary run.Summary, now *reading) {
	before := r.before
	if before == nil {
		before = readingOf(r.window[:len(r.window)-len(r.added)])
	}
	moved := rollup.Rollup{}
	moved.Add(now.Rollup, 1)
	moved.Add(before.Rollup, -1)
	c.addToRollups(r, moved, 1)
	c.hoursOf(r).Add(moved, digest.HighlightsOf(read))

	r.Operations, r.Slowest = r.Operations+now.Operations-before.Operations, max(r.Slowest, now.Slowest)
	if now.LastBlock.After(r.LastBlock) {
		r.LastBlock = now.LastBlock
	}
	summary.Totals = r.Reading.Shift(before.totals, now.totals)
	if r.Stale { // its excerpt may lack what decides
		r.Reading.Totals, r.Reading.Outcome = summary.Totals, run.Outcome{Status: run.Running, IfSilent: run.Stalled, Silence: run.StallAfter}
	} else {
		r.Reading, r.RereadAt = summary, c.whenQuiet(r)
	}
	c.index(r, now.Tags, true)
	r.keepExcerpt(read, now)
}

// whenQuiet is when a long row is to be read whole, unless more arrives. The wait is some hundred times
// as long as that takes, so a run that comes in bursts costs little. One that is too long for it keeps its sums.
func (c *change) whenQuiet(r *row) time.Time {
	if r.EventCount > events.MaxRead {
		return time.Time{}
	}
	return c.now.Add(time.Second + time.Duration(r.EventCount)*2*time.Millisecond)
}

func readingOf(window []*facts.Event) *reading {
	if len(window) == 0 {
		return &reading{Digest: &digest.Digest{}}
	}
	read := run.Read(window)
	return &reading{digest.Of(read), read.Totals()}
}

// An excerpt has room for the latest events, and for each open step with those around it.
const leastExcerpt, roomPerOpenStep, maxExcerpt = 128, 4, 2000

// keepExcerpt trims the window once it has doubled, since the rest must then be read again.
func (r *row) keepExcerpt(read *run.Run, now *reading) {
	limit := leastExcerpt
	for i := range read.Entries {
		if read.Entries[i].Open() {
			limit = min(limit+roomPerOpenStep, maxExcerpt)
		}
	}
	r.before = now
	if len(r.window) > 2*limit {
		r.window, r.before = read.Trim(limit), nil
	}
	r.Excerpt = encodeExcerpt(r.window)
}

// index sets what a row is found and sorted by. A session has only its extent, since filters choose runs.
func (c *change) index(r *row, tags []digest.Tag, more bool) {
	if r.Is() == summaries.Session {
		r.SetTags(nil, more)
		return
	}
	r.SetTags(filter.WithTagsOf(tags, &r.Reading), more)
	r.Tokens, r.Cost = c.db.Prices.Sum(r.Reading.Usage)
}

// abandonReading makes a row a long one with an empty excerpt, which is to be read again at once.
func (c *change) abandonReading(r *row) error {
	share := rollup.Rollup{}
	err := share.AddEncoded(r.Share, 1)
	c.hoursOf(r).Add(share, nil)
	r.Share, r.Excerpt, r.window, r.before = nil, encodeExcerpt(nil), nil, nil
	r.Stale, r.RereadAt = true, c.now
	r.restamp()
	return err
}

func (c *change) hoursOf(r *row) summaries.Hours {
	if c.hours[r.Key()] == nil {
		c.hours[r.Key()] = summaries.Hours{}
	}
	return c.hours[r.Key()]
}

// addToRollups leaves out a row that is only a session's, whose events count by their runs.
func (c *change) addToRollups(r *row, share rollup.Rollup, sign int64) {
	if r.Is()&summaries.Run != 0 {
		c.sums.Rollup(r.Tenant).Add(share, sign)
	}
}

func (c *change) withdrawShare(r *row) (err error) {
	if len(r.Share) > 0 && r.Is()&summaries.Run != 0 {
		err = c.sums.Rollup(r.Tenant).AddEncoded(r.Share, -1)
	}
	r.Share = nil
	return err
}

// withdraw takes all that some rows have added out of the rollups, and leaves none of them long.
func (c *change) withdraw(ctx context.Context, rows []*row) error {
	var long []record.Key
	for _, r := range rows {
		if r.Long() {
			long, r.Excerpt = append(long, r.Key()), nil
		}
		if err := c.withdrawShare(r); err != nil {
			return err
		}
	}
	return summaries.TakeHours(ctx, c.tx, long, func(key record.Key, h *summaries.Hour) { c.addToRollups(c.rowsBy[key], h.Share, -1) })
}
