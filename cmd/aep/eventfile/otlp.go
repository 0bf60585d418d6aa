package eventfile

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/history"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep/jsonscan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// An export is full at either bound. The first is the size of an SDK's batch.
const exportItems, exportBytes = 512, 512 << 10

// Export is some spans or log records.
type Export struct {
	Signal *otlp.Signal
	// Request is an OTLP export request in protobuf.
	Request []byte
	Items   int
}

// gathering is the export that is being made.
type gathering struct {
	*otlp.Builder
	signal *otlp.Signal
	// line and number are those of its first item.
	line, number int
}

// isOTLP reports whether a folded name is that of OTLP's outermost list. Tempo calls it batches.
func isOTLP(name string) bool {
	return name == "resourcespans" || name == "resourcelogs" || name == "resourcemetrics" || name == "batches"
}

// The names under a resource. Grafana's download still has those from before OTLP 1.0.
var (
	scopeLists = []string{"scopespans", "scopelogs", "instrumentationlibraryspans", "instrumentationlibrarylogs"}
	scopeNames = []string{"scope", "instrumentationlibrary"}
	itemLists  = []string{"spans", "logrecords"}
)

func (r *reader) resources(signal *otlp.Signal) error {
	r.gather(signal)
	builder := r.gathering.Builder
	defer func() { _, _ = builder.SetResource(nil), builder.SetScope(nil) }() // which cannot fail
	return r.elements(func() error {
		return r.group([]string{"resource"}, builder.SetResource, scopeLists, func() error {
			defer r.flush()
			return r.group(scopeNames, builder.SetScope, itemLists, func() error { return r.item(signal) })
		})
	})
}

// group reads a resource or a scope: its head, which goes to set, and its list, for each entry of which it calls each.
func (r *reader) group(heads []string, set func([]byte) error, lists []string, each func() error) error {
	var met, missed bool
	var bad error
	use := func(head []byte) {
		met, bad = true, errNotUTF8
		if utf8.Valid(head) {
			bad = set(head)
		}
	}
	return r.members(func(name string) error {
		switch isHead := slices.Contains(heads, name); {
		case isHead && !met && r.text[0] != 'n':
			head, err := r.value()
			use(head)
			return err
		case isHead && missed:
			r.report(r.line, "", fmt.Errorf("this %s comes after over %d MiB of what it is about, which was read without it", heads[0], maxRecordBytes>>20))
		case slices.Contains(lists, name):
			if !met {
				head, complete := r.laterMember(heads)
				use(head)
				missed = !complete
			}
			if bad == nil {
				return r.elements(each)
			}
			r.report(r.line, "", fmt.Errorf("all of one %s was skipped, since in it %w", heads[0], bad))
		}
		return r.skipValue()
	})
}

// laterMember looks ahead in the object that the window is in, since JSON's members may come in any order.
func (r *reader) laterMember(wanted []string) (value []byte, complete bool) {
	rest := r.measure(1)
	text := r.text[:rest.end]
	// names passes over the first byte, which here is the last of the value that the window starts with.
	text = text[max(0, jsonscan.SkipValue(text, 0)-1):]
	for name, at := range names(text) {
		if slices.Contains(wanted, history.Fold(string(name))) && text[at] == '{' {
			return text[at:jsonscan.SkipValue(text, at)], true
		}
	}
	return nil, rest.closed
}

func (r *reader) gather(signal *otlp.Signal) {
	if r.gathering.signal != signal {
		r.flush()
		r.gathering = gathering{Builder: signal.NewBuilder(), signal: signal}
	}
}

// item adds a span or a log record to the export.
func (r *reader) item(signal *otlp.Signal) error {
	r.gather(signal)
	g, line, id := &r.gathering, r.line, ""
	text, err := r.value()
	switch {
	case errors.Is(err, errTooLarge):
	case err != nil:
		return err
	case !utf8.Valid(text):
		err = errNotUTF8
	default:
		id, err = g.Add(text)
	}
	if err != nil {
		r.report(line, id, err)
		return nil
	}
	r.number++
	items, size := g.Len()
	if items == 1 {
		g.line, g.number = line, r.number
	}
	if items == exportItems || size >= exportBytes {
		r.flush()
	}
	return nil
}

func (r *reader) flush() {
	g := &r.gathering
	if g.Builder == nil {
		return
	}
	if items, _ := g.Len(); items > 0 {
		r.pass(Item{Line: g.line, Number: g.number, Export: &Export{Signal: g.signal, Request: g.Take(), Items: items}})
	}
}
