package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// The largest frameworks take half a minute to import on a small, busy machine.
const appTimeout = 5 * time.Minute

// app is an installed framework, ready to run.
type app struct {
	source, environment string
	command             []string
	paths               []rename
}

type addresses struct{ model, collector, proxy string }

// report is what the app saw: each run of a tool, and how the run ended.
type report struct {
	tools   []toolRun
	outcome outcome
	// text is the answer, the error's message, or the guardrail's name.
	text string
	// conversation is set by an app that makes up its own id.
	conversation string
}

type toolRun struct {
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
	Result    string         `json:"result"`
	Error     string         `json:"error"`
}

// shell reads the settings as a user's shell would, from the very files that the manual shows.
const shell = `set -e
for file in "$APP/../offline.sh" "$APP/../telemetry.sh" "$APP/telemetry.sh"; do
  if [ -f "$file" ]; then . "$file"; fi
done
exec env $SETTINGS "$@"`

// run plays a scenario in an empty home directory. Of the caller's environment the app gets only
// PATH, so it has no real credentials.
func (a app) run(ctx context.Context, home string, s scenario, at addresses) (report, []byte, error) {
	brief, err := json.Marshal(briefFor(s))
	if err != nil {
		return report{}, nil, err
	}
	reportFile := filepath.Join(home, "report.json")
	ctx, cancel := context.WithTimeout(ctx, appTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", shell, "sh"}, a.command...)...)
	cmd.Dir = home
	cmd.WaitDelay = time.Second
	cmd.Env = []string{
		"PATH=" + filepath.Join(a.environment, "node_modules", ".bin") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"USER=" + user, "HOME=" + home, "TMPDIR=" + home, "APP=" + a.source,
		"PYTHONPATH=" + filepath.Dir(a.source), "PYTHONPYCACHEPREFIX=" + filepath.Join(a.environment, "pycache"),
		"SETTINGS=" + s.settings, "BRIEF=" + string(brief), "REPORT=" + reportFile,
		"MODEL_URL=" + at.model, "PROXY_URL=" + at.proxy, "AEP_SERVER=" + at.collector, "AEP_API_KEY=" + apiKey,
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return report{}, output, err
	}
	r, err := readReport(reportFile)
	return r, output, err
}

// readReport merges the lines that the app appended, each of which has a tool's run, the conversation or the outcome.
func readReport(file string) (report, error) {
	lines, err := os.ReadFile(file)
	if err != nil {
		return report{}, err
	}
	var r report
	for line := range bytes.Lines(lines) {
		var entry struct {
			Tool         *toolRun `json:"tool"`
			Outcome      outcome  `json:"outcome"`
			Text         string   `json:"text"`
			Conversation string   `json:"conversation"`
		}
		err = errors.Join(err, json.Unmarshal(line, &entry))
		switch {
		case entry.Tool != nil:
			r.tools = append(r.tools, *entry.Tool)
		case entry.Conversation != "":
			r.conversation = entry.Conversation
		default:
			r.outcome, r.text = entry.Outcome, entry.Text
		}
	}
	return r, err
}
