package facts

import (
	"cmp"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

const (
	// sharedTexts is well above the number of names that a tenant uses, so that few take each other's place.
	sharedTexts = 1024
	// maxAbouts holds those of the runs that a batch interleaves.
	maxAbouts = 256
)

// Reader reads events, and lets them share the texts that repeat. The zero value is ready.
// It is large, so keep one for many events.
type Reader struct {
	// shared has the latest text for each hash.
	shared [sharedTexts]string
	abouts map[dialect.About]*About

	// These are of the event being read.
	payload payload
	span    dialect.Span
}

// Read returns the facts of a stored event. body must not change until they are detached.
func (r *Reader) Read(body []byte, at time.Time, seq int64) Event {
	e := Event{Time: at, Seq: seq, body: body}
	r.payload = payload{}
	var id, cause string
	var labels, schema scan.Value
	json := scan.New(scan.Of(body))
	for name := range json.Members {
		switch name {
		case "id":
			id = json.Str()
		case "causation_id":
			cause = json.Str()
		case "session_id":
			e.Session = r.id(json.Str())
		case "parent_session_id":
			e.ParentSession = r.id(json.Str())
		case "source":
			e.Source = r.id(json.Str())
		case "type":
			e.Type = aep.Type(r.name(json.Str()))
		case "agent_role":
			e.Role = aep.Role(r.name(json.Str()))
		case "subject":
			e.Subject = r.name(json.Str())
		case "labels":
			labels = json.Value()
		case "schema":
			schema = json.Value()
		case "payload":
			r.readPayload(&json)
		}
	}
	e.ID, e.Cause = clonePair(id, cause)
	e.Labels = labelHashes(labels)
	switch {
	case r.payload.holds == "span" && isSpanSchema(schema):
		r.fromSpan(&e)
	case r.payload.holds == "log" && schema == logSchema:
		r.fromLog(&e)
	default:
		r.fromNative(&e, labels)
	}
	return e
}

// clonePair copies two texts with one allocation.
func clonePair(a, b string) (string, string) {
	if a == "" || b == "" {
		return strings.Clone(a), strings.Clone(b)
	}
	both := a + b
	return both[:len(a)], both[len(a):]
}

func (r *Reader) text(v scan.Value) string { return r.name(v.Head(MaxTextBytes + 1)) }
func (r *Reader) name(text string) string  { return r.share(text, MaxTextBytes) }
func (r *Reader) id(text string) string    { return r.share(text, aep.MaxIDBytes) }

// AsName returns a text, such as a user's id, as a run's summary has it. A long one is cut.
func AsName(text string) string { return own(text, MaxTextBytes) }

// share returns a copy of a text that is likely to come again.
func (r *Reader) share(text string, maxBytes int) string {
	if text == "" {
		return ""
	}
	known := &r.shared[xxhash.Sum64String(text)%sharedTexts]
	if *known != text || len(text) > maxBytes {
		*known = own(text, maxBytes)
	}
	return *known
}

// own returns a copy of a text that Postgres can hold.
func own(text string, maxBytes int) string {
	if len(text) > maxBytes {
		text = eventjson.Clip(text, maxBytes) + "…"
	}
	return strings.Clone(eventjson.Storable(text))
}

func (r *Reader) end(e *Event, ending dialect.Ending) {
	e.Failed, e.Blocked, e.Interrupted = ending.Outcome == dialect.Failed, ending.Outcome == dialect.Blocked, ending.Outcome == dialect.Interrupted
	if e.Failed || e.Blocked {
		e.Error, e.ErrorType, e.Cancelled = r.name(ending.Message), r.name(ending.Type), ending.Cancelled
	}
	if e.Blocked {
		e.Reason = cmp.Or(e.Reason, e.Error)
		e.Policy = cmp.Or(e.Policy, r.name(ending.Policy))
	}
}

// about returns one About for all the events that say the same.
func (r *Reader) about(said dialect.About) *About {
	const maxTags = 50
	if said == (dialect.About{}) {
		return nil
	}
	if known, ok := r.abouts[said]; ok {
		return known
	}
	about := &About{Conversation: r.id(said.Conversation), User: r.name(said.User), Environment: r.name(said.Environment), Release: r.name(said.Release)}
	for tag := range said.EachTag {
		if len(about.Tags) < maxTags {
			about.Tags = append(about.Tags, r.name(tag))
		}
	}
	if r.abouts == nil || len(r.abouts) == maxAbouts {
		r.abouts = map[dialect.About]*About{}
	}
	if tags := said.Tags.Stored(); len(tags) <= MaxTextBytes {
		key := dialect.About{Conversation: about.Conversation, User: about.User, Environment: about.Environment, Release: about.Release}
		key.Tags = dialect.JSON(scan.Value(strings.Clone(string(tags))))
		r.abouts[key] = about
	}
	return about
}
