package alerts

import (
	"math"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/query"
)

// sample is what a rule's query gives for one window. The value is nil if there is none, as for the failure rate of no runs.
type sample struct {
	Value *float64 `json:"value,omitzero"`
	Count int64    `json:"count,omitzero"`
}

// sampleOf picks the rule's measure from an answer to a plan of its query.
func (r *Rule) sampleOf(p *query.Plan, values []*float64) sample {
	return sample{finite(values[slices.Index(p.Measures, r.measure())]), int64(*values[0])}
}

// finite leaves out a sum that has overflowed, which JSON could not hold.
func finite(value *float64) *float64 {
	if value == nil || math.IsNaN(*value) || math.IsInf(*value, 0) {
		return nil
	}
	return value
}

// threshold is nil for a relative rule that has no usual level.
func (r *Rule) threshold(usual *float64) *float64 {
	switch {
	case !r.relative:
		return &r.limit
	case usual == nil:
		return nil
	}
	return finite(new(r.limit * *usual))
}

func (r *Rule) crossed(s sample, usual *float64) bool {
	threshold := r.threshold(usual)
	return s.Value != nil && threshold != nil && s.Count >= r.MinCount && r.beyond(*s.Value, *threshold)
}

func (r *Rule) beyond(value, other float64) bool {
	if r.below {
		return value < other
	}
	return value > other
}

// state is all that a rule remembers from one check to the next.
type state struct {
	Firing bool      `json:"firing,omitzero"`
	Since  time.Time `json:"since"`
	// Turning is when the checks began to say the opposite of Firing, if the latest does.
	Turning time.Time `json:"turning,omitzero"`

	CheckedAt time.Time `json:"checked_at,omitzero"`
	Sample    sample    `json:"sample,omitzero"`
	Problem   string    `json:"problem,omitempty"`

	// Usual holds for the checks whose usualEnd is UsualEnd.
	Usual    *float64  `json:"usual,omitzero"`
	UsualEnd time.Time `json:"usual_end,omitzero"`
}

// maxClearWait bounds how long a rule that must hold to fire must also hold to clear, so that a value near the limit does not flap.
const maxClearWait = 5 * time.Minute

// advance takes in a check, whose sample and usual level are in the state, and returns what there is to tell, or nil.
func (r *Rule) advance(s *state, at time.Time) *aep.Notice {
	s.CheckedAt = at
	if r.crossed(s.Sample, s.Usual) == s.Firing {
		s.Turning = time.Time{}
		return nil
	}
	if s.Turning.IsZero() {
		s.Turning = at
	}
	wait, kind := r.hold, aep.NoticeFired
	if s.Firing {
		wait, kind = min(wait, maxClearWait), aep.NoticeCleared
	}
	if at.Sub(s.Turning) < wait {
		return nil
	}
	s.Firing, s.Since, s.Turning = !s.Firing, at, time.Time{}
	return &aep.Notice{Type: kind, Name: r.Name, Time: at.UTC(), Message: r.tell(s), Value: s.Sample.Value, Threshold: r.threshold(s.Usual)}
}
