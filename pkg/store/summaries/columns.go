package summaries

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgtype/zeronull"

	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/digest"
)

// columns are all of the table's, in its order, as are Summary.fields.
const columns = `session_key, trace_key, parent_key, first_seq, stamp, event_count, started_at, started_seq, updated_at, active_at, seq, heard_at,
	from_us, to_us, error_count, operations, slowest, agent_count, block_count, last_block, due_at, reread_at, alert_key, alert_seq, failed_seq,
	kind, status, if_silent, spilled, stale, tenant, session_id, trace_id, parent_id, role, source, started_text, updated_text,
	name, input, output, failure, conversation, user_id, environment, release, tags, usage, terms, pointers, share, excerpt`

// These stand for NULL where they are zero.
type (
	someKey    = zeronull.UUID
	someNumber = zeronull.Int8
	someTime   = zeronull.Timestamptz
)

func (s *Summary) fields() []any {
	r := &s.Reading
	return []any{
		(*someKey)(&s.SessionKey), (*someKey)(&s.TraceKey), (*someKey)(&s.ParentKey), &s.FirstSeq, &s.Stamp, &s.EventCount,
		&s.Started.Time, &s.Started.Seq, &s.Updated, &s.Active.Time, &s.Active.Seq, &s.Heard,
		&r.From, &r.To, &r.Failures, (*someNumber)(&s.Operations), (*someNumber)(&s.Slowest), (*someNumber)(&r.Agents), (*someNumber)(&r.Blocks),
		(*someTime)(&s.LastBlock), (*someTime)(&s.DueAt), (*someTime)(&s.RereadAt),
		(*someKey)(&s.Alert.Key), (*someNumber)(&s.Alert.Seq), (*someNumber)(&s.FailedSeq),
		(*int16)(&s.Lists), (*statusCode)(&r.Status), (*statusCode)(&r.IfSilent), &s.Spilled, &s.Stale,
		&s.Tenant, &s.SessionID, &s.TraceID, &s.ParentID, (*string)(&s.Role), &s.Source, &s.StartedText, &s.UpdatedText,
		&r.Name, &r.Input, &r.Output, &r.Failure, &r.Conversation, &r.User, &r.Environment, &r.Release,
		&r.Tags, (*tallyJSON)(&r.Usage), &s.Terms, (*[]byte)(&s.Pointers), &s.Share, &s.Excerpt,
	}
}

const briefColumns = `tenant, session_id, trace_id, source, parent_id, role, event_count, started_text, updated_text,
	started_at, started_seq, active_at, seq, status, error_count`

func (b *Brief) fields() []any {
	return []any{
		&b.Tenant, &b.SessionID, &b.TraceID, &b.Source, &b.ParentID, (*string)(&b.Role), &b.EventCount, &b.StartedText, &b.UpdatedText,
		&b.Started.Time, &b.Started.Seq, &b.Active.Time, &b.Active.Seq, (*statusCode)(&b.Status), &b.ErrorCount,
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

type tallyJSON usage.Tally

func (t *tallyJSON) ScanBytes(text []byte) error {
	*t = nil
	if text == nil {
		return nil
	}
	return json.Unmarshal(text, (*usage.Tally)(t))
}

// Term is the form in which a row has a tag.
func Term(tag digest.Tag) int64 {
	text := append(append(make([]byte, 0, 128), tag.Name...), 0)
	sum := sha256.Sum256(append(append(append(text, tag.Value...), 0), tag.Detail...))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// The tags that a row has by its extent. That of the tenant spares a search by terms the rows of others.
const (
	TagTenant = "tenant"
	TagSource = "source"
	TagRole   = "role"
)

// maxTerms bounds those that a long run gathers.
const maxTerms = 2000

// SetTags lets the row be listed by its extent and by some tags. With more, it keeps the tags that it had.
func (s *Summary) SetTags(tags []digest.Tag, more bool) {
	const ofExtent = 3
	if !more {
		s.Terms = make([]int64, ofExtent, ofExtent+len(tags))
	}
	tenant := Term(digest.Tag{Name: TagTenant, Value: s.Tenant})
	s.Terms[0], s.Terms[1], s.Terms[2] = tenant, Term(digest.Tag{Name: TagSource, Value: s.Source}), tenant
	if s.Role != "" {
		s.Terms[2] = Term(digest.Tag{Name: TagRole, Value: string(s.Role)})
	}
	for _, tag := range tags {
		if term := Term(tag); len(s.Terms) < maxTerms && (!more || !slices.Contains(s.Terms, term)) {
			s.Terms = append(s.Terms, term)
		}
	}
}
