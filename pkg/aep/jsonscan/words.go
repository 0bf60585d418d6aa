package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Matches takes eight bytes as a word, and sets the high bit of each that is c.
func Matches(word uint64, c byte) uint64 {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	word ^= ones * uint64(c)
	return ^((word&low + low) | word | low)
}

// Plain returns how many bytes come before a quote or a backslash. It may stop up to seven bytes short of the text's end.
func Plain(text []byte) (n int) {
	for ; n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(text[n:])
		if found := Matches(word, '"') | Matches(word, '\\'); found != 0 {
			return n + bits.TrailingZeros64(found)/8
		}
	}
	return n
}

// skipEscapedQuotes passes over JSON that is held in a string, whose quotes come too often for a search for each
// to pay. It starts after a quote, and stops before one that may end the string, or where quotes thin out.
func skipEscapedQuotes(text []byte, at int) int {
	const patience = 6 // words without a quote, which cost about as much as one search
	var before uint64
	for quiet := 0; quiet < patience && at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		quotes, slashes := Matches(word, '"'), Matches(word, '\\')
		one, two := slashes<<8|before>>56, slashes<<16|before>>48
		three, four := slashes<<24|before>>40, slashes<<32|before>>32
		// A quote is escaped after exactly one backslash, or exactly three.
		if quotes&^(one&(^two|three&^four)) != 0 {
			break
		}
		before = slashes
		quiet++
		if quotes != 0 {
			quiet = 0
		}
	}
	return at
}
