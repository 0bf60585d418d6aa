// Package frameworks holds recordings of real agent frameworks: the telemetry that each sent while
// it ran against a scripted model, and the truth about that run.
//
// The apps are in apps, the command that runs them is record, and show prints a recording.
package frameworks

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// A recording is two files in its framework's folder: the truth, and its HTTP requests one after another.
const (
	truthSuffix    = ".json"
	requestsSuffix = ".http.gz"
)

//go:embed recordings
var files embed.FS

// Recording is one run of one framework.
type Recording struct {
	Framework, Scenario string
	// Requests are in the order in which they arrived.
	Requests []Request
	Truth    Truth
}

// Request is a POST as the exporter sent it, but uncompressed, and with neutral names in place of
// the recording machine's paths, host and user.
type Request struct {
	// Path is /v1/traces, /v1/logs, or /events for a native event.
	Path        string
	ContentType string
	Body        []byte
}

// Name is the framework and the scenario, such as pydantic-ai/tool-crash.
func (r Recording) Name() string { return r.Framework + "/" + r.Scenario }

// All returns every recording, in the order of their names.
func All() ([]Recording, error) {
	truths, err := fs.Glob(files, "recordings/*/*"+truthSuffix)
	if err != nil {
		return nil, err
	}
	recordings := make([]Recording, len(truths))
	for i, file := range truths {
		recordings[i], err = Load(strings.TrimSuffix(strings.TrimPrefix(file, "recordings/"), truthSuffix))
		if err != nil {
			return nil, err
		}
	}
	return recordings, nil
}

// Load returns the recording that has a name.
func Load(name string) (Recording, error) {
	recording := Recording{Framework: path.Dir(name), Scenario: path.Base(name)}
	truth, err := files.ReadFile(path.Join("recordings", name+truthSuffix))
	if err != nil {
		return Recording{}, err
	}
	if err := json.Unmarshal(truth, &recording.Truth); err != nil {
		return Recording{}, fmt.Errorf("the truth of %s: %w", name, err)
	}
	recording.Requests, err = readRequests(path.Join("recordings", name+requestsSuffix))
	if err != nil {
		return Recording{}, fmt.Errorf("the requests of %s: %w", name, err)
	}
	return recording, nil
}

func readRequests(name string) ([]Request, error) {
	compressed, err := files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	plain, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	var requests []Request
	for reader := bufio.NewReader(plain); ; {
		request, err := http.ReadRequest(reader)
		if errors.Is(err, io.EOF) {
			return requests, nil
		}
		if err != nil {
			return nil, err
		}
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		requests = append(requests, Request{request.URL.Path, request.Header.Get("Content-Type"), body})
	}
}

// Save writes the recording into its framework's folder under dir.
func (r Recording) Save(dir string) error {
	truth, err := json.MarshalIndent(r.Truth, "", "  ")
	if err != nil {
		return err
	}
	var requests bytes.Buffer
	writer := gzip.NewWriter(&requests)
	for _, request := range r.Requests {
		fmt.Fprintf(writer, "POST %s HTTP/1.1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s",
			request.Path, request.ContentType, len(request.Body), request.Body)
	}
	name := filepath.Join(dir, r.Framework, r.Scenario)
	return errors.Join(
		writer.Close(),
		os.MkdirAll(filepath.Dir(name), 0o755),
		os.WriteFile(name+truthSuffix, append(truth, '\n'), 0o644),
		os.WriteFile(name+requestsSuffix, requests.Bytes(), 0o644),
	)
}
