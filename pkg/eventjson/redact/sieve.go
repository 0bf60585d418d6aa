package redact

// sieve rules out most patterns in one reading of an event, where looking for
// each hint would take dozens. It goes by the first three bytes of the hints.
// A set of patterns has a bit for each; there are fewer than 64.
type sieve struct {
	// hashes spares nearly every place in the text the lookup in byStart.
	hashes  [1 << 10]uint64
	byStart map[uint32]uint64
	// always are the patterns that it cannot rule out.
	always uint64
}

func hashStart(start uint32) uint32 { return start * 0x9e3779b1 >> 16 }

func newSieve(patterns []*pattern) *sieve {
	s := &sieve{byStart: map[uint32]uint64{}}
	for i, p := range patterns {
		if p.hints == nil {
			s.always |= 1 << i
		}
		for _, hint := range p.hints {
			if len(hint) < 3 {
				s.always |= 1 << i
				continue
			}
			start := uint32(hint[0])<<16 | uint32(hint[1])<<8 | uint32(hint[2])
			s.byStart[start] |= 1 << i
			s.hashes[hashStart(start)/64] |= 1 << (hashStart(start) % 64)
		}
	}
	return s
}

// candidates returns the patterns whose hints text may hold.
func (s *sieve) candidates(text []byte) uint64 {
	found := s.always
	if len(s.byStart) == 0 {
		return found
	}
	var window uint32
	for _, c := range text {
		window = window<<8 | uint32(c)
		if hash := hashStart(window & 0xffffff); s.hashes[hash/64]&(1<<(hash%64)) != 0 {
			found |= s.byStart[window&0xffffff]
		}
	}
	return found
}
