package terminal

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Style is how text looks on a terminal.
type Style string

// The styles, as parameters of ANSI's SGR sequence.
const (
	Plain   Style = ""
	Bold    Style = "1"
	Dim     Style = "2"
	Red     Style = "31"
	Green   Style = "32"
	Yellow  Style = "33"
	Blue    Style = "34"
	Magenta Style = "35"
	Cyan    Style = "36"
)

// Span is a run of text in one style. The text may be anyone's.
type Span struct {
	Text  string
	Style Style
}

// Of returns text in the style.
func (s Style) Of(text string) Span { return Span{text, s} }

// Output is standard output or standard error. Nothing printed through it can
// steer a terminal. It is buffered, and keeps its first error for Flush.
type Output struct {
	w *bufio.Writer
	// width is 0 unless this is a terminal.
	width  int
	colour bool
}

// NewOutput looks at what w is connected to. It honours NO_COLOR and TERM=dumb.
func NewOutput(w io.Writer) *Output {
	o := &Output{w: bufio.NewWriter(w)}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		o.width, _, _ = term.GetSize(int(file.Fd()))
		if o.width <= 0 {
			o.width = 80
		}
		o.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	}
	return o
}

// IsTerminal reports whether a person is looking.
func (o *Output) IsTerminal() bool { return o.width > 0 }

// Flush writes what is buffered, and returns the first error of any write.
func (o *Output) Flush() error { return o.w.Flush() }

// Printf is fmt.Printf that makes each string and error among args Safe, and shows each Span in its style.
func (o *Output) Printf(format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case Span:
			shown[i] = o.paint(arg.Style, Safe(arg.Text))
		case string, error:
			shown[i] = Safe(fmt.Sprint(arg))
		default:
			shown[i] = arg
		}
	}
	_, _ = fmt.Fprintf(o.w, format, shown...)
}

// Line prints spans as one line, which a terminal gets cut to its width.
func (o *Output) Line(spans ...Span) {
	o.spans(spans)
	_ = o.w.WriteByte('\n')
}

// Status replaces a terminal's last line with spans, or with none clears it. A pipe gets nothing.
func (o *Output) Status(spans ...Span) {
	if o.IsTerminal() {
		_, _ = o.w.WriteString("\r\x1b[K")
		o.spans(spans)
		_ = o.Flush()
	}
}

func (o *Output) spans(spans []Span) {
	room := o.width - 1
	for _, span := range spans {
		text := Safe(span.Text)
		if o.IsTerminal() {
			if room <= 0 {
				return
			}
			text = cut(text, room)
			room -= uniseg.StringWidth(text)
		}
		_, _ = o.w.WriteString(o.paint(span.Style, text))
	}
}

func (o *Output) paint(style Style, text string) string {
	if !o.colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// asSent keeps the spelling of raw values, whatever an event holds.
var asSent = json.JoinOptions(
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true), json.Deterministic(true),
)

// JSON prints value indented. A jsontext.Value in it keeps every digit.
func (o *Output) JSON(value any) error { return o.json(value, "\n", jsontext.WithIndent("  ")) }

// JSONLine prints value on one line, as an item of NDJSON.
func (o *Output) JSONLine(value any) error { return o.json(value, "\n") }

// JSONValue is JSONLine without the line break.
func (o *Output) JSONValue(value any) error { return o.json(value, "") }

func (o *Output) json(value any, end string, options ...json.Options) error {
	text, err := json.Marshal(value, append(options, asSent)...)
	if err == nil {
		_, err = o.w.WriteString(SafeLines(string(text)) + end)
	}
	return err
}

// Copy passes on a document: byte for byte to a pipe, and escaped to a terminal.
func (o *Output) Copy(document io.Reader) error {
	if !o.IsTerminal() {
		_, err := o.w.ReadFrom(document)
		return err
	}
	last := '\n'
	for runes := bufio.NewReader(document); ; {
		r, _, err := runes.ReadRune()
		if err != nil {
			if last != '\n' {
				_ = o.w.WriteByte('\n')
			}
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		if next, _ := runes.Peek(1); r != '\r' || string(next) != "\n" {
			_, _ = o.w.WriteString(SafeLines(string(r)))
		}
		last = r
	}
}

// Pad returns the span, made Safe, with spaces after it up to a width in columns.
func (s Span) Pad(width int) Span {
	s.Text = Safe(s.Text)
	s.Text += strings.Repeat(" ", max(0, width-uniseg.StringWidth(s.Text)))
	return s
}
