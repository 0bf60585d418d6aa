package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

const (
	spectralTimeout = time.Minute
	// maxFindings keeps a report small.
	maxFindings = 10
)

// Spectral passes an OpenAPI document in which the Spectral linter, from PATH,
// finds no error under its rules spectral:oas.
func Spectral(ctx context.Context, artifact []byte) (Result, error) {
	program, err := exec.LookPath("spectral")
	if err != nil {
		return Result{}, ErrUnavailable.Because("spectral is not on the agent's PATH; npm install -g @stoplight/spectral-cli installs it")
	}
	if o := jsonobject.Read(artifact); o.Text("openapi") == "" {
		return failure("it has no string openapi"), nil
	}
	if refersOutside(artifact) {
		return failure("it has a $ref to another file or a URL"), nil
	}
	dir, err := os.MkdirTemp("", "aep-spectral-")
	if err != nil {
		return Result{}, err
	}
	defer os.RemoveAll(dir)
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "openapi.json"), artifact, 0o600),
		os.WriteFile(filepath.Join(dir, "rules.json"), []byte(`{"extends":["spectral:oas"]}`), 0o600),
	); err != nil {
		return Result{}, err
	}
	return lint(ctx, program, dir)
}

// refersOutside looks for the one way in which a document has the linter read something else.
func refersOutside(artifact []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(artifact))
	afterRef := false
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return false
		}
		isText := token.Kind() == '"'
		if afterRef && isText && !strings.HasPrefix(token.String(), "#") {
			return true
		}
		container, length := decoder.StackIndex(decoder.StackDepth())
		afterRef = isText && container == '{' && length%2 == 1 && token.String() == "$ref"
	}
}

func lint(ctx context.Context, program, dir string) (Result, error) {
	limited, cancel := context.WithTimeout(ctx, spectralTimeout)
	defer cancel()
	cmd := exec.CommandContext(limited, program, "lint", "--quiet", "--ruleset", "rules.json", "--format", "json", "openapi.json")
	var report bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = dir, []string{"PATH=" + os.Getenv("PATH")}, &report, time.Second
	err := runConfined(cmd)
	var findings []struct {
		Code     any    `json:"code"`
		Message  string `json:"message"`
		Severity int    `json:"severity"`
	}
	// It exits 1 for errors in the document, but so does Node.js when the linter itself cannot start.
	switch code := cmd.ProcessState.ExitCode(); {
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case limited.Err() != nil:
		return failure("the linter did not finish in 60 s"), nil
	case code != 0 && code != 1 || json.Unmarshal(report.Bytes(), &findings) != nil:
		return Result{}, ErrUnavailable.Because("spectral gave no report: %w", cmp.Or(err, errors.New("its output is not JSON")))
	}
	problems := []string{}
	for _, finding := range findings {
		if finding.Severity == 0 && len(problems) < maxFindings {
			problems = append(problems, fmt.Sprintf("%v: %.300s", finding.Code, finding.Message))
		}
	}
	return Result{Passed: err == nil, Details: map[string]any{"errors": problems}}, nil
}
