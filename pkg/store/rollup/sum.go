package rollup

// denseFrom is about where a map of slots takes as much memory as an array of them.
const denseFrom = 128

// Sum adds up many stored counts. A month of latency histograms has millions of
// entries, and an array takes them several times faster than a map. The zero value is ready.
type Sum struct {
	sparse Counts
	dense  []int64
}

// AddEncoded adds stored counts.
func (s *Sum) AddEncoded(data []byte) error { return EachEncoded(data, s.Add) }

// Add adds to one slot.
func (s *Sum) Add(slot Slot, n int64) {
	switch {
	case slot < Slot(len(s.dense)):
		s.dense[slot] += n
	case s.sparse == nil:
		s.sparse = Counts{slot: n}
	case len(s.sparse) < denseFrom || slot >= DetailSlots:
		s.sparse.add(slot, n)
	default:
		s.dense = append(s.dense, make([]int64, int(slot)+1-len(s.dense))...)
		s.dense[slot] = n
	}
}

// Bytes is about the memory that the sum takes.
func (s *Sum) Bytes() int { return s.sparse.Bytes() + 8*len(s.dense) }

// Bytes is about the memory that the counts take. Go keeps up to 8 entries in one small group.
func (c Counts) Bytes() int { return 192 + 32*max(len(c)-8, 0) }

// Counts returns the total. The sum must not be added to afterwards.
func (s *Sum) Counts() Counts {
	if len(s.dense) == 0 && s.sparse != nil {
		return s.sparse
	}
	total := Counts{}
	for slot, n := range s.dense {
		if n != 0 {
			total[Slot(slot)] = n
		}
	}
	total.Add(s.sparse, 1)
	return total
}
