// Package packing owns the form in which Postgres holds an event's JSON.
//
// About half of a typical event is its envelope: the same keys as in every other,
// and ids in hex. Packing spells those in fewer bytes, and leaves the rest as it
// is. Unlike a compressor's, this form is quick on small inputs, and SQL can read
// it: see unpack_event in the store's schema.
package packing

import (
	"bytes"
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
//	128 to 255  one of Words
const (
	longText   = 94
	dashedUUID = 95
	firstHex   = 96
	firstTime  = 112
	firstWord  = 128
)

const (
	// maxWords bounds how much longer an event is than its packed form, to about 5 KB.
	maxWords = 100
	// Fewer digits than minDigits would save next to nothing.
	minDigits, maxDigits = 8, 32
	uuidLength           = 36
)

// ErrDamaged means that bytes are not a packed event.
var ErrDamaged = errors.New("a stored event is damaged")

// alphabet is up to 16 characters, each of which takes half a byte.
type alphabet struct {
	characters string
	// codes has one more than the code of each character, and 0 for others.
	codes [256]byte
}

func newAlphabet(characters string) *alphabet {
	a := &alphabet{characters: characters}
	for code := range byte(len(characters)) {
		a.codes[characters[code]] = code + 1
	}
	return a
}

// A time of odd length ends in the code 15, which stands for nothing.
var hexDigits, timeDigits = newAlphabet("0123456789abcdef"), newAlphabet("0123456789-:.TZ")

// span returns how many characters of the alphabet text starts with, up to maxDigits.
func (a *alphabet) span(text []byte) int {
	text = text[:min(len(text), maxDigits)]
	for i, c := range text {
		if a.codes[c] == 0 {
			return i
		}
	}
	return len(text)
}

func (a *alphabet) pack(dst, text []byte) []byte {
	for ; len(text) > 1; text = text[2:] {
		dst = append(dst, (a.codes[text[0]]-1)<<4|(a.codes[text[1]]-1))
	}
	if len(text) == 1 {
		dst = append(dst, (a.codes[text[0]]-1)<<4|15)
	}
	return dst
}

func (a *alphabet) unpack(dst, packed []byte) []byte {
	for _, b := range packed {
		for _, code := range [...]byte{b >> 4, b & 15} {
			if int(code) < len(a.characters) {
				dst = append(dst, a.characters[code])
			}
		}
	}
	return dst
}

// Pack appends the packed form of an event to dst.
func Pack(dst, event []byte) []byte {
	// Words are looked for at the start, at each quote and after each word.
	packed, at := 0, 0
	for words := 0; words < maxWords; {
		code, length := wordAt(event[at:])
		if length > 0 {
			var digits int
			dst, digits = appendDigits(append(appendText(dst, event[packed:at]), code), event[at+length:])
			at += length + digits
			packed, words = at, words+1
			continue
		}
		next := bytes.IndexByte(event[min(at+1, len(event)):], '"')
		if next < 0 {
			break
		}
		at += 1 + next
	}
	return appendText(dst, event[packed:])
}

func appendText(dst, text []byte) []byte {
	if len(text) >= longText {
		dst = binary.BigEndian.AppendUint32(append(dst, longText), uint32(len(text)))
	} else if len(text) > 0 {
		dst = append(dst, byte(len(text)))
	}
	return append(dst, text...)
}

// appendDigits packs the id or time that text starts with, if any, and returns its length.
func appendDigits(dst, text []byte) ([]byte, int) {
	n := hexDigits.span(text) &^ 1
	if n == 8 && len(text) >= uuidLength {
		// Only the one spelling comes back the same.
		if id, err := uuid.ParseBytes(text[:uuidLength]); err == nil && id.String() == string(text[:uuidLength]) {
			return append(append(dst, dashedUUID), id[:]...), uuidLength
		}
	}
	if n >= minDigits {
		return hexDigits.pack(append(dst, byte(firstHex+n/2-1)), text[:n]), n
	}
	if n = timeDigits.span(text); n >= minDigits {
		return timeDigits.pack(append(dst, byte(firstTime+(n+1)/2-1)), text[:n]), n
	}
	return dst, 0
}

// Unpack appends the event that Pack was given to dst.
func Unpack(dst, packed []byte) ([]byte, error) {
	dst = slices.Grow(dst, len(packed)+512)
	for len(packed) > 0 {
		kind, rest := int(packed[0]), packed[1:]
		size := 0
		switch {
		case kind < longText:
			size = kind
		case kind == longText && len(rest) >= 4:
			size, rest = int(binary.BigEndian.Uint32(rest)), rest[4:]
		case kind == longText || kind >= firstWord+len(Words):
			return dst, ErrDamaged
		case kind < firstWord:
			size = (kind-firstHex)&15 + 1 // 16 for a UUID
		}
		if size > len(rest) {
			return dst, ErrDamaged
		}
		piece := rest[:size]
		switch packed = rest[size:]; {
		case kind >= firstWord:
			dst = append(dst, Words[kind-firstWord]...)
		case kind >= firstTime:
			dst = timeDigits.unpack(dst, piece)
		case kind >= firstHex:
			dst = hexDigits.unpack(dst, piece)
		case kind == dashedUUID:
			dst = append(dst, uuid.UUID(piece).String()...)
		default:
			dst = append(dst, piece...)
		}
	}
	return dst, nil
}
