package groups

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

// Mask puts aep.Masked for the parts of an error that vary from one time to the next: numbers, ids, dates, paths,
// addresses and quoted values. It keeps what tells causes apart: codes of status and exit, names in a program, and nested errors.
//
// There is one mark for all, since an id that is mostly letters and digits is now and then only digits, or a path only a name.
func Mask(text string) string {
	if text == "" {
		return ""
	}
	text = eventjson.Clip(text, facts.MaxTextBytes)
	wasCut := len(text) > facts.MaxTextBytes-utf8.UTFMax
	for _, stack := range stackStarts {
		if before, _, found := strings.Cut(text, stack); found && before != "" {
			text, wasCut = before, false
		}
	}
	m := masker{out: make([]byte, 0, len(text)+2*len(aep.Masked)), maskEnd: -1, wasCut: wasCut}
	m.scan(strings.TrimSpace(text))
	return shorten(string(m.out), wasCut)
}

// shorten ends a long message at a place that does not depend on how long its masked parts were, and so on whether it was cut.
// Later sentences are mostly advice, but the last clause of a single one is often the cause, and stays if it can.
func shorten(masked string, wasCut bool) string {
	const most, least = 140, 40
	if len(masked) <= most && !wasCut {
		return masked
	}
	start := eventjson.Clip(masked, most)
	if end := strings.LastIndex(start, ". "); end >= least {
		return start[:end+1]
	}
	if !wasCut {
		return masked
	}
	end := max(strings.LastIndex(start, ": "), strings.LastIndex(start, ", "), strings.LastIndex(start, " ("))
	if end < least {
		end = strings.LastIndexByte(start, ' ')
	}
	if end < least {
		end = len(start)
	}
	return start[:end] + "…"
}

type masker struct {
	out []byte
	// word is the last one that was kept and earlier the one before it, in lower case. A mask empties them.
	word, earlier string
	// wordEnd and maskEnd are places in out.
	wordEnd, maskEnd int
	wasCut           bool
}

// gap is what has come since the last word.
func (m *masker) gap() []byte { return m.out[m.wordEnd:] }

func (m *masker) scan(text string) {
	for previous := ' '; text != ""; {
		n := m.next(previous, text)
		previous, _ = utf8.DecodeLastRuneInString(text[:n])
		text = text[n:]
	}
}

// next takes the first part of a text, and returns its length.
func (m *masker) next(previous rune, text string) int {
	r, size := utf8.DecodeRuneInString(text)
	if unicode.IsSpace(r) {
		if !unicode.IsSpace(previous) {
			m.out = append(m.out, ' ')
		}
		return size
	}
	if !isWordRune(previous) {
		if n := m.quoted(previous, text); n > 0 {
			return n
		}
		if n := locatorLength(text); n > 0 {
			m.mask()
			return n
		}
		if n := bracketedValueLength(previous, text); n > 0 && !tells(m.word) {
			m.mask()
			return n
		}
	}
	if !isWordRune(r) {
		m.out = append(m.out, text[:size]...)
		return size
	}
	n := wordLength(text)
	m.takeWord(text[:n], text[n:])
	return n
}

func (m *masker) takeWord(word, rest string) {
	lower := strings.ToLower(word)
	hasDigit := strings.ContainsFunc(word, unicode.IsDigit)
	switch {
	case hasDigit && m.word == "http" && string(m.gap()) == "/": // its version, which may be followed by a status
		m.out = m.out[:m.wordEnd]
	case hasDigit && !namesWithDigits[lower] && !m.isCode(word, rest), !hasDigit && m.isValue(word, lower, rest):
		m.mask()
	default:
		m.out = append(m.out, word...)
		m.earlier, m.word, m.wordEnd = m.word, lower, len(m.out)
	}
}

// isValue is asked of a word without digits.
func (m *masker) isValue(word, lower, rest string) bool {
	gap := m.gap()
	afterMask := m.wordEnd == m.maskEnd && len(gap) <= 1
	switch {
	case isRandom(word), afterMask && units[lower]:
		return true
	case dateWords[lower]:
		return afterMask || startsWithDate(rest)
	case string(gap) == "=":
		return !tells(m.word)
	case len(bytes.TrimLeft(gap, ": #")) > 0 || len(gap) == 0:
		return false
	}
	// As in "booking XEHMAB", "user mia_li" and "user_id: bob".
	const shortestID = 5
	isShouted := len(word) >= shortestID && word == strings.ToUpper(word)
	namesID := m.word == "id" || strings.HasSuffix(m.word, "_id")
	return namesID && gap[0] == ':' || (namesID || things[m.word]) && (isShouted || strings.ContainsAny(word, "_-"))
}

// mask joins a mask to one that only punctuation lies before, so that a date or a list is one however it is written.
func (m *masker) mask() {
	m.word, m.earlier = "", ""
	if m.maskEnd >= 0 && len(bytes.TrimLeft(m.out[m.maskEnd:], " ,.:/%"+signs)) == 0 {
		m.out = m.out[:m.maskEnd]
	} else {
		m.out = append(bytes.TrimSuffix(bytes.TrimRight(m.out, signs), []byte("::")), aep.Masked...)
	}
	m.wordEnd, m.maskEnd = len(m.out), len(m.out)
}

// signs belong to the value that they stand before.
const signs = "+-#$€£¥"

// isWordRune is false of the scripts that put no space around a number, which come after Armenian in Unicode.
func isWordRune(r rune) bool {
	const endOfArmenian, latinExtended, endOfGreekExtended = 0x590, 0x1e00, 0x2000
	return r == '_' || unicode.IsDigit(r) || unicode.IsLetter(r) && (r < endOfArmenian || latinExtended <= r && r < endOfGreekExtended)
}

// wordLength takes in hyphens, and the points of a number.
func wordLength(text string) int {
	previous := ' '
	for i, r := range text {
		if !isWordRune(r) {
			next, _ := utf8.DecodeRuneInString(text[i+1:])
			if joins := r == '-' && isWordRune(next) || r == '.' && unicode.IsDigit(previous) && unicode.IsDigit(next); !joins {
				return i
			}
		}
		previous = r
	}
	return len(text)
}

// isRandom knows the ids that happen to have no digit: hexadecimal ones, and those whose case changes more often than a name's does.
func isRandom(word string) bool {
	const shortestHex, shortestMixed = 7, 14
	if len(word) >= shortestHex && strings.Trim(word, "abcdef") == "" {
		return true
	}
	word = word[strings.LastIndexAny(word, "_-")+1:]
	if len(word) < shortestMixed {
		return false
	}
	rises, capitals := 0, 0
	for i := 1; i < len(word); i++ {
		if 'A' <= word[i] && word[i] <= 'Z' {
			capitals++
			if word[i-1] >= 'a' {
				rises++
			}
		}
	}
	return rises*6 >= len(word) && capitals*4 > len(word)
}

func startsWithDate(text string) bool {
	text = strings.TrimLeft(text, " ,.")
	r, _ := utf8.DecodeRuneInString(text)
	return unicode.IsDigit(r) || dateWords[strings.ToLower(text[:wordLength(text)])]
}

// bracketedValueLength finds the values in Postgres's "Key (name)=(Ann Lee)" and Pydantic's "input_value={'seats': 2}".
func bracketedValueLength(previous rune, text string) int {
	if previous != '=' || !strings.ContainsRune("([{", rune(text[0])) {
		return 0
	}
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

// locatorLength is that of the URL, path, file, host or address that a text begins with, or 0.
func locatorLength(text string) int {
	if inside, _, closed := strings.Cut(text[1:], "]"); text[0] == '[' && closed && strings.Count(inside, ":") > 1 && strings.Trim(inside, "0123456789abcdef:") == "" {
		return len(inside) + len("[]")
	}
	if r, _ := utf8.DecodeRuneInString(text); !isWordRune(r) && !strings.ContainsRune(`/\.~`, r) {
		return 0
	}
	end := strings.IndexFunc(text, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("\"'`()<>[]{},;|", r) || r >= utf8.RuneSelf && !isWordRune(r)
	})
	if end >= 0 {
		text = text[:end]
	}
	text = strings.TrimRight(text, ".:!?")
	head, _, _ := strings.Cut(text, "=")
	name := strings.TrimRight(head, "0123456789:") // a line or a port
	dot := strings.LastIndexByte(name, '.')
	if strings.Count(head, "/") > 1 || strings.Contains(head, `\`) || strings.Index(head, "@") > 0 ||
		len(head) > 1 && strings.Contains(head[:2], "/") && !isWordRune(rune(head[0])) || dot > 0 && endings[strings.ToLower(name[dot+1:])] {
		return len(text)
	}
	return 0
}
