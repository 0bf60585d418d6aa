package rollup

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/store/varint"
)

// Counts are stored as their number, and then each slot and its sum; several in a row stand for their total. A rollup is
// a run of cells: series, hour, labels, counts. Every number is a signed varint. A text
// follows its length, or is -1 less its place among the known texts: commonTexts,
// and then those spelled out so far. A cell has the scope that was last given, or none. A scope
// stands in the place of a cell, as an empty text and its own. The version is that of the database's schema.

// commonTexts may only be added to in a new version.
var commonTexts = []string{"operations", "tokens", "failures", "tool.called→tool.result", "task.created→task.completed", "(unspecified)"}

// maxKnownTexts bounds the search for one.
const maxKnownTexts = 48

var errDamaged = errors.New("stored counts are damaged")

// Encode appends the stored form of the counts to dst.
func (c Counts) Encode(dst []byte) []byte {
	dst = binary.AppendVarint(dst, int64(len(c)))
	for slot, n := range c {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(slot)), n)
	}
	return dst
}

// EncodeBrief is Encode without the details, or nil if there are none to leave out.
func (c Counts) EncodeBrief() []byte {
	brief := Counts{}
	for slot, n := range c {
		if slot < firstDetail {
			brief[slot] = n
		}
	}
	if len(brief) == len(c) {
		return nil
	}
	return brief.Encode(nil)
}

// AddEncoded adds stored counts.
func (c Counts) AddEncoded(data []byte) error {
	return EachEncoded(data, c.add)
}

// EachEncoded calls visit with each sum of stored counts.
func EachEncoded(data []byte, visit func(Slot, int64)) error {
	r := varint.Reader{Data: data}
	for len(r.Data) > 0 {
		readCounts(&r, visit)
	}
	if r.Damaged {
		return errDamaged
	}
	return nil
}

func readCounts(r *varint.Reader, visit func(Slot, int64)) {
	for left := r.Signed(); left > 0 && !r.Damaged; left-- {
		slot := Slot(r.Signed())
		visit(slot, r.Signed())
	}
}

// Encode appends the stored form of the rollup to dst.
func (r Rollup) Encode(dst []byte) []byte {
	known := append(make([]string, 0, maxKnownTexts), commonTexts...)
	text := func(s string) {
		if s == "" {
			dst = append(dst, 0)
		} else if place := slices.Index(known, s); place >= 0 {
			dst = binary.AppendVarint(dst, int64(-1-place))
		} else {
			dst = append(binary.AppendVarint(dst, int64(len(s))), s...)
			known = remember(known, s)
		}
	}
	var scope Scope
	for cell, counts := range r {
		if cell.Scope != scope {
			scope = cell.Scope
			text("")
			text(string(scope))
		}
		text(cell.Series)
		dst = binary.AppendVarint(dst, int64(cell.Hour))
		for _, label := range cell.Labels {
			text(label)
		}
		dst = counts.Encode(dst)
	}
	return dst
}

func remember(known []string, text string) []string {
	if text == "" || len(known) == maxKnownTexts {
		return known
	}
	return append(known, text)
}

// AddEncoded adds a stored rollup, times sign. A cell that comes to nothing is removed.
func (r Rollup) AddEncoded(data []byte, sign int64) error {
	return EachCell(data, func(cell Cell, counts []byte) error {
		sum := r.Of(cell)
		err := EachEncoded(counts, func(slot Slot, n int64) { sum.add(slot, sign*n) })
		if len(sum) == 0 {
			delete(r, cell)
		}
		return err
	})
}

// EachCell visits the cells of a stored rollup, with their stored counts.
func EachCell(data []byte, visit func(cell Cell, counts []byte) error) error {
	in, known := varint.Reader{Data: data}, append(make([]string, 0, maxKnownTexts), commonTexts...)
	text := func() string {
		n := in.Signed()
		switch {
		case n >= 0:
			s := string(in.Bytes(uint64(n)))
			known = remember(known, s)
			return s
		case -1-n < int64(len(known)):
			return known[-1-n]
		}
		in.Fail()
		return ""
	}
	var cell Cell
	for len(in.Data) > 0 {
		cell.Series = text()
		if cell.Series == "" {
			cell.Scope = Scope(text())
			cell.Series = text()
		}
		cell.Hour = Hour(in.Signed())
		for i := range cell.Labels {
			cell.Labels[i] = text()
		}
		counts := in.Data
		readCounts(&in, func(Slot, int64) {})
		if in.Damaged || cell.Series == "" {
			return errDamaged
		}
		if err := visit(cell, counts[:len(counts)-len(in.Data)]); err != nil {
			return err
		}
	}
	return nil
}
