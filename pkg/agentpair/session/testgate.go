package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// maxVerdicts bounds what a side keeps. Forgetting the oldest can only shut the test gate.
const maxVerdicts = 256

// Verdict is what a side has reported of one runner on one artifact.
type Verdict struct {
	Hash   string `json:"hash"`
	Runner string `json:"runner"`
	Passed bool   `json:"passed"`
	// Ran is set on this side's verdict if the agent ran the runner itself, and did not take a caller's word.
	Ran bool `json:"ran,omitzero"`
}

// CheckTestable returns nil if this side may send a challenge or a report.
func (s *Session) CheckTestable(now time.Time) error { return s.requireInTime(now, Live, Signed) }

// Challenge tells the peer that this side holds both to the executable criteria.
func (s *Session) Challenge(now time.Time) (Outgoing, error) {
	if err := s.CheckTestable(now); err != nil {
		return nil, err
	}
	s.Own.Challenged = true
	return Outgoing{message.Challenge{}}, nil
}

// Report sends this side's verdict.
func (s *Session) Report(r message.Report, ran bool, now time.Time) (Outgoing, error) {
	if err := s.CheckTestable(now); err != nil {
		return nil, err
	}
	s.Own.record(Verdict{r.Hash, r.Runner, r.Passed, ran})
	return Outgoing{r}, nil
}

func (s *Session) receiveTest(m message.Message) error {
	if err := s.require(Pending, Live, Signed); err != nil {
		return err
	}
	if r, ok := m.(message.Report); ok {
		s.Theirs.record(Verdict{Hash: r.Hash, Runner: r.Runner, Passed: r.Passed})
	} else {
		s.Theirs.Challenged = true
	}
	return nil
}

func (s *Side) record(v Verdict) {
	s.Verdicts = slices.DeleteFunc(s.Verdicts, func(old Verdict) bool { return old.Hash == v.Hash && old.Runner == v.Runner })
	s.Verdicts = append(s.Verdicts[max(0, len(s.Verdicts)+1-maxVerdicts):], v)
}

func (s *Side) verdict(hash, runner string) *Verdict {
	for _, v := range s.Verdicts {
		if v.Hash == hash && v.Runner == runner {
			return &v
		}
	}
	return nil
}

// Check is where one runner stands on an artifact. A side that has not reported is nil.
type Check struct {
	Runner string   `json:"runner"`
	Own    *Verdict `json:"own,omitzero"`
	Theirs *Verdict `json:"theirs,omitzero"`
}

// Checks has an entry for each runner that an executable criterion names.
func (s *Session) Checks(hash string) (checks []Check) {
	var runners []string
	for _, c := range s.Terms.Acceptance {
		if c.Test == message.Executable && c.Runner != "" {
			runners = append(runners, c.Runner)
		}
	}
	slices.Sort(runners)
	for _, runner := range slices.Compact(runners) {
		checks = append(checks, Check{runner, s.Own.verdict(hash, runner), s.Theirs.verdict(hash, runner)})
	}
	return checks
}

func (s *Session) hasExecutableCriteria() bool {
	return slices.ContainsFunc(s.Terms.Acceptance, func(c message.Criterion) bool { return c.Test == message.Executable })
}

// TestGate returns nil if the tests let this side sign a hash.
func (s *Session) TestGate(hash string) error {
	if !s.Tested || !s.hasExecutableCriteria() {
		return nil
	}
	if !s.Own.Challenged || !s.Theirs.Challenged {
		return ErrChallengesIncomplete.Because("both sides must send a challenge")
	}
	for _, check := range s.Checks(hash) {
		if check.Own == nil || check.Theirs == nil || !check.Own.Passed || !check.Theirs.Passed {
			return ErrTestsNotGreen.Because("both sides must report a pass on this hash, for each runner in the criteria")
		}
	}
	return nil
}

// Candidate is the hash that is nearest to being agreed: one that is signed, or else the last tested here.
func (s *Session) Candidate() string {
	var tested string
	if n := len(s.Own.Verdicts); n > 0 {
		tested = s.Own.Verdicts[n-1].Hash
	}
	return cmp.Or(s.Own.Hash, s.Theirs.Hash, tested)
}

// Warnings lists what a caller might not expect of the session.
func (s *Session) Warnings() (warnings []string) {
	if !s.Tested && s.hasExecutableCriteria() {
		warnings = append(warnings, "The bond lacks atest/1, so the executable criteria do not hold up signing.")
	}
	if slices.ContainsFunc(s.Terms.Acceptance, func(c message.Criterion) bool { return c.Test == message.Executable && c.Runner == "" }) {
		warnings = append(warnings, "An executable criterion names no runner, so nothing tests it.")
	}
	if s.Status == Live && s.Own.Hash != "" && s.Theirs.Hash != "" {
		warnings = append(warnings, "The two sides have signed different hashes, and a signature is final. Close this session and open another.")
	}
	if s.Unasked == Withdrawn && s.Status != Live {
		warnings = append(warnings, "The approval was withdrawn after five wrong codes. Close this session and open another.")
	}
	return warnings
}
