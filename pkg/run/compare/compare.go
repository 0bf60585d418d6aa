// Package compare owns how two runs differ, and how alike they are.
//
// steps.go makes a list of each run, compare.go lines the two up, text.go marks what differs in a text, and likeness.go ranks runs against one.
package compare

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/transcript"
)

// maxCalls bounds a reply to a few megabytes.
const maxCalls = 1000

// Run is what is compared of one.
type Run struct {
	*transcript.Said
	Status, Failure string
}

// Align lines up the steps of two runs.
func Align(a, b Run) aep.Alignment {
	l := &lineup{reported: map[[2]string]bool{}}
	l.Truncated = a.Truncated || b.Truncated || max(len(a.Calls), len(b.Calls)) > maxCalls
	l.pair(inputOf(a), inputOf(b))
	l.align(stepsOf(a), stepsOf(b), 0)
	l.pair(outcomeOf(a), outcomeOf(b))
	l.Summary = l.summary()
	return l.Alignment
}

type lineup struct {
	aep.Alignment
	// reported has the instructions that have been shown to differ. Every model call has them again.
	reported map[[2]string]bool
}

// align pairs the steps that are alike at a level, and then those left between them at the next, which asks for less.
func (l *lineup) align(a, b []*step, level int) {
	if level == levels {
		for _, s := range a {
			l.pair(s, nil)
		}
		for _, s := range b {
			l.pair(nil, s)
		}
		return
	}
	likenesses := func(steps []*step) (all []string) {
		for _, s := range steps {
			all = append(all, s.likeness[level])
		}
		return all
	}
	i, j := 0, 0
	end := lcs.Diff{Start: len(a), End: len(a), ReplStart: len(b), ReplEnd: len(b)}
	for _, gap := range append(lcs.DiffLines(likenesses(a), likenesses(b)), end) {
		for ; i < gap.Start; i, j = i+1, j+1 {
			l.pair(a[i], b[j])
		}
		l.align(a[gap.Start:gap.End], b[gap.ReplStart:gap.ReplEnd], level+1)
		i, j = gap.End, gap.ReplEnd
	}
}

func (l *lineup) pair(a, b *step) {
	row := aep.DiffRow{A: a.shown(), B: b.shown(), Changes: []aep.Change{}}
	acts := (a == nil || b == nil) && cmp.Or(a, b).acts
	if a != nil && b != nil {
		for i, f := range a.fields {
			texts := [2]string{f.text, b.fields[i].text}
			if texts[0] == texts[1] || f.name == model && sameModel(texts[0], texts[1]) || f.name == instructions && l.reported[texts] {
				continue
			}
			if f.name == instructions {
				l.reported[texts] = true
			}
			shown := sideBytes
			if f.name == history {
				shown = historyBytes
			}
			row.Changes = append(row.Changes, aep.Change{Field: f.name, Parts: weave(texts[0], texts[1], shown)})
			acts = acts || f.name == arguments || f.name == result || a.acts && b.acts && f.name == failure
		}
	}
	if l.FirstDifference == nil && !row.Same() {
		l.FirstDifference = new(len(l.Rows))
	}
	if l.FirstAction == nil && acts {
		l.FirstAction = new(len(l.Rows))
	}
	l.Rows = append(l.Rows, row)
}

var snapshotDate = regexp.MustCompile(`[-@]\d{4}-?\d\d-?\d\d$`)

// sameModel takes a name for the same as its dated form, since a streamed call may report only the name that was asked for.
func sameModel(a, b string) bool {
	return snapshotDate.ReplaceAllString(a, "") == b || snapshotDate.ReplaceAllString(b, "") == a
}

func (l *lineup) summary() string {
	switch {
	case l.FirstDifference == nil:
		return "The two runs took the same steps, with the same words."
	case l.FirstAction == nil && slices.ContainsFunc(l.Rows, func(r aep.DiffRow) bool { return r.A != nil && r.A.Kind == "tool" }):
		return "They first part at " + l.describe(*l.FirstDifference) + ". Their tool calls are the same."
	case l.FirstAction == nil || *l.FirstAction == *l.FirstDifference:
		return "They first part at " + l.describe(*l.FirstDifference) + "."
	}
	return "They first part at " + l.describe(*l.FirstDifference) + ". Their tool calls first part at " + l.describe(*l.FirstAction) + "."
}

func (l *lineup) describe(n int) string {
	row := l.Rows[n]
	s := cmp.Or(row.A, row.B)
	place := "the " + s.Kind
	if s.ID != "" {
		place = fmt.Sprintf("step %d (%s)", n, strings.TrimSpace(s.Kind+" "+s.Name))
	}
	switch {
	case row.B == nil:
		return place + ", which only A took"
	case row.A == nil:
		return place + ", which only B took"
	}
	var names []string
	for _, change := range row.Changes {
		names = append(names, change.Field)
	}
	last := len(names) - 1
	if last == 0 {
		return place + ", in its " + names[0]
	}
	return place + ", in its " + strings.Join(names[:last], ", ") + " and " + names[last]
}
