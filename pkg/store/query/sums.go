package query

import (
	"context"
	"encoding/binary"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/rollup"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// Group is the sums for one bucket and one value of each field. Those that no measure needs may be missing.
type Group struct {
	Bucket time.Time
	Keys   []string

	Count, Failed, Errors, Events int64
	Usage                         usage.Tally
	// Numbers is nil unless there are scores that are numbers.
	Numbers *Numbers
	details *rollup.Sum
}

// Numbers describes the values of some scores.
type Numbers struct {
	Count         int64
	Sum, Min, Max float64
}

// Details returns the group's histograms, and the slots that its series gives its own meanings.
func (g *Group) Details() rollup.Counts {
	if g.details == nil {
		return nil
	}
	return g.details.Counts()
}

// Latency describes one of the histograms, or is nil if that is empty.
func (g *Group) Latency(of rollup.Histogram) *rollup.Latency {
	return of.Latency(g.Details()).Sharpened()
}

const (
	// maxBytes bounds the sums of a query. That is 400,000 groups, or fewer with percentiles.
	maxBytes = 160 << 20
	// These are about what a group takes besides its keys, with its entry in a map, and what a line of its usage takes.
	groupBytes, lineBytes = 260, 120
)

var errTooLarge = &LimitError{"This query has too many groups. Group by fewer fields, or ask for longer buckets or a shorter window."}

// sums are the groups of a query so far.
type sums struct {
	plan   *Plan
	prices *usage.Prices
	groups []*Group
	byKey  map[string]*Group
	key    []byte
	// coarse has the terms that a model's calls are summed under, by their own.
	coarse map[terms]terms

	meter *memory.Meter
	bytes int
	// err sticks, and ends the reading.
	err error
}

type terms struct {
	model     string
	day, band int32
}

func newSums(ctx context.Context, p *Plan, prices *usage.Prices) *sums {
	return &sums{plan: p, prices: prices, byKey: map[string]*Group{}, coarse: map[terms]terms{}, meter: memory.MeterOf(ctx)}
}

func (s *sums) charge(bytes int) {
	s.bytes += bytes
	switch {
	case s.err != nil:
	case s.bytes > maxBytes:
		s.err = errTooLarge
	default:
		s.err = s.meter.Charge(bytes)
	}
}

// groupOf returns the group that a subject is in, or nil if the plan leaves it out.
func (s *sums) groupOf(of *subject, bucket time.Time) *Group {
	for i := range s.plan.only {
		if c := &s.plan.only[i]; c.value(of) != c.wanted {
			return nil
		}
	}
	const bucketBytes = 8
	s.key = binary.BigEndian.AppendUint64(s.key[:0], uint64(bucket.Unix()))
	for i := range s.plan.fields {
		f := &s.plan.fields[i]
		value := f.value(of)
		if value == "" && f.name == userField {
			return nil
		}
		s.key = append(append(s.key, value...), 0)
	}
	g := s.byKey[string(s.key)]
	if g != nil || s.err != nil {
		return g
	}
	key := string(s.key)
	g = &Group{Bucket: bucket, Keys: make([]string, len(s.plan.fields))}
	rest := key[bucketBytes:]
	for i := range g.Keys {
		g.Keys[i], rest, _ = strings.Cut(rest, "\x00")
	}
	s.byKey[key], s.groups = g, append(s.groups, g)
	s.charge(groupBytes + len(key))
	return g
}

func (s *sums) addUsage(g *Group, line usage.Line) {
	own := terms{line.Model, line.Day, line.Band}
	coarse, known := s.coarse[own]
	if !known {
		priced := s.prices.Coarsen(line)
		coarse = terms{line.Model, priced.Day, priced.Band}
		s.coarse[own] = coarse
		s.charge(lineBytes + len(line.Model))
	}
	if !line.HasCost {
		line.Model, line.Day, line.Band = coarse.model, coarse.day, coarse.band
	}
	before := cap(g.Usage)
	g.Usage.Add(line)
	s.charge(lineBytes * (cap(g.Usage) - before))
}

func (s *sums) addDetail(g *Group, slot rollup.Slot, n int64) {
	before := 0
	if g.details == nil {
		g.details = &rollup.Sum{}
	} else {
		before = g.details.Bytes()
	}
	g.details.Add(slot, n)
	if grown := g.details.Bytes() - before; grown != 0 {
		s.charge(grown)
	}
}

// wants reports whether a slot is of a histogram that is needed.
func (n need) wants(slot rollup.Slot) bool {
	return n&needDurations != 0 && rollup.Durations.Has(slot) || n&needFirstTokens != 0 && rollup.FirstTokens.Has(slot)
}

func (n *Numbers) add(value float64) *Numbers {
	if n == nil {
		return &Numbers{1, value, value, value}
	}
	n.Count, n.Sum, n.Min, n.Max = n.Count+1, n.Sum+value, min(n.Min, value), max(n.Max, value)
	return n
}
