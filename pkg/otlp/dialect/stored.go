package dialect

import (
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// stored is what only a stored span or log record has.
type stored struct {
	// These are the JSON of those members.
	attributes, Events, Body scan.Value
	// Unfinished and Remote are the marks of a span that was sent as it began, and of one whose parent is in another process.
	Unfinished, Remote bool
	// BadTime is the mark of one whose times were impossible.
	BadTime string
	// Partial says that some of it was cut or masked.
	Partial bool
	// Traced says that it belongs to a trace, as a log record need not.
	Traced bool
	isLog  bool
}

// ReadSpan starts anew with the payload.span that a scanner stands before.
func (s *Span) ReadSpan(json *scan.Scanner) { s.read(json, false) }

// ReadLog is ReadSpan for payload.log.
func (s *Span) ReadLog(json *scan.Scanner) { s.read(json, true) }

// read counts on the order in which members are written: the name and the scope come before any attributes.
func (s *Span) read(json *scan.Scanner, isLog bool) {
	s.header = header{words: common, Root: true}
	s.isLog = isLog
	for member := range json.Members {
		switch member {
		case "name":
			s.name = json.Str()
			s.words = vocabularyOf("", s.name)
		case "scope":
			s.words = vocabularyOf(json.Value().Get("name").Str(), s.name)
		case "trace_id":
			s.Traced = true
		case "parent_span_id":
			s.Root = false
		case "start":
			s.Start = JSON(json.Value())
		case "status":
			s.readStatus(json)
		case "resource":
			for name := range json.Members {
				s.NoteResource(name, JSON(json.Value()))
			}
		case "attributes":
			s.readAttributes(json)
		case "events":
			s.readEvents(json)
		case "body":
			s.Body = json.Value()
		case "unfinished":
			s.Unfinished = json.Value() == "true"
		case "flags":
			s.Remote = true
		case "bad_time":
			s.BadTime = json.Str()
		case "truncated":
			s.Partial = true
		}
	}
}

func (s *Span) readStatus(json *scan.Scanner) {
	s.Partial = s.Partial || json.Peek() != '{'
	for member := range json.Members {
		switch member {
		case "code":
			code := json.Value()
			s.StatusError, s.Partial = code == `"error"`, s.Partial || code != `"error"` && code != `"ok"`
		case "message":
			s.StatusMessage = JSON(json.Value())
		}
	}
}

func (s *Span) readAttributes(json *scan.Scanner) {
	from := json.Mark()
	for name := range json.Members {
		v := JSON(json.Value())
		s.Note(name, v)
		if s.isLog && strings.HasPrefix(name, "exception.") {
			s.NoteOfEvent(name, v)
		}
	}
	s.attributes = json.Since(from)
	s.Partial = s.Partial || !s.attributes.IsObject()
}

func (s *Span) readEvents(json *scan.Scanner) {
	from := json.Mark()
	for range json.Items {
		for member := range json.Members {
			switch member {
			case "name":
				s.NoteEvent(json.Str())
			case "time":
				if !s.has(firstTokenTime) && slices.Contains(firstTokenEvents, s.event) {
					s.offer(firstTokenTime, JSON(json.Value()))
				}
			case "attributes":
				for name := range json.Members {
					s.NoteOfEvent(name, JSON(json.Value()))
				}
			}
		}
	}
	s.Events = json.Since(from)
}

// Name is the span's, or the record's event name.
func (s *Span) Name() string { return s.name }

// Flattened returns the attributes if any is a leaf of a list of messages, and otherwise "".
func (s *Span) Flattened() scan.Value {
	if !s.hasLeaves {
		return ""
	}
	return s.attributes
}

// MessageIn says whether a span event or a log record of some name holds one message, and then
// gives its role and whether it is a reply.
func MessageIn(event string) (role string, reply, ok bool) {
	if event == choiceEvent {
		return "assistant", true, true
	}
	role, ok = messageEvents[event]
	return role, false, ok
}
