package otlp

const (
	cutMark = "…[truncated]"
	// minValueBytes is as short as values are cut before whole attributes are left out.
	minValueBytes = 256
	// minFileBytes is the largest file that is never replaced before text is cut. Ids and signatures look like small files.
	minFileBytes = 1024
	// arrayEntryBytes is what an array's entry counts for against the limit on text.
	arrayEntryBytes = 8
	// newestFactor is how much more is kept of a list's last entry. In a conversation that is what was asked.
	newestFactor = 8
)

// limits say how much of a value is kept. They are the same for a structured value and for JSON in a string.
type limits struct {
	// A string is cut to text bytes. One that holds a file is replaced if it is longer than either.
	text, file int
	inList     bool
}

// untouched is the longest string that needs no look inside.
func (l limits) untouched() int { return min(l.text, l.file) }

func (l limits) entries() int { return l.text / arrayEntryBytes }

// keeps reports whether a list of a size keeps an entry. A long list keeps its
// first, which in a conversation has the instructions, and its last ones.
func (l limits) keeps(place, size int) bool { return place == 0 || size-place < l.entries() }

// ofEntry returns the limits of a list's entry. Only the outermost list favours its last.
func (l limits) ofEntry(last bool) limits {
	if last && !l.inList {
		l.text *= newestFactor
	}
	l.inList = true
	return l
}
