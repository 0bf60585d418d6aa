package summaries

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
)

// columns are all of the table's, in its order, as are Summary.fields.
const columns = `session_key, trace_key, parent_key, first_seq, stamp, event_count, started_at, started_seq, updated_at, active_at, seq, heard_at,
	from_us, to_us, error_count, operations, slowest, agent_count, block_count, tokens, cost, last_block, due_at, reread_at, alert_key, alert_seq, failed_seq,
	kind, status, if_silent, spilled, stale, tenant, trace_id, session_id, parent_id, role, source, started_text, updated_text,
	name, input, output, failure, conversation, user_id, environment, release, tags, usage, terms, pointers, share, excerpt`

// These stand for NULL where they are zero.
type (
	someKey    = zeronull.UUID
	someNumber = zeronull.Int8
	someTime   = zeronull.Timestamptz
)

func (s *Summary) fields() []any {
	r, e := &s.Reading, &s.Extent
	return []any{
		(*someKey)(&s.SessionKey), (*someKey)(&s.TraceKey), (*someKey)(&s.ParentKey), &s.FirstSeq, &s.Stamp, &s.EventCount,
		&s.Started.Time, &s.Started.Seq, &s.Updated, &s.Active.Time, &s.Active.Seq, &s.Heard,
		&r.From, &r.To, &r.Failures, (*someNumber)(&s.Operations), (*someNumber)(&s.Slowest), (*someNumber)(&r.Agents), (*someNumber)(&r.Blocks),
		(*someNumber)(&s.Tokens), (*someNumber)(&s.Cost), (*someTime)(&s.LastBlock), (*someTime)(&s.DueAt), (*someTime)(&s.RereadAt),
		(*someKey)(&s.Alert.Key), (*someNumber)(&s.Alert.Seq), (*someNumber)(&s.FailedSeq),
		(*int16)(&s.Lists), (*statusCode)(&r.Status), (*statusCode)(&r.IfSilent), &s.Spilled, &s.Stale,
		&s.Tenant, &s.TraceID, (*sessionID)(e), &s.ParentID, (*string)(&s.Role), &s.Source, (*startedText)(e), (*updatedText)(e),
		&r.Name, &r.Input, &r.Output, &r.Failure, &r.Conversation, &r.User, &r.Environment, &r.Release,
		&r.Tags, (*storedTally)(&r.Usage), &s.Terms, (*[]byte)(&s.Pointers), &s.Share, &s.Excerpt,
	}
}

const briefColumns = `tenant, trace_id, session_id, source, parent_id, role, event_count,
	started_at, started_seq, active_at, seq, started_text, updated_text, status, error_count`

func (b *Brief) fields() []any {
	e := &b.Extent
	return []any{
		&b.Tenant, &b.TraceID, (*sessionID)(e), &b.Source, &b.ParentID, (*string)(&b.Role), &b.EventCount,
		&b.Started.Time, &b.Started.Seq, &b.Active.Time, &b.Active.Seq, (*startedText)(e), (*updatedText)(e), (*statusCode)(&b.Status), &b.ErrorCount,
	}
}

// storedStatuses are stored by their place here.
var storedStatuses = []run.Status{run.Running, run.Stalled, run.Waiting, run.Completed, run.Failed}

func codeOf(status run.Status) int16 { return int16(slices.Index(storedStatuses, status)) }

type statusCode run.Status

func (c *statusCode) ScanInt64(code pgtype.Int8) error {
	*c = ""
	if code.Valid {
		*c = statusCode(storedStatuses[code.Int64])
	}
	return nil
}
