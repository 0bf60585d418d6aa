package rollup

import (
	"encoding/binary"
	"errors"
)

// Counts are stored as their number, and then each slot and its sum. A rollup is
// a run of cells: series, hour, labels, counts. Every number is a varint, and a
// text follows its length. The version is that of the database's schema.

var errDamaged = errors.New("stored counts are damaged")

// Encode appends the stored form of the counts to dst.
func (c Counts) Encode(dst []byte) []byte {
	dst = binary.AppendVarint(dst, int64(len(c)))
	for slot, n := range c {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(slot)), n)
	}
	return dst
}

// AddEncoded adds stored counts.
func (c Counts) AddEncoded(data []byte) error {
	d := decoder{data: data}
	d.counts(c)
	return d.err
}

// Encode appends the stored form of the rollup to dst.
func (r Rollup) Encode(dst []byte) []byte {
	text := func(s string) { dst = append(binary.AppendVarint(dst, int64(len(s))), s...) }
	for cell, counts := range r {
		text(cell.Series)
		dst = binary.AppendVarint(dst, int64(cell.Hour))
		for _, label := range cell.Labels {
			text(label)
		}
		dst = counts.Encode(dst)
	}
	return dst
}

// DecodeRollup is the reverse of Rollup.Encode.
func DecodeRollup(data []byte) (Rollup, error) {
	r, d := Rollup{}, decoder{data: data}
	for len(d.data) > 0 {
		cell := Cell{Series: d.text(), Hour: Hour(d.number())}
		for i := range cell.Labels {
			cell.Labels[i] = d.text()
		}
		d.counts(r.Of(cell))
	}
	return r, d.err
}

type decoder struct {
	data []byte
	err  error
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.data)
	if size <= 0 {
		d.data, d.err = nil, errDamaged
		return 0
	}
	d.data = d.data[size:]
	return n
}

func (d *decoder) text() (text string) {
	if n := d.number(); n < 0 || n > int64(len(d.data)) {
		d.data, d.err = nil, errDamaged
	} else {
		text, d.data = string(d.data[:n]), d.data[n:]
	}
	return text
}

func (d *decoder) counts(into Counts) {
	for left := d.number(); left > 0 && d.err == nil; left-- {
		slot := Slot(d.number())
		if into[slot] += d.number(); into[slot] == 0 {
			delete(into, slot)
		}
	}
}
