package eventfile

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/history"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// maxPages is how deep pages may lie in each other, which no API has them do.
const maxPages = 4

var errNotUTF8 = errors.New("invalid UTF-8; save the file as UTF-8")

// foreign reads an object of another tool's. It reports false, and has read nothing, if the object is not one.
func (r *reader) foreign(object extent) bool {
	if isEvent(r.text[:object.end]) {
		return false
	}
	has := history.Names{}
	isPage := false
	for name, at := range names(r.text[:object.end]) {
		folded := history.Fold(string(name))
		has[folded], isPage = true, isPage || r.holdsRecords(folded, at)
	}
	switch format := formatOf(has); {
	case format != nil && (object.closed || object.end >= r.limit || r.pages == 0): // a page reports its own cut
		r.record(format)
	case isPage && !has["id"] && r.pages < maxPages:
		r.document()
	case has["trace"] && object.end >= r.limit && r.limit < maxRecordBytes: // Langfuse's observations come after it
		defer r.widen()()
		return r.foreign(r.measure(0))
	default:
		return false
	}
	return true
}

// holdsRecords reports whether a member, whose value is at an offset, is one that page reads.
func (r *reader) holdsRecords(name string, at int) bool {
	switch name {
	case "data":
		return r.text[at] == '[' || r.text[at] == 'n'
	case "result", "trace": // Jaeger's /api/v3 and Tempo's /api/v2
		return isOTLP(r.firstName(at))
	}
	return isOTLP(name)
}

// document reads an export of OTLP or the reply of an API, which may be of any size.
func (r *reader) document() {
	defer r.widen()()
	column, outer := r.column, r.opening
	r.opening, r.pages = r.firstName(0), r.pages+1
	defer func() { r.opening, r.pages = outer, r.pages-1 }()
	err := r.page()
	r.flush()
	if err == nil || r.stopped {
		return
	}
	line := r.line
	if r.has(0) && !r.atAnotherDocument() {
		err = fmt.Errorf("%w; skipped to the end of line %d", err, max(line, r.skipToNextItem(column)))
	}
	r.report(line, "", err)
}

func (r *reader) page() error {
	return r.members(func(name string) error {
		switch line := r.line; {
		case name == "data":
			return r.elements(r.datum)
		case name == "resourcespans", name == "batches":
			return r.resources(otlp.Traces)
		case name == "resourcelogs":
			return r.resources(otlp.Logs)
		case (name == "result" || name == "trace") && isOTLP(r.firstName(0)):
			return r.page()
		case name == "errors", name == "message": // Jaeger's for a trace that it lacks, and Tempo's for one that it cut
			text, err := r.value()
			if len(text) > len("null") {
				r.report(line, "", fmt.Errorf("the tool that wrote this says: %s", aep.Echo(string(text))))
			}
			return err
		}
		return r.skipValue()
	})
}

// datum reads an entry of an API's page.
func (r *reader) datum() error {
	if r.text[0] == '{' {
		object := r.measure(0)
		for name := range names(r.text[:object.end]) {
			if history.Fold(string(name)) == "starttimeunixnano" { // Phoenix's /spans/otlpv1
				return r.item(otlp.Traces)
			}
		}
		if r.foreign(object) {
			return nil
		}
	}
	line := r.line
	err := r.skipValue()
	if err == nil {
		r.report(line, "", errors.New("this is not a trace, span or score of Jaeger, Langfuse or Phoenix"))
	}
	return err
}

// record converts an object that is read whole.
func (r *reader) record(format history.Format) {
	defer r.widen()()
	line, column := r.line, r.column
	text, err := r.value()
	if err == nil && !utf8.Valid(text) {
		err = errNotUTF8
	}
	if err != nil {
		if !errors.Is(err, errTooLarge) && !errors.Is(err, errNotUTF8) {
			r.skipToNextItem(column)
		}
		r.report(line, "", err)
		return
	}
	r.flush()
	for entry := range format(text) {
		item := Item{Line: line, Score: entry.Score}
		item.ID = aep.Echo(entry.ID)
		switch {
		case entry.Err != nil:
			r.report(line, entry.ID, entry.Err)
		case entry.Span != nil:
			item.Export = &Export{Signal: otlp.Traces, Request: entry.Span, Items: 1}
			fallthrough
		default:
			r.emit(item)
		}
		if r.stopped {
			return
		}
	}
}

func (r *reader) report(line int, id string, err error) {
	item := Item{Line: line, Problems: []string{err.Error()}}
	item.ID = aep.Echo(id)
	r.emit(item)
}

// isEvent reports whether an object has a member that only events have. It may be cut short.
func isEvent(object []byte) bool {
	for name := range names(object) {
		if bytes.Equal(name, []byte("specversion")) || bytes.Equal(name, []byte("payload")) {
			return true
		}
	}
	return false
}
