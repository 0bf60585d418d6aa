package release1

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/google/uuid"
)

// A packed event is a series of pieces. The first byte of each says what it is:
//
//	0 to 93     text of that many bytes
//	94          text, after its length in 4 big-endian bytes
//	95          a UUID with dashes, in 16 bytes
//	96 to 111   hex digits, two to a byte, in 1 to 16 bytes
//	112 to 127  characters of a time, two to a byte, in 1 to 16 bytes
//	128 to 255  one of words
const (
	longText   = 94
	dashedUUID = 95
	firstHex   = 96
	firstTime  = 112
	firstWord  = 128
)

var errDamaged = errors.New("a stored event is damaged")

// Each character takes half a byte. A time of odd length ends in the code 15, which stands for nothing.
const hexDigits, timeDigits = "0123456789abcdef", "0123456789-:.TZ"

func appendDigits(dst, packed []byte, alphabet string) []byte {
	for _, b := range packed {
		for _, code := range [...]byte{b >> 4, b & 15} {
			if int(code) < len(alphabet) {
				dst = append(dst, alphabet[code])
			}
		}
	}
	return dst
}

// unpack appends the JSON of a packed event to dst.
func unpack(dst, packed []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(packed)+512)
	for len(packed) > 0 {
		kind, rest := int(packed[0]), packed[1:]
		size := 0
		switch {
		case kind < longText:
			size = kind
		case kind == longText && len(rest) >= 4:
			size, rest = int(binary.BigEndian.Uint32(rest)), rest[4:]
		case kind == longText || kind >= firstWord+len(words):
			return dst, errDamaged
		case kind < firstWord:
			size = (kind-firstHex)&15 + 1 // 16 for a UUID
		}
		if size > len(rest) {
			return dst, errDamaged
		}
		piece := rest[:size]
		packed = rest[size:]
		switch {
		case kind >= firstWord:
			dst = append(dst, words[kind-firstWord]...)
		case kind >= firstTime:
			dst = appendDigits(dst, piece, timeDigits)
		case kind >= firstHex:
			dst = appendDigits(dst, piece, hexDigits)
		case kind == dashedUUID:
			dst = append(dst, uuid.UUID(piece).String()...)
		default:
			dst = append(dst, piece...)
		}
	}
	return dst, nil
}
