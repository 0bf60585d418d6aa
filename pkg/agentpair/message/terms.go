package message

import (
	"math"
	"regexp"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// Terms are what a session is for, and its limits.
type Terms struct {
	Goal       string      `json:"goal"`
	Acceptance []Criterion `json:"acceptance"`
	Budget     Budget      `json:"budget"`
	Mandate    Mandate     `json:"mandate"`
}

// How a Criterion is tested.
const (
	Executable = "executable"
	Judgment   = "judgment"
)

// Criterion is one thing that the deliverable must satisfy.
type Criterion struct {
	ID     string `json:"id"`
	Test   string `json:"test"`
	Desc   string `json:"desc"`
	Runner string `json:"runner,omitempty"`
}

// Budget bounds a negotiation.
type Budget struct {
	// MaxTurns counts the turns of both sides together.
	MaxTurns int `json:"max_turns"`
	// Deadline is in UTC, as in 2030-01-31T17:00:00Z.
	Deadline string `json:"deadline"`
}

// Ends returns the deadline, or the zero time if it is malformed.
func (b Budget) Ends() time.Time {
	ends, _ := time.Parse(time.RFC3339, b.Deadline)
	return ends
}

// Mandate says what agents may settle alone. Nothing enforces it.
type Mandate struct {
	AgentMay      []string `json:"agent_may"`
	HumanRequired []string `json:"human_required"`
	EscalateOn    []string `json:"escalate_on,omitempty"`
}

var utcTime = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$`)

func readTerms(o *jsonobject.Object) Terms {
	budget, mandate := o.Object("budget"), o.Object("mandate")
	t := Terms{
		Goal: o.Text("goal"), Acceptance: []Criterion{},
		// Rounding up allows the same turns as a comparison with the fraction would.
		Budget:  Budget{MaxTurns: clampTurns(math.Ceil(budget.Number("max_turns"))), Deadline: budget.Text("deadline")},
		Mandate: Mandate{AgentMay: mandate.Texts("agent_may"), HumanRequired: mandate.Texts("human_required")},
	}
	o.Require(utcTime.MatchString(t.Budget.Deadline) && !t.Budget.Ends().IsZero(), "deadline", "a time in UTC, such as 2030-01-31T17:00:00Z")
	if mandate.Has("escalate_on") {
		t.Mandate.EscalateOn = mandate.Texts("escalate_on")
	}
	for _, item := range o.Objects("acceptance") {
		c := Criterion{ID: item.Text("id"), Test: item.Text("test"), Desc: item.Text("desc"), Runner: item.OptionalText("runner")}
		o.Require(c.Test == Executable || c.Test == Judgment, "test", "executable or judgment")
		t.Acceptance = append(t.Acceptance, c)
	}
	return t
}

// MaxTurns is the largest budget. A peer's larger one counts as this.
const MaxTurns = math.MaxInt32

func clampTurns(n float64) int { return int(min(max(n, 0), MaxTurns)) }
