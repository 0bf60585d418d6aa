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
	cutMark = "…[truncated]"
	// minValueBytes is as short as values are cut before whole entries are left out.
	minValueBytes = 256
	// maxNameBytes bounds names, keys and the fields copied to the top of a payload.
	maxNameBytes = aep.MaxIDBytes
	// entryBytes covers the one entry that may begin in the room and end past it:
	// a name and a value escaped to six bytes each, and the brackets still open.
	entryBytes = 6*(maxNameBytes+minValueBytes) + 1024
	// arrayEntryBytes is what an array's entry counts for against the value limit.
	arrayEntryBytes = 8
)

// writer appends JSON. Each member and entry is written with a comma after it,
// which closing its object or array takes back.
type writer struct {
	wire
	out []byte
	// Values are cut to limit, and lists end once out is past room.
	limit, room         int
	truncated, overflow bool
}

// fit leaves in out what write writes, in at most size bytes. If that is too
// little it cuts the largest values, and then leaves out the last entries.
func (w *writer) fit(size int, write func()) {
	fits := func(limit int) bool {
		w.out, w.limit, w.room, w.truncated, w.overflow = w.out[:0], limit, size-entryBytes, false, false
		write()
		return !w.overflow && len(w.out) <= size
	}
	if fits(arrayEntryBytes*size) || !fits(minValueBytes) {
		return
	}
	low, high := minValueBytes, size
	for high-low > high/16 {
		if middle := (low + high) / 2; fits(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	fits(low)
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

func (w *writer) quote(text []byte, limit int) {
	kept := eventjson.Clip(text, min(limit, w.room))
	w.out, _ = jsontext.AppendQuote(w.out, kept) // invalid UTF-8 is replaced, and reported
	if len(kept) < len(text) {
		w.out, w.truncated = append(w.out[:len(w.out)-1], cutMark+`"`...), true
	}
}

// attributes writes those that a message has under a tag, as a member of an
// object that is depth levels deep.
func (w *writer) attributes(name string, data []byte, attributes tag, depth int) {
	start := w.begin(name, '{')
	w.members(data, attributes, depth+1)
	w.end(start, '}')
}

func (w *writer) members(data []byte, pairs tag, depth int) {
	for m := w.open(data); !w.overflow && m.next(); {
		if m.tag == pairs && w.hasRoom() {
			key, anyValue := w.pair(m.data)
			w.quote(key, maxNameBytes)
			w.raw(":")
			w.anyValue(w.value(anyValue), depth)
		}
	}
}

func (w *writer) anyValue(v value, depth int) {
	switch {
	case v.tag == tagString:
		w.quote(v.data, w.limit)
	case v.tag == tagInt:
		w.out = strconv.AppendInt(w.out, int64(v.number), 10)
	case v.tag == tagBool:
		w.out = strconv.AppendBool(w.out, v.number != 0)
	case v.tag == tagDouble:
		w.double(math.Float64frombits(v.number))
	case v.tag == tagBytes:
		w.quote(base64.StdEncoding.AppendEncode(nil, v.data[:min(len(v.data), w.limit, w.room)]), w.limit)
	case v.tag == 0:
		w.raw("null")
	case depth >= aep.MaxDepth:
		w.raw(`"` + cutMark + `"`)
		w.truncated = true
	case v.tag == tagMap:
		w.raw("{")
		w.members(v.data, tagEntries, depth+1)
		w.close('}')
		return
	default:
		w.array(v.data, depth+1)
		return
	}
	w.raw(",")
}

func (w *writer) array(data []byte, depth int) {
	w.raw("[")
	left := w.limit / arrayEntryBytes
	for m := w.open(data); m.next() && w.hasRoom(); {
		if m.tag != tagEntries {
			continue
		}
		if left--; left < 0 {
			w.truncated = true
			break
		}
		w.anyValue(w.value(m.data), depth)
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
	repaired := strings.ToValidUTF8(eventjson.Clip(text, aep.MaxIDBytes), "\uFFFD")
	return strings.Clone(eventjson.Clip(strings.ReplaceAll(repaired, "\x00", "\uFFFD"), aep.MaxIDBytes))
}
