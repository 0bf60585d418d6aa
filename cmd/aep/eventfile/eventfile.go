// Package eventfile reads events from files as people save them: NDJSON, JSON
// arrays, objects that follow each other, and session exports; compact or
// indented, gzipped or not, in UTF-8 or UTF-16. It streams, and a bad event does
// not cost the ones around it.
//
// An object that is no event may be another tool's, which foreign.go decides. OTLP and the pages of
// an API are streamed by walk.go and otlp.go. The package history converts all other records.
package eventfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Item is an event, an Export or a Score, or something that stands where one should.
type Item struct {
	// Parsed's bytes are valid until the next item.
	aep.Parsed
	Export *Export
	Score  *aep.Score
	// Line is where the item begins, and Number its place in the file, where each span counts. Both count from 1.
	Line, Number int
	// Problems is empty for a valid event.
	Problems []string
}

// Read yields the items of a file. An error means that the rest cannot be read.
func Read(file io.Reader) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		text, err := decode(file)
		if err != nil {
			yield(Item{Line: 1}, err)
			return
		}
		r := reader{window: newWindow(text), yield: yield}
		r.all()
		if !r.stopped && r.err != io.EOF { //nolint:errorlint // only a bare EOF is a clean end
			yield(Item{Line: r.line}, fmt.Errorf("cannot read the rest of the file: %w", r.err))
		}
	}
}

func decode(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(file, readSize)
	magic, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	file = buffered
	if string(magic) == "\x1f\x8b" {
		file, err = gzip.NewReader(buffered)
		if err != nil {
			return nil, fmt.Errorf("damaged gzip: %w", err)
		}
	}
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop)), nil
}

// maxLists is how deep arrays and exports may lie in each other: `jq -s` over exports gives two.
const maxLists = 4

// list is an array that has been entered.
type list struct {
	line int
	// exported is set for the "events" of an export, which is left with it.
	exported bool
}

type reader struct {
	*window
	lists []list

	yield   func(Item, error) bool
	number  int
	stopped bool

	// pages counts the documents of other tools that have been entered, and opening is the first name in the last.
	pages     int
	opening   string
	gathering gathering
}

func (r *reader) emit(item Item) {
	r.number++
	item.Number = r.number
	r.pass(item)
}

func (r *reader) pass(item Item) { r.stopped = r.stopped || !r.yield(item, nil) }

func (r *reader) all() {
	for !r.stopped && r.skipSeparators() {
		switch first := r.text[0]; {
		case first == '{':
			if item, ok := r.object(); ok {
				r.emit(item)
			}
		case first == '[' && len(r.lists) < maxLists:
			r.lists = append(r.lists, list{line: r.line})
			r.advance(1)
		case first == ']' && len(r.lists) > 0:
			r.leaveList()
		default:
			r.emit(r.stray())
		}
	}
	if len(r.lists) > 0 {
		r.report(r.line, "", fmt.Errorf("the file ends inside the array that opens on line %d; it may have been cut short", r.lists[0].line))
	}
}

func (r *reader) leaveList() {
	left := r.lists[len(r.lists)-1]
	r.lists = r.lists[:len(r.lists)-1]
	r.advance(1)
	if left.exported {
		r.advance(r.measure(1).end)
	}
}

// object reads an event. It reports false if it has entered an export, or read what another tool wrote.
func (r *reader) object() (Item, bool) {
	item := Item{Line: r.line}
	var err error
	// The Collector's files are the largest, and are spared the passes below.
	if r.has(2) && r.text[2] == 'r' && isOTLP(r.firstName(0)) {
		r.document()
		return item, false
	}
	// Most events are a line each, and then need no measuring.
	if len(r.lists) == 0 && r.column == 0 {
		end := r.lineEnd(0)
		item.Parsed, err = aep.Parse(r.text[:end])
		if err == nil {
			r.advance(end)
			return item, true
		}
	}

	object := r.measure(0)
	if r.foreign(object) {
		return item, false
	}
	if events := exportedEvents(r.text[:object.end]); events > 0 && len(r.lists) < maxLists {
		r.advance(events)
		r.lists = append(r.lists, list{line: r.line, exported: true})
		return item, false
	}
	if object.end >= maxItemBytes {
		r.skipToNextItem(r.column)
		return Item{Line: item.Line, Problems: []string{"the event is larger than 1 MiB, or never closed"}}, true
	}

	item.Parsed, err = parse(r.text[:object.end])
	invalid, isInvalid := errors.AsType[*aep.ValidationError](err)
	switch {
	case !isInvalid:
		r.advance(object.end)
	case !invalid.Syntax:
		item.Problems = invalid.Problems
		r.advance(object.end)
	default:
		item.Problems = r.broken(object, invalid.Problems)
	}
	return item, true
}

// exportedEvents returns the offset inside an export's "events" array, or 0 if the
// object is not an export. An event may have a field of that name too. The object may be cut short.
func exportedEvents(object []byte) (events int) {
	if isEvent(object) {
		return 0
	}
	for name, at := range names(object) {
		if string(name) == "events" && object[at] == '[' {
			events = at + 1
		}
	}
	return events
}

var asSent = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true)}

// parse does not count indentation against an event's size.
func parse(text []byte) (aep.Parsed, error) {
	if len(text) > aep.MaxEventBytes {
		if compact, err := jsontext.AppendFormat(nil, text, asSent...); err == nil {
			text = compact
		}
	}
	return aep.Parse(text)
}

// broken moves past an object that is not JSON, and says on which line it goes wrong.
func (r *reader) broken(object extent, problems []string) []string {
	end := min(object.end, r.nextItem(r.column))
	text := bytes.TrimRight(r.text[:end], space)
	_, err := jsontext.NewDecoder(bytes.NewBuffer(text), asSent...).ReadValue()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		cause := syntax.Err.Error()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			cause = "the event is not closed"
		} else if strings.Contains(cause, "UTF-8") {
			cause += "; save the file as UTF-8"
		}
		line := r.line + bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], newline)
		problems = []string{fmt.Sprintf("invalid JSON on line %d: %s", line, cause)}
	}
	if object.closed && end == object.end {
		r.advance(end)
		return problems
	}
	// An object this far into its line is taken to share the line with other events.
	if len(r.lists) > 0 && r.column > len(`{"specversion"`) {
		problems = append(problems, "any events after it on that line were skipped")
	}
	r.skipToNextItem(r.column)
	return problems
}

// stray moves past text that cannot begin an event.
func (r *reader) stray() Item {
	const shownBytes = 60 // enough to recognise the text, on one line of a report
	item := Item{Line: r.line}
	end := r.lineEnd(0)
	if len(r.lists) > 0 {
		end = r.elementEnd()
	}
	found := string(bytes.TrimRight(r.text[:min(end, shownBytes)], space))
	problem := fmt.Sprintf("expected an event as a JSON object, found %q", found)
	if len(r.lists) > 0 {
		r.advance(end)
	} else if last := r.skipToNextItem(r.column); last > item.Line {
		problem += fmt.Sprintf("; skipped to line %d", last)
	}
	if strings.HasPrefix(found, "session_id,trace_id,") {
		problem = "this is a CSV export, which leaves out fields; export again with --format json"
	}
	item.Problems = []string{problem}
	return item
}
