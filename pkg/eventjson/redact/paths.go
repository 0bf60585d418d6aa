package redact

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode"
)

// identity are the members of the envelope by which an event is stored and found. No rule changes them.
var identity = []string{
	"specversion", "id", "time", "source", "type", "session_id", "trace_id", "parent_session_id", "agent_role", "causation_id", "idempotency_key",
}

// containers are the members of the envelope that must stay objects.
var containers = []string{"payload", "labels", "extensions", "signature"}

type field struct{ rule, path string }

func checkPath(path string) error {
	switch {
	case len(path) > maxFieldBytes || slices.Contains(strings.Split(path, "."), "") || strings.TrimSpace(path) != path:
		return fmt.Errorf("must be names joined by dots, such as payload.args.token, in at most %d bytes", maxFieldBytes)
	case strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "/") || strings.ContainsAny(path, "[],"):
		return errors.New("must be one path of names joined by dots, with no $, leading / or index; a path reaches into every item of a list")
	case slices.Contains(identity, strings.ToLower(path)):
		return fmt.Errorf("names a field that identifies the event, and cannot be redacted; for one in the payload write payload.%s", path)
	}
	return nil
}

// paths matches all field paths at once, by the shift-and method: each byte of
// each ".path." is a bit, which is set while the names read so far end with the
// path up to that byte. So a name is read once, however much lies below it.
type paths struct {
	// Each is a set of bits: those that a byte may set, the first and last of a path, and those before a *.
	byByte              [256][]uint64
	starts, ends, stars []uint64
	rules               map[int]string // by last bit
}

func newPaths(fields []field) paths {
	size := 0
	for _, f := range fields {
		size += len(f.path) + 2
	}
	newSet := func() []uint64 { return make([]uint64, (size+63)/64) }
	add := func(set []uint64, bit int) { set[bit/64] |= 1 << (bit % 64) }
	p := paths{starts: newSet(), ends: newSet(), stars: newSet(), rules: map[int]string{}}
	for c := range p.byByte {
		p.byByte[c] = newSet()
	}
	bit := -1
	for _, f := range fields {
		add(p.starts, bit+1)
		for _, c := range []byte("." + f.path + ".") {
			if c == '*' {
				add(p.stars, bit)
				continue
			}
			bit++
			add(p.byByte[c], bit)
			if c <= unicode.MaxASCII {
				add(p.byByte[unicode.ToLower(rune(c))], bit)
				add(p.byByte[unicode.ToUpper(rune(c))], bit)
			}
		}
		add(p.ends, bit)
		p.rules[bit] = f.rule
	}
	return p
}

func (p *paths) step(state []uint64, c byte) {
	allowed, starts, stars := p.byByte[c][:len(state)], p.starts[:len(state)], p.stars[:len(state)]
	var carry uint64
	for i, word := range state {
		state[i], carry = (word<<1|carry|starts[i])&allowed[i]|word&stars[i], word>>63
	}
}

// enter moves state on by a name, and returns the rule of a path that this completes, or "".
// A dot within the name counts as any other, since span attributes are nested that way.
func (p *paths) enter(state []uint64, name []byte) string {
	if len(state) == 0 {
		return ""
	}
	for i := 0; i <= len(name); i++ {
		if i < len(name) && name[i] != '.' {
			p.step(state, name[i])
			continue
		}
		p.step(state, '.')
		for at, word := range state {
			if ended := word & p.ends[at]; ended != 0 {
				return p.rules[64*at+bits.TrailingZeros64(ended)]
			}
		}
	}
	return ""
}
