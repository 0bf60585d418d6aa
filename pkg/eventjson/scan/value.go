package scan

import (
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// Value is the text of one JSON value, or "" for one that is absent.
type Value string

// Of returns JSON as a value that shares its memory, which must not change while that is in use.
func Of(json []byte) Value { return Value(unsafe.String(unsafe.SliceData(json), len(json))) }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return v != "" && v[0] == '"' }

// IsObject reports whether the value is an object.
func (v Value) IsObject() bool { return v != "" && v[0] == '{' }

// IsArray reports whether the value is an array.
func (v Value) IsArray() bool { return v != "" && v[0] == '[' }

// IsNull is true of an absent value too.
func (v Value) IsNull() bool { return v == "" || v == "null" }

// IsEmpty is true of what says nothing: null, false, "", {} and [].
func (v Value) IsEmpty() bool {
	if v.IsObject() || v.IsArray() {
		return len(strings.TrimLeft(string(v[1:]), " \t\r\n")) <= 1
	}
	return v.IsNull() || v == "false" || v == `""`
}

// Number returns a number's value.
func (v Value) Number() (float64, bool) {
	if v == "" || v[0] != '-' && (v[0] < '0' || v[0] > '9') {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(v), 64)
	return n, err == nil
}

// Str returns a string's text, and "" for any other value.
func (v Value) Str() string { return v.Head(len(v)) }

// Head is Str, but may stop anywhere after the text's first n bytes.
func (v Value) Head(n int) string {
	if !v.IsString() {
		return ""
	}
	raw := strings.TrimSuffix(string(v[1:]), `"`)
	if head := raw[:min(len(raw), n+utf8.UTFMax)]; strings.IndexByte(head, '\\') < 0 {
		return head
	}
	return unescape(raw, n+utf8.UTFMax)
}

func unescape(raw string, limit int) string {
	return string(Of(appendUnescaped(nil, unsafe.Slice(unsafe.StringData(raw), len(raw)), limit)))
}

// Members yields those of an object, and nothing of any other value.
func (v Value) Members(yield func(name string, v Value) bool) {
	if !v.IsObject() {
		return
	}
	s := New(v)
	for name := range s.Members {
		if !yield(name, s.Value()) {
			return
		}
	}
}

// Items yields those of an array, and nothing of any other value.
func (v Value) Items(yield func(Value) bool) {
	if !v.IsArray() {
		return
	}
	s := New(v)
	for range s.Items {
		if !yield(s.Value()) {
			return
		}
	}
}

// Get returns the member that a path of names leads to.
func (v Value) Get(path ...string) Value {
	for _, want := range path {
		object := v
		v = ""
		for name, member := range object.Members {
			if name == want {
				v = member
			}
		}
	}
	return v
}

// IsProse reports whether the value is a string that does not start as an object or an array does.
func (v Value) IsProse() bool {
	head := Value(strings.TrimSpace(v.Head(16)))
	return v.IsString() && !head.IsObject() && !head.IsArray()
}

// Structured returns the object or array that a string holds, and any other value as it is.
func (v Value) Structured() Value {
	if !v.IsString() || v.IsProse() {
		return v
	}
	if held := Held(v.Str()); held != "" {
		return held
	}
	return v
}

// Held returns the object or array that a text seems to be, or "". It looks only at
// the two ends, which is enough to pass over prose, Python's repr and JSON that was cut.
func Held(text string) Value {
	text = strings.TrimSpace(text)
	if len(text) < 2 {
		return ""
	}
	first, last := text[0], text[len(text)-1]
	inner := strings.TrimLeft(text[1:], "[ \t\r\n")
	if first == '[' && strings.HasPrefix(inner, "{") {
		inner = strings.TrimLeft(inner[1:], " \t\r\n")
	}
	if (first == '{' && last == '}' || first == '[' && last == ']') && strings.IndexByte(`"}]-0123456789`, inner[0]) >= 0 {
		return Value(text)
	}
	return ""
}

// LastObjects yields, from the last back, those of a list that a string holds. It decodes
// only as much as is asked for, and stops at an item that is no object.
func (v Value) LastObjects(yield func(Value) bool) {
	if !strings.HasPrefix(string(v), `"[{`) || !strings.HasSuffix(string(v), `}]"`) {
		return
	}
	depth, end, inString := 0, 0, false
	for i := len(v) - len(`]"`) - 1; i > 1; i-- {
		switch c := v[i]; {
		case c == '"':
			// A quote of the held JSON has a backslash before it, and two more for each of that JSON's own.
			slashes := i - len(strings.TrimRight(string(v[:i]), `\`))
			inString, i = inString != (slashes%4 == 1), i-slashes
		case inString:
		case c == '}' || c == ']' && depth > 0:
			depth++
			if depth == 1 {
				end = i + 1
			}
		case c == '{' || c == '[':
			depth--
			if depth == 0 && !yield(Value(unescape(string(v[i:end]), end-i))) {
				return
			}
		case depth == 0 && c != ',' && c != ' ':
			return
		}
	}
}
