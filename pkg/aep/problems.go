package aep

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxProblems is the most problems of one unbounded kind, such as bad labels,
// that are listed for an event. One more line counts the rest.
const MaxProblems = 20

// maxEchoRunes is enough of a sender's text to recognise it, and keeps a reply small.
const maxEchoRunes = 100

// ValidationError lists everything that is wrong with an event, in the words
// that the protocol's clients expect in a reply's "errors".
type ValidationError struct {
	Problems []string
	// Syntax is set when the bytes could not be read as JSON at all: broken,
	// not UTF-8, too deep or too large. Problems then has one entry.
	Syntax bool
}

func (e *ValidationError) Error() string {
	return "invalid event: " + strings.Join(e.Problems, "; ")
}

func syntaxError(cause error) *ValidationError {
	return &ValidationError{Problems: []string{cause.Error()}, Syntax: true}
}

var echoEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\u0000`)

// Echo returns a sender's text as a problem quotes it: cut to 100 characters,
// on one line, and valid UTF-8 without NUL.
func Echo(text string) string {
	runes := 0
	for at := range text {
		runes++
		if runes > maxEchoRunes {
			text = text[:at]
			break
		}
	}
	return echoEscaper.Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

// EchoPointer returns the JSON Pointer to a value as a problem quotes it.
func EchoPointer(path ...string) string {
	var pointer jsontext.Pointer
	for _, name := range path {
		if len(pointer) > 4*maxEchoRunes {
			break
		}
		pointer = pointer.AppendToken(name[:min(len(name), 4*maxEchoRunes)])
	}
	return Echo(string(pointer))
}
