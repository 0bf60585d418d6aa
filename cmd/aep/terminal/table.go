package terminal

import (
	"strings"

	"github.com/rivo/uniseg"
)

const (
	// measuredRows is how many rows are held back to find the columns' widths.
	measuredRows = 200
	// widestColumn keeps one long cell from pushing every other row's off the screen.
	widestColumn = 48
)

// Table prints rows as they come. A terminal gets aligned columns under a
// heading; a pipe gets whole cells between tabs, and no heading.
type Table struct {
	out     *Output
	heading []Span
	held    [][]Span
	widths  []int
}

// Table begins a table, which End must finish.
func (o *Output) Table(headings ...string) *Table {
	t := &Table{out: o, widths: make([]int, len(headings))}
	for _, heading := range headings {
		t.heading = append(t.heading, Dim.Of(heading))
	}
	return t
}

// Row adds a row, with a cell for each heading.
func (t *Table) Row(cells ...Span) {
	if !t.out.IsTerminal() {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = Safe(cell.Text)
		}
		_, _ = t.out.w.WriteString(strings.Join(texts, "\t") + "\n")
		return
	}
	if t.heading != nil {
		t.held, t.heading = append(t.held, t.heading), nil
	}
	t.held = append(t.held, cells)
	if len(t.held) == measuredRows {
		t.End()
	}
}

// End prints the rows that are held back.
func (t *Table) End() {
	for _, row := range t.held {
		for i, cell := range row[:len(row)-1] {
			t.widths[i] = max(t.widths[i], min(uniseg.StringWidth(Safe(cell.Text)), widestColumn))
		}
	}
	for _, row := range t.held {
		var line []Span
		for i, cell := range row[:len(row)-1] {
			line = append(line, cell.Pad(t.widths[i]), Plain.Of("  "))
		}
		t.out.Line(append(line, row[len(row)-1])...)
	}
	t.held = nil
}
