// Package varint reads the numbers and texts that the store's formats are made of.
package varint

import "encoding/binary"

// Reader takes values from the start of Data. Once one is cut short, Data is empty and all values are zero.
type Reader struct {
	Data    []byte
	Damaged bool
}

// Fail marks the data as damaged.
func (r *Reader) Fail() { r.Data, r.Damaged = nil, true }

// Unsigned reads what binary.AppendUvarint wrote.
func (r *Reader) Unsigned() uint64 {
	n, size := binary.Uvarint(r.Data)
	if size <= 0 {
		r.Fail()
		return 0
	}
	r.Data = r.Data[size:]
	return n
}

// Signed reads what binary.AppendVarint wrote.
func (r *Reader) Signed() int64 {
	n := r.Unsigned()
	return int64(n>>1) ^ -int64(n&1)
}

// Bytes reads n bytes, which share memory with Data.
func (r *Reader) Bytes(n uint64) []byte {
	if n > uint64(len(r.Data)) {
		r.Fail()
		return nil
	}
	taken := r.Data[:n]
	r.Data = r.Data[n:]
	return taken
}

// Byte reads one byte.
func (r *Reader) Byte() byte {
	if b := r.Bytes(1); len(b) == 1 {
		return b[0]
	}
	return 0
}
