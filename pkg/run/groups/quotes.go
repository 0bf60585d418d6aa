package groups

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// closers has, for each mark that may open a quotation, those that may close it.
func closers(opener rune) string {
	switch opener {
	case '"':
		return `"`
	case '\'':
		return "'"
	case '`':
		return "`'"
	case '“', '„':
		return "”“"
	case '‘', '‚':
		return "’‘"
	case '«', '»':
		return "«»"
	case '「', '『', '《', '【':
		return "」』》】"
	}
	return ""
}

// quoted takes the quotation that a text begins with, and returns its length, or 0 if there is none.
func (m *masker) quoted(previous rune, text string) int {
	opener, size := utf8.DecodeRuneInString(text)
	marks := closers(opener)
	if marks == "" {
		return 0
	}
	inside, rest, closed := cutAtCloser(text[size:], marks)
	if !closed && !m.wasCut {
		return 0
	}
	closer := text[size+len(inside) : len(text)-len(rest)]
	switch {
	case m.isKey(previous, inside, rest), m.isName(inside, rest):
		m.out = append(m.out, text[:size]...)
		m.takeWord(inside, rest)
	case m.isMessage(inside, rest):
		m.out = append(m.out, text[:size]...)
		m.scan(inside)
	default:
		m.mask()
		closer = ""
	}
	m.out = append(m.out, closer...)
	return len(text) - len(rest)
}

// cutAtCloser passes over escaped marks, and the apostrophe in "O'Brien".
func cutAtCloser(text, marks string) (inside, rest string, closed bool) {
	for i, r := range text {
		if !strings.ContainsRune(marks, r) || i > 0 && text[i-1] == '\\' {
			continue
		}
		rest = text[i+utf8.RuneLen(r):]
		if next, _ := utf8.DecodeRuneInString(rest); r != '\'' && r != '’' || !isWordRune(next) {
			return text[:i], rest, true
		}
	}
	return text, "", false
}

// isKey reports whether a quotation names a member of an object, in JSON or as Python prints it.
func (m *masker) isKey(previous rune, inside, rest string) bool {
	return strings.HasPrefix(rest, ":") && isIdentifier(inside) && strings.ContainsRune("{, ", previous) && bytes.ContainsRune(m.out, '{')
}

// isName reports whether a quotation names a part of a program or a schema. Another name there is another fault.
func (m *masker) isName(inside, rest string) bool {
	if !isIdentifier(inside) {
		return false
	}
	following, _, _ := strings.Cut(strings.TrimLeft(rest, " "), " ")
	return beforeNames[m.word] && len(bytes.Trim(m.gap(), ": ")) == 0 || afterNames[following] || strings.HasPrefix(rest, " is not defined") || strings.HasPrefix(rest, " is a required")
}

// isMessage reports whether a quotation is itself an error.
func (m *masker) isMessage(inside, rest string) bool {
	gap := bytes.Trim(m.gap(), `"' `)
	switch {
	case len(m.out) == 0 && rest == "":
		return strings.Contains(inside, " ")
	case isStatusLine(inside):
		return true
	case m.word == "keyerror":
		return false
	case string(gap) == "(":
		return isError(m.word)
	case string(gap) == ",": // the arguments of an exception, the first of which is a code
		return isError(m.earlier) || string(m.out) == "("+aep.Masked+", "
	}
	return (string(gap) == ":" || string(gap) == "=") && tells(m.word)
}

func isIdentifier(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isWordRune(r) && r != '.' })
}

func isError(word string) bool {
	return strings.HasSuffix(word, "error") || strings.HasSuffix(word, "exception")
}

// tells reports whether the value of a key says what went wrong.
func tells(key string) bool {
	return tellingKeys[key[strings.LastIndexAny(key, "_-")+1:]] || strings.HasPrefix(key, "error") || key == "statuscode"
}
