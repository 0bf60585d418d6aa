package cli

import (
	"fmt"
	"iter"
	"time"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

var (
	plain = terminal.Plain.Of
	bold  = terminal.Bold.Of
	dim   = terminal.Dim.Of
)

// typeWidth is that of the longest event type.
const typeWidth = len(aep.HandoffCompleted)

var typeStyles = map[aep.Type]terminal.Style{
	aep.TaskCreated: terminal.Blue, aep.TaskUpdated: terminal.Blue, aep.TaskCompleted: terminal.Green,
	aep.ToolCalled: terminal.Cyan, aep.ToolResult: terminal.Cyan,
	aep.HandoffStarted: terminal.Magenta, aep.HandoffCompleted: terminal.Magenta,
	aep.TaskFailed: terminal.Red, aep.ErrorRaised: terminal.Red, aep.PolicyBlocked: terminal.Yellow,
}

func showType(t aep.Type) terminal.Span { return typeStyles[t].Of(string(t)) }

var statusStyles = map[aep.Status]terminal.Style{
	aep.Running: terminal.Blue, aep.Completed: terminal.Green, aep.Failed: terminal.Red, aep.Stalled: terminal.Yellow,
	aep.Waiting: terminal.Magenta,
}

func showStatus(s aep.Status) terminal.Span { return statusStyles[s].Of(string(s)) }

const clockLayout = "15:04:05.000"

// showTime gives a person local time, and a pipe the sender's own spelling.
func (a *app) showTime(text, layout string) terminal.Span {
	if at, err := aep.ParseTime(text); err == nil && a.out.IsTerminal() {
		text = at.Local().Format(layout)
	}
	return dim(text)
}

func elapsed(from, to string) string {
	start, _ := aep.ParseTime(from)
	end, _ := aep.ParseTime(to)
	return terminal.Duration(end.Sub(start).Round(time.Millisecond))
}

func took(ms float64) string {
	if ms > 0 && ms < 1 {
		return fmt.Sprintf("%.2fms", ms)
	}
	return terminal.Duration(time.Duration(ms * float64(time.Millisecond)).Round(time.Millisecond))
}

// section prints a table under a title, or nothing if there are no items.
func section[T any](a *app, title string, items []T, headings []string, row func(T) []terminal.Span) {
	if len(items) == 0 {
		return
	}
	a.out.Printf("\n%s\n", bold(title))
	table := a.out.Table(headings...)
	defer table.End()
	for _, item := range items {
		table.Row(row(item)...)
	}
}

func asRow(cells []terminal.Span) []terminal.Span { return cells }

func (a *app) more(n int) {
	if n > 0 {
		a.out.Printf("%s\n", dim("… and "+terminal.Number(n)+" more"))
	}
}

func number[N int | int64](n N) terminal.Span { return plain(terminal.Number(n)) }

func optional(text *string) terminal.Span {
	if text == nil {
		return dim("-")
	}
	return plain(*text)
}

// printJSONList streams an object whose last member is a list. opening is all that comes before the list.
func printJSONList[T any](out *terminal.Output, opening string, items iter.Seq2[T, error]) error {
	started := false
	for item, err := range items {
		if err != nil {
			return err
		}
		if started {
			out.Printf(",\n")
		} else {
			out.Printf("%s[\n", opening)
		}
		started = true
		if err := out.JSONValue(item); err != nil {
			return err
		}
	}
	if started {
		out.Printf("\n]}\n")
	} else {
		out.Printf("%s[]}\n", opening)
	}
	return nil
}

// first ends items after n of them. An n of 0 leaves them whole.
func first[T any](n int, items iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		seen := 0
		for item, err := range items {
			seen++
			if !yield(item, err) || seen == n {
				return
			}
		}
	}
}
