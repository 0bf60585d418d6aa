package runs

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/services/query-api/internal/api"
)

// readingJSON is what the model makes of a workflow.
type readingJSON struct {
	Name           *string       `json:"name"`
	Input          *string       `json:"input"`
	Output         *string       `json:"output"`
	Failure        *string       `json:"failure"`
	DurationMS     float64       `json:"duration_ms"`
	AgentCount     int64         `json:"agent_count"`
	ConversationID *string       `json:"conversation_id"`
	UserID         *string       `json:"user_id"`
	Environment    *string       `json:"environment"`
	Release        *string       `json:"release"`
	Tags           []string      `json:"tags"`
	Usage          *usage.Report `json:"usage,omitzero"`
}

func (s routes) newReadingJSON(r *run.Summary) readingJSON {
	return readingJSON{
		Name: api.OrNull(r.Name), Input: api.OrNull(r.Input), Output: api.OrNull(r.Output), Failure: api.OrNull(r.Failure),
		DurationMS: float64(r.Duration().Microseconds()) / 1e3, AgentCount: r.Agents, Usage: s.Prices.Report(r.Usage),
		ConversationID: api.OrNull(r.Conversation), UserID: api.OrNull(r.User),
		Environment: api.OrNull(r.Environment), Release: api.OrNull(r.Release), Tags: r.Tags,
	}
}

// silence is how long nothing has arrived. It goes by the stored status, so that a reading agrees with that whatever the clocks say.
func silence(of *summaries.Summary, read *run.Run) time.Duration {
	if of.Reading.Status == run.Running {
		return 0
	}
	return max(time.Since(of.Heard), read.Silence)
}
