package cli

import (
	"fmt"
	"strings"
	"sync"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
)

// place is where an event stands.
type place struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Number tells apart the events of an array that is all on one line.
	Number int    `json:"event,omitzero"`
	ID     string `json:"id,omitzero"`
}

func (p place) String() string {
	text := fmt.Sprintf("%s:%d:", p.File, p.Line)
	switch {
	case p.ID != "":
		return fmt.Sprintf("%s event %d (%s):", text, p.Number, p.ID)
	case p.Number > 0:
		return fmt.Sprintf("%s event %d:", text, p.Number)
	}
	return text
}

// keptProblems bounds the list in a JSON summary.
const keptProblems = 1000

type problem struct {
	place
	Errors []string `json:"errors"`
}

// problemLog prints bad events as they are found, and keeps the first for a summary.
type problemLog struct {
	// mu also guards out, which a progress bar shares.
	mu    sync.Mutex
	out   *terminal.Output
	count int
	kept  []problem
}

func (l *problemLog) add(at place, causes ...string) { l.addFor(1, at, causes...) }

// addFor adds one problem that cost a number of records.
func (l *problemLog) addFor(records int, at place, causes ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count += records
	if len(l.kept) < keptProblems {
		l.kept = append(l.kept, problem{at, causes})
	}
	l.out.Status()
	l.out.Printf("%s %s\n", terminal.Red.Of(at.String()), strings.Join(causes, "; "))
	_ = l.out.Flush()
}

func (l *problemLog) status(spans ...terminal.Span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out.Status(spans...)
}

// verdict is the command's error once every file is read.
func (l *problemLog) verdict() error {
	if l.count > 0 {
		return errExitInvalid
	}
	return nil
}
