package otlp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// SchemaLog is the schema of a log record's event.
const SchemaLog = "aep.log/1"

// The attributes that name a log record, and the run of one that has no trace.
const (
	eventName        = "event.name"
	claudeCodePrompt = "prompt.id"
)

// Most of Codex's records name no turn, so its run is a conversation. A few call that a thread.
var codexConversation = []string{"conversation.id", "thread_id", "sender_thread_id"}

const (
	logIDPrefix = "log-"
	logIDBytes  = 16
	// idOffset is where envelope writes an event's id.
	idOffset = len(`{"specversion":"` + aep.SpecVersion + `","id":"`)
)

// blankLogID keeps the place of an id until the rest of the event is written.
var blankLogID = logIDPrefix + strings.Repeat("0", 2*logIDBytes)

// TranslateLogs is Translate for log records. An event's id is a hash of its record and
// of salt. Without a secret salt, the id could confirm a guess at what is redacted later.
func TranslateLogs(request Body, now time.Time, salt string, each func(Event) error) error {
	t := &logTranslator{
		translator: translator{signal: Logs, request: reader{body: request}, now: now},
		salt:       []byte(salt), hash: sha256.New(), seen: map[uint64]uint32{},
	}
	return t.items(t.event, each)
}

type logTranslator struct {
	translator
	salt []byte
	hash hash.Hash
	// seen counts the request's records by the start of their hashes.
	seen map[uint64]uint32
}

// logRecord is the single fields of a LogRecord. Its attributes are read from raw as they are written.
type logRecord struct {
	raw []byte
	// The ids are nil unless they are valid.
	traceID, spanID    []byte
	name, severityText []byte
	time, observed     uint64
	severity, dropped  uint64
	body               value
}

func (t *logTranslator) read(raw []byte) (r logRecord) {
	r.raw = raw
	for m := t.open(raw); m.next(); {
		switch m.tag {
		case tagLogTime:
			r.time = m.number
		case tagLogObserved:
			r.observed = m.number
		case tagLogSeverity:
			r.severity = m.number
		case tagLogSeverityText:
			r.severityText = m.data
		case tagLogBody:
			r.body = t.value(m.data)
		case tagLogDropped:
			r.dropped = m.number
		case tagLogTraceID:
			r.traceID = m.data
		case tagLogSpanID:
			r.spanID = m.data
		case tagLogName:
			r.name = m.data
		}
	}
	// The attribute comes first, since Rust's bridge from tracing fills the field with a line of source.
	r.name = or(t.attribute(raw, tagLogAttributes, eventName).text(), r.name)
	// OTLP asks that a record with an invalid id be taken as one without it.
	if !validID(r.traceID, traceIDBytes) {
		r.traceID = nil
	}
	if r.traceID == nil || !validID(r.spanID, spanIDBytes) {
		r.spanID = nil
	}
	return r
}

func (t *logTranslator) event(g *group, raw []byte, cut bool) Event {
	r := t.read(raw)
	h := aep.Header{ID: blankLogID, Source: g.source, Type: aep.TaskUpdated, Time: t.now.UTC()}
	if sent := cmp.Or(r.time, r.observed); sent != 0 {
		h.Time = instant(sent)
	}
	h.TimeText = h.Time.Format(time.RFC3339Nano)
	h.TraceID = t.session(g, &r, h.Time)
	h.SessionID = h.TraceID

	var payload int
	t.fit(aep.MaxEventBytes, func() {
		t.truncated = cut || g.truncated
		t.envelope(&h, r.traceID, r.spanID, or(r.name, []byte("log")), SchemaLog)
		payload = len(t.out)
		t.raw(`"payload":{`)
		t.log(g, &r)
		t.out = append(t.out[:len(t.out)-1], "}}"...)
	})
	h.ID = t.identify(t.out[payload:])
	copy(t.out[idOffset:], h.ID)
	return Event{Header: h, JSON: bytes.Clone(t.out), Truncated: t.truncated, Aliases: aliasesOf(r.name), mayEvaluate: string(r.name) == evaluationResult}
}

// session is a record's trace, or the run that a coding agent names, or else the day of its service.
func (t *logTranslator) session(g *group, r *logRecord, at time.Time) string {
	var run []byte
	switch {
	case r.traceID != nil:
		return hex.EncodeToString(r.traceID)
	case bytes.HasPrefix(g.scopeName, []byte("com.anthropic.claude_code")), bytes.HasPrefix(r.body.text(), []byte("claude_code.")):
		run = t.attribute(r.raw, tagLogAttributes, claudeCodePrompt).text()
	case bytes.HasPrefix(r.name, []byte("codex.")):
		for i := 0; len(run) == 0 && i < len(codexConversation); i++ {
			run = t.attribute(r.raw, tagLogAttributes, codexConversation[i]).text()
		}
	}
	if len(run) > 0 {
		return id(string(run))
	}
	return id("logs:" + strings.TrimPrefix(g.source, sourcePrefix) + ":" + at.Format(time.DateOnly))
}

// identify hashes what is stored, which is the same however the record was encoded.
// Records that are alike to the last digit of their times differ by their order in the request.
func (t *logTranslator) identify(payload []byte) string {
	t.hash.Reset()
	t.hash.Write(t.salt)
	t.hash.Write(payload)
	sum := t.hash.Sum(nil)
	key := binary.LittleEndian.Uint64(sum)
	if earlier := t.seen[key]; earlier > 0 {
		t.hash.Write(binary.LittleEndian.AppendUint32(nil, earlier))
		sum = t.hash.Sum(sum[:0])
	}
	t.seen[key]++
	return logIDPrefix + hex.EncodeToString(sum[:logIDBytes])
}

// log writes the record itself. Nothing of it is copied elsewhere in the payload, so redaction has one place to cover.
func (t *logTranslator) log(g *group, r *logRecord) {
	t.raw(`"log":{`)
	t.text("name", r.name)
	t.hex("trace_id", r.traceID)
	t.hex("span_id", r.spanID)
	t.time("time", r.time)
	t.time("observed_time", r.observed)
	if severity := int32(r.severity); severity != 0 {
		t.count("severity_number", int64(severity))
	}
	t.text("severity_text", r.severityText)
	t.dropped(droppedAttributes, r.dropped)
	t.out = append(append(t.out, g.scope...), g.resource...)
	t.attributes("attributes", r.raw, tagLogAttributes, itemDepth)
	if r.body.tag != 0 && t.hasRoom() {
		t.key("body")
		t.anyValue(r.body, itemDepth, t.limits)
	}
	t.mark("truncated", t.truncated)
	t.close('}')
}
