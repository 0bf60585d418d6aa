package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// latency gives a model call a length that clocks of a millisecond can see.
const latency = 30 * time.Millisecond

// modelServer plays a scenario's turns, in whichever provider's API it is asked.
type modelServer struct {
	// turns are those not yet played.
	turns  []turn
	ledger []entry
}

// entry is a turn that was played.
type entry struct {
	turn
	id    string
	model string
	usage frameworks.Usage
}

// api is one provider's wire format.
type api struct {
	whole   func(entry) object
	stream  func(e entry, request gjson.Result) []any
	failure func(entry) object
}

func (m *modelServer) serve(w http.ResponseWriter, r *http.Request) error {
	body, err := readBody(r)
	if err != nil {
		return err
	}
	request := gjson.ParseBytes(body)
	name, streamed := request.Get("model").Str, request.Get("stream").Bool()
	var provider api
	switch path := r.URL.Path; {
	case path == "/v1/chat/completions":
		provider = chatCompletionsAPI
	case path == "/v1/responses":
		provider = responsesAPI
	case path == "/v1/messages":
		provider = anthropicAPI
	case strings.HasPrefix(path, "/v1beta/models/"):
		var method string
		name, method, _ = strings.Cut(strings.TrimPrefix(path, "/v1beta/models/"), ":")
		provider, streamed = geminiAPI, method == "streamGenerateContent"
	case strings.HasPrefix(path, "/v1/analytics/"):
		// Codex asks its provider what a turn cost, and does without an answer.
		http.NotFound(w, r)
		return nil
	default:
		return errors.New("the model server has no such route")
	}
	e, err := m.play(name, body)
	if err != nil {
		return err
	}
	time.Sleep(latency)
	w.Header().Set("Content-Type", "application/json")
	switch {
	case e.status != 0:
		w.WriteHeader(e.status)
		return json.NewEncoder(w).Encode(provider.failure(e))
	case streamed:
		return writeEvents(w, provider.stream(e, request))
	default:
		return json.NewEncoder(w).Encode(provider.whole(e))
	}
}

// play enters in the ledger the next turn of the agent that asks. Agents may work side by side.
func (m *modelServer) play(name string, request []byte) (entry, error) {
	offered, ok := models[name]
	if !ok {
		return entry{}, fmt.Errorf("the model server has no model %q", name)
	}
	n := len(m.ledger)
	next := slices.IndexFunc(m.turns, func(t turn) bool { return bytes.Contains(request, []byte(instructions[t.agent])) })
	if next < 0 {
		return entry{}, fmt.Errorf("the script has no turn left for the agent that made request %d", n+1)
	}
	e := entry{turn: m.turns[next], id: rand.Text(), model: name}
	m.turns = slices.Delete(m.turns, next, next+1)
	if e.status == 0 {
		e.model, e.usage = offered.release, offered.bill(int64(n))
	}
	m.ledger = append(m.ledger, e)
	return e, nil
}

// writeEvents writes server-sent events. A string is sent as it is, and an object's type names its event.
func writeEvents(w http.ResponseWriter, events []any) error {
	var stream bytes.Buffer
	for _, event := range events {
		if fields, ok := event.(object); ok {
			if name, ok := fields["type"]; ok {
				fmt.Fprintf(&stream, "event: %s\n", name)
			}
			event = toJSON(fields)
		}
		fmt.Fprintf(&stream, "data: %s\n\n", event)
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, err := stream.WriteTo(w)
	return err
}

// toJSON is for the script's own values, which always encode.
func toJSON(value object) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// pieces cuts text up for a stream.
func pieces(text string) []string { return strings.SplitAfterN(text, " ", 3) }

// with returns a copy of base with more fields.
func with(base, more object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, more)
	return merged
}
