package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/andybalholm/brotli"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
)

const fileForms = `A file may hold events, OTLP's traces and logs (from the Collector or Tempo), or
the exports of Jaeger, Langfuse or Phoenix. Each span or log record is an event.

It may be NDJSON, a JSON array, one or more JSON objects, or a session's JSON
export; plain, gzipped or, if named *.br, in Brotli; in UTF-8 or UTF-16. "-", or
no file, is standard input.`

// tableName matches the exports that are for other programs.
var tableName = regexp.MustCompile(`(?i)\.(csv|parquet)(\.gz|\.br)?$`)

// inputs are the files that import and validate read.
type inputs struct {
	paths []string
	stdin io.Reader
	// size is of all files together, or 0 if that is not known.
	size int64
	read atomic.Int64
}

// findInputs fails before anything is sent if a name is mistyped.
func findInputs(cmd *cobra.Command, paths []string) (*inputs, error) {
	in := &inputs{paths: paths, stdin: cmd.InOrStdin()}
	if len(paths) == 0 {
		if file, ok := in.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
			return nil, usageError(cmd, errors.New("name a file, or pipe events in"))
		}
		in.paths = []string{"-"}
	}
	sized := true
	for _, path := range in.paths {
		if path == "-" {
			sized = false
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		if info.IsDir() {
			return nil, fmt.Errorf("%[1]s is a directory; name the files in it, as in %[1]s/*.json", strings.TrimSuffix(path, "/"))
		}
		if tableName.MatchString(path) {
			return nil, fmt.Errorf("%s: CSV and Parquet cannot be read; export as JSON or JSONL", path)
		}
		in.size, sized = in.size+info.Size(), sized && info.Mode().IsRegular()
	}
	if !sized {
		in.size = 0
	}
	return in, nil
}

// eachValid passes on the valid events of every file, and reports the rest. A
// file that cannot be read to its end is one more problem, and the next is read.
func (in *inputs) eachValid(ctx context.Context, problems *problemLog, use func(place, eventfile.Item) error) error {
	for _, path := range in.paths {
		name, file := "stdin", io.NopCloser(in.stdin)
		if path != "-" {
			opened, err := os.Open(path)
			if err != nil {
				return err
			}
			name, file = path, opened
		}
		err := in.readFile(ctx, name, file, problems, use)
		err = errors.Join(err, file.Close())
		if err != nil {
			return err
		}
	}
	return nil
}

func (in *inputs) readFile(ctx context.Context, name string, file io.Reader, problems *problemLog, use func(place, eventfile.Item) error) error {
	file = countingReader{file, &in.read}
	if strings.HasSuffix(name, ".br") { // unlike gzip, it has no magic number
		file = brotli.NewReader(file)
	}
	for item, err := range eventfile.Read(file) {
		at := place{File: name, Line: item.Line, Number: item.Number, ID: item.ID}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil:
			problems.add(at, err.Error())
		case len(item.Problems) > 0:
			problems.add(at, item.Problems...)
		default:
			if err := use(at, item); err != nil {
				return err
			}
		}
	}
	return nil
}

type countingReader struct {
	io.Reader
	total *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.total.Add(int64(n))
	return n, err
}
