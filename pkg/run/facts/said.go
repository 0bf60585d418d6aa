package facts

import (
	"bytes"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// Asked returns the start of what the user last asked, as plain text. It costs far
// more than the other facts, and so is worked out only when called.
func (e *Event) Asked() string {
	if e.body == nil || !e.Asks || !e.facesUser() {
		return e.asked
	}
	return gist(e.messages().Asked())
}

// Answered is Asked for the answer.
func (e *Event) Answered() string {
	if e.body == nil || !e.Answer || !e.facesUser() {
		return e.answer
	}
	return gist(e.messages().Answered())
}

func (e *Event) messages() *messages.Sources {
	if e.sources != nil {
		return e.sources
	}
	return messages.Find(e.body)
}

// speaks reports whether Asked or Answered may have a text.
func (e *Event) speaks() bool { return (e.Asks || e.Answer) && e.facesUser() }

// facesUser is false of the inner steps whose texts are never a run's, and so not worth reading.
func (e *Event) facesUser() bool {
	return !e.Span || e.Cause == "" || e.Outermost || e.Kind == KindAgent || e.Kind == KindModel || e.Kind == KindChain && !e.Node || e.Workload != nil
}

// gist puts the start of a text on one line.
func gist(text string) string {
	const maxGistBytes = 200
	// Twice as much is enough to fill it once runs of spaces are gone.
	text = eventjson.Clip(text, 2*maxGistBytes)
	line := make([]byte, 0, 2*maxGistBytes+1)
	for word := range strings.FieldsSeq(text) {
		line = append(append(line, word...), ' ')
		if len(line) > maxGistBytes+1 {
			break
		}
	}
	return own(string(line[:max(len(line)-1, 0)]), maxGistBytes)
}

// Detach makes the event independent of the JSON that it was read from. It changes none that is so already.
func (e *Event) Detach() {
	// To copy this much is quicker than to read texts that will seldom be asked for.
	const maxCopiedBytes = 1500
	if e.body == nil || e.ownsBody {
		return
	}
	if len(e.body) <= maxCopiedBytes && e.speaks() {
		e.body, e.sources, e.ownsBody = bytes.Clone(e.body), nil, true
		return
	}
	e.asked, e.answer = e.Asked(), e.Answered()
	e.body, e.sources = nil, nil
}
