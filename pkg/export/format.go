package export

import (
	"bufio"
	"io"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/gzip"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
)

// Version is that of all three formats. It is part of every file's name.
const Version = "1"

// Events calls visit with the JSON of each event, which is on one line and
// valid during the call. It stops at the first error, and returns it.
type Events = func(visit func(event []byte) error) error

// Encoding is a form of file. Its fields take the values that package config lists.
type Encoding struct{ Format, Compression string }

// Extension is how a file's name ends.
func (e Encoding) Extension() string {
	extension := ".v" + Version + "." + e.Format
	if e.Format == "parquet" {
		return extension
	}
	return extension + map[string]string{"gzip": ".gz", "brotli": ".br"}[e.Compression]
}

// encoder writes one format. The file is whole only after finish.
type encoder interface {
	add(event []byte) error
	finish() error
}

// Write writes events to w as one file, and returns how many there were. After
// an error the file has no proper end.
func (e Encoding) Write(w io.Writer, events Events) (n int64, err error) {
	var out encoder
	if e.Format == "parquet" {
		out = newParquet(w, e.Compression)
	} else {
		out = newText(w, e)
	}
	if err := events(func(event []byte) error {
		n++
		return out.add(event)
	}); err != nil {
		return n, err
	}
	return n, out.finish()
}

// columns are those of CSV and Parquet: fields of the envelope, and last the whole event.
var columns = strings.Fields(`specversion id time source type session_id trace_id parent_session_id agent_role
	subject causation_id idempotency_key schema tenant labels extensions signature payload event`)

// row splits events into columns.
type row struct {
	fields map[string]jsontext.Value
	// cells has a string's text, any other value's JSON, and nil for a field that is absent or null.
	cells [][]byte
}

func (r *row) read(event []byte) error {
	clear(r.fields)
	if err := json.Unmarshal(event, &r.fields, eventjson.AsStored); err != nil {
		return err
	}
	r.cells = r.cells[:0]
	for _, name := range columns[:len(columns)-1] {
		cell := r.fields[name]
		switch cell.Kind() {
		case '"':
			cell = []byte(eventjson.Text(cell))
		case 'n':
			cell = nil
		default:
		}
		r.cells = append(r.cells, cell)
	}
	r.cells = append(r.cells, event)
	return nil
}

// text writes JSONL or CSV. A bufio.Writer keeps its first error, so only the last write of a line is checked.
type text struct {
	out        *bufio.Writer
	compressor io.WriteCloser
	csv        *row
}

func newText(w io.Writer, e Encoding) *text {
	t := &text{}
	switch e.Compression {
	case "gzip":
		t.compressor = gzip.NewWriter(w)
		w = t.compressor
	case "brotli":
		t.compressor = brotli.NewWriter(w)
		w = t.compressor
	}
	t.out = bufio.NewWriterSize(w, 64<<10)
	if e.Format == "csv" {
		t.csv = &row{}
		_, _ = t.out.WriteString(strings.Join(columns, ",") + "\r\n")
	}
	return t
}

func (t *text) add(event []byte) error {
	if t.csv == nil {
		_, _ = t.out.Write(event)
		return t.out.WriteByte('\n')
	}
	if err := t.csv.read(event); err != nil {
		return err
	}
	for i, cell := range t.csv.cells {
		if i > 0 {
			_ = t.out.WriteByte(',')
		}
		_, _ = t.out.WriteString(CSVCell(string(cell)))
	}
	_, err := t.out.WriteString("\r\n")
	return err
}

func (t *text) finish() error {
	if err := t.out.Flush(); err != nil || t.compressor == nil {
		return err
	}
	return t.compressor.Close()
}
