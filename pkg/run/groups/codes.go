package groups

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isCode reports whether a word with digits says what went wrong, as a status of HTTP or of a process does.
func (m *masker) isCode(word, rest string) bool {
	const longestCode = 6
	if len(word) > longestCode || strings.Contains(word, ".") || len(rest) > 1 && strings.ContainsRune(":/,", rune(rest[0])) && unicode.IsDigit(rune(rest[1])) {
		return false
	}
	gap := bytes.TrimRight(m.gap(), `:=#-(["' ：（`)
	adjacent := len(bytes.TrimLeft(gap, `"'`)) == 0
	if adjacent && (beforeCodes[m.word] || isError(m.word) && m.word != "keyerror" && (len(m.gap()) == 1 || !startsLower(rest)) ||
		(m.word == "code" || m.word == "status") && (beforeCodeWord[m.earlier] || bytes.ContainsRune(m.gap(), ':') || bytes.ContainsRune(m.gap(), '='))) {
		return true
	}
	if reasons[word] == "" {
		return false
	}
	// A number that could be a status is one if the words around it say so.
	return isStatusLine(word+rest) || !startsLower(rest) && len(bytes.Trim(m.out, "([")) == 0 ||
		adjacent && (beforeStatus[m.word] || tells(m.word)) || endsWithAny(gap, beforeStatusUnspaced)
}

// isStatusLine reports whether a text begins as "404 Not Found", "404 Client Error" and "404 status code" do.
func isStatusLine(text string) bool {
	const digits = 3
	if len(text) <= digits || reasons[text[:digits]] == "" {
		return false
	}
	rest := strings.TrimLeft(text[digits:], " :-(")
	for _, words := range [...]string{reasons[text[:digits]], "Client Error", "Server Error", "status", "error", "Error", "response"} {
		if strings.HasPrefix(rest, words) {
			return true
		}
	}
	return false
}

// startsLower reports whether a number goes on as a sentence, and so is an amount.
func startsLower(rest string) bool {
	r, _ := utf8.DecodeRuneInString(strings.TrimPrefix(rest, " "))
	return unicode.IsLower(r)
}

func endsWithAny(text []byte, endings []string) bool {
	for _, ending := range endings {
		if bytes.HasSuffix(text, []byte(ending)) {
			return true
		}
	}
	return false
}

// reasons has the statuses that a call may fail with, and how their names begin.
var reasons = map[string]string{
	"301": "Moved", "302": "Found", "307": "Temporary", "308": "Permanent",
	"400": "Bad Request", "401": "Unauthorized", "402": "Payment Required", "403": "Forbidden", "404": "Not Found", "405": "Method Not",
	"406": "Not Acceptable", "407": "Proxy", "408": "Request Time", "409": "Conflict", "410": "Gone", "411": "Length Required",
	"412": "Precondition", "413": "Payload", "414": "URI", "415": "Unsupported", "416": "Range", "422": "Unprocessable", "423": "Locked",
	"424": "Failed Dependency", "428": "Precondition", "429": "Too Many", "431": "Request Header", "451": "Unavailable", "499": "Client Closed",
	"500": "Internal Server", "501": "Not Implemented", "502": "Bad Gateway", "503": "Service", "504": "Gateway Time", "507": "Insufficient",
	"520": "Unknown", "521": "Web Server", "522": "Connection Time", "524": "A Timeout", "529": "Overloaded",
}
