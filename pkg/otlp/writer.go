package otlp

import (
	"encoding/base64"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

const (
	// maxNameBytes bounds names, keys and the fields copied to the top of a payload.
	maxNameBytes = aep.MaxIDBytes
	// entryBytes covers the one entry that may begin in the room and end past it:
	// a name and a value escaped to six bytes each, and the brackets still open.
	entryBytes = 6*(maxNameBytes+minValueBytes) + 1024

	droppedAttributes = "dropped_attributes_count"
)

// writer appends JSON. Each member and entry is written with a comma after it,
// which closing its object or array takes back.
type writer struct {
	wire
	out, scratch []byte
	// Values are cut to limits, and lists end once out is past room.
	limits              limits
	room                int
	truncated, overflow bool
}

// fit leaves in out what write writes, in at most size bytes. If that is too little it
// replaces the largest files, then cuts the largest values, and then leaves out the last entries.
func (w *writer) fit(size int, write func()) {
	fits := func(l limits) bool {
		w.out, w.limits, w.room, w.truncated, w.overflow = w.out[:0], l, size-entryBytes, false, false
		write()
		return !w.overflow && len(w.out) <= size
	}
	whole := arrayEntryBytes * size
	withFilesOf := func(n int) bool { return fits(limits{text: whole, file: n}) }
	withTextOf := func(n int) bool { return fits(limits{text: n, file: minFileBytes}) }
	switch {
	case withFilesOf(whole):
	case withFilesOf(minFileBytes):
		withFilesOf(largest(minFileBytes, size, withFilesOf))
	case withTextOf(minValueBytes):
		withTextOf(largest(minValueBytes, size, withTextOf))
	}
}

// largest returns, to within a sixteenth, the largest number below high that fits. low does.
func largest(low, high int, fits func(int) bool) int {
	for high-low > high/16 {
		if middle := (low + high) / 2; fits(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// hasRoom is asked before each entry of a list.
func (w *writer) hasRoom() bool {
	if len(w.out) > w.room {
		w.truncated, w.overflow = true, true
	}
	return !w.overflow
}

func (w *writer) raw(json string) { w.out = append(w.out, json...) }

func (w *writer) key(name string) {
	w.out = append(append(append(w.out, '"'), name...), '"', ':')
}

func (w *writer) close(bracket byte) {
	if last := len(w.out) - 1; w.out[last] == ',' {
		w.out = w.out[:last]
	}
	w.out = append(w.out, bracket, ',')
}

// begin opens a member that end drops if it stays empty.
func (w *writer) begin(name string, bracket byte) (start int) {
	start = len(w.out)
	w.key(name)
	w.out = append(w.out, bracket)
	return start
}

func (w *writer) end(start int, bracket byte) {
	if w.out[len(w.out)-1] == ',' {
		w.close(bracket)
	} else {
		w.out = w.out[:start]
	}
}

// word writes a member whose text needs no escaping, unless it is empty.
func (w *writer) word(name, text string) {
	if text != "" {
		w.key(name)
		w.out = append(append(append(w.out, '"'), text...), '"', ',')
	}
}

// text writes a member that is a short text, unless it is empty.
func (w *writer) text(name string, text []byte) {
	if len(text) > 0 {
		w.key(name)
		w.quote(text, maxNameBytes)
		w.raw(",")
	}
}

func (w *writer) hex(name string, id []byte) {
	if len(id) > 0 {
		w.key(name)
		w.out = append(hex.AppendEncode(append(w.out, '"'), id[:min(len(id), traceIDBytes)]), '"', ',')
	}
}

func (w *writer) time(name string, unixNano uint64) {
	if unixNano != 0 {
		w.key(name)
		w.out = append(instant(unixNano).AppendFormat(append(w.out, '"'), time.RFC3339Nano), '"', ',')
	}
}

func (w *writer) count(name string, n int64) {
	w.key(name)
	w.out = append(strconv.AppendInt(w.out, n, 10), ',')
}

// dropped writes a sender's count of what it left out, unless that is 0.
func (w *writer) dropped(name string, n uint64) {
	if n := uint32(n); n > 0 {
		w.count(name, int64(n))
	}
}

// mark writes a member that is true, or none.
func (w *writer) mark(name string, set bool) {
	if set {
		w.key(name)
		w.raw("true,")
	}
}

func (w *writer) quote(text []byte, limit int) {
	kept := eventjson.Clip(text, min(limit, w.room))
	w.out = appendQuoted(w.out, kept)
	if len(kept) < len(text) {
		w.out, w.truncated = append(w.out[:len(w.out)-1], cutMark+`"`...), true
	}
}

// attributes writes those that a message has under a tag, as a member of an
// object that is depth levels deep.
func (w *writer) attributes(name string, data []byte, attributes tag, depth int) {
	start := w.begin(name, '{')
	w.members(data, attributes, depth+1, w.limits)
	w.end(start, '}')
}

func (w *writer) members(data []byte, pairs tag, depth int, l limits) {
	for m := w.open(data); !w.overflow && m.next(); {
		if m.tag == pairs && w.hasRoom() {
			key, anyValue := w.pair(m.data)
			w.quote(key, maxNameBytes)
			w.raw(":")
			w.anyValue(w.value(anyValue), depth, l)
		}
	}
}

func (w *writer) anyValue(v value, depth int, l limits) {
	switch {
	case v.tag == tagString:
		w.textValue(v.data, l)
	case v.tag == tagInt:
		w.out = strconv.AppendInt(w.out, int64(v.number), 10)
	case v.tag == tagBool:
		w.out = strconv.AppendBool(w.out, v.number != 0)
	case v.tag == tagDouble:
		w.double(math.Float64frombits(v.number))
	case v.tag == tagBytes:
		w.textValue(base64.StdEncoding.AppendEncode(nil, v.data), l)
	case v.tag == 0:
		w.raw("null")
	case depth >= aep.MaxDepth:
		w.raw(`"` + cutMark + `"`)
		w.truncated = true
	case v.tag == tagMap:
		w.raw("{")
		w.members(v.data, tagEntries, depth+1, l)
		w.close('}')
		return
	default:
		w.array(v.data, depth+1, l)
		return
	}
	w.raw(",")
}

func (w *writer) textValue(text []byte, l limits) {
	if len(text) <= minValueBytes {
		w.out = appendQuoted(w.out, text)
		return
	}
	start, kept, fits := len(w.out), text, true
	if len(text) > l.untouched() {
		s := shortener{source: &reader{body: InMemory(text)}, out: w.scratch[:0], room: 2 * w.room}
		s.text(section{0, len(text)}, l)
		w.scratch, kept, fits, w.truncated = s.out, s.out, !s.full(), w.truncated || s.cut
	}
	fits = fits && start+len(kept) <= w.room+entryBytes
	if fits {
		w.out = appendQuoted(w.out, kept)
	}
	switch lastTry := w.limits.text == minValueBytes; {
	case lastTry && (!fits || len(w.out) > w.room):
		w.out = w.out[:start]
		w.quote(text, minValueBytes)
	case !fits:
		w.overflow = true
	}
}

func (w *writer) array(data []byte, depth int, l limits) {
	w.raw("[")
	size, place := w.size(data), -1
	for m := w.open(data); m.next() && w.hasRoom(); {
		if m.tag != tagEntries {
			continue
		}
		place++
		if l.keeps(place, size) {
			w.anyValue(w.value(m.data), depth, l.ofEntry(place == size-1))
		} else {
			w.truncated = true
		}
	}
	w.close(']')
}

// double spells the values that JSON lacks as OTLP's JSON does.
func (w *writer) double(f float64) {
	switch {
	case math.IsNaN(f):
		w.raw(`"NaN"`)
	case math.IsInf(f, 1):
		w.raw(`"Infinity"`)
	case math.IsInf(f, -1):
		w.raw(`"-Infinity"`)
	default:
		w.out = jsontext.AppendFloat(w.out, f, 64)
	}
}

// id makes a sender's text fit for an id in the envelope.
func id(text string) string {
	return strings.Clone(eventjson.Clip(eventjson.Storable(eventjson.Clip(text, aep.MaxIDBytes)), aep.MaxIDBytes))
}
