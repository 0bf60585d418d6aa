package facts_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

func FuzzRead(f *testing.F) {
	f.Add(`{"tool_name":"a\u0000\ud83d\u0041","model":"m\u00e9","task":"\ud83d\ude00","duration_ms":1e3,"usage":{"input_tokens":5},"cost_usd":0.1}`)
	f.Add(`{"kind":"tool","error":{"message":"no"},"span":{"attributes":{"input.value":"{\"a\":[1]}"}},"reason":"a\"b\\"}`)
	f.Add(`{"workload":{"run_id":"r","node":{"id":"n"},"graph":{"nodes":[{"name":"a"}],"edges":[{"source":"a","target":"b"}]}},"args":[{}]}`)
	f.Add(`{"span":{"name":"n","status":{"code":"error","message":"E: {'message': 'no'}"},"attributes":{"gen_ai.operation.name":"chat",` +
		`"metadata":"{\"tags\":[\"t\"]}","gen_ai.input.messages":"[{\"role\":\"user\",\"parts\":[{\"text\":\"hi\"}]}]",` +
		`"llm.output_messages.0.message.content":"ok"},"events":[{"name":"gen_ai.choice","attributes":{"message":"[{\"toolUse\":{}}]"}}]}}`)
	f.Fuzz(func(t *testing.T, payload string) {
		var members map[string]any
		decoder := json.NewDecoder(strings.NewReader(payload))
		if decoder.UseNumber(); !utf8.ValidString(payload) || !json.Valid([]byte(payload)) || decoder.Decode(&members) != nil {
			return
		}
		compact := jsontext.Value(payload)
		require.NoError(t, compact.Compact())
		e := read(string(compact))
		requireStorable(t, reflect.ValueOf(e))
		require.NotNil(t, messages.Of([]byte(`{"payload":`+payload+`}`)).Input)
		require.GreaterOrEqual(t, e.Duration.Seconds(), 0.0)
		if e.Span || members["node"] != nil || members["gen_ai"] != nil || e.Blocked {
			return
		}
		for name, got := range map[string]string{"model": e.Model, "task": e.Task, "reason": e.Reason} {
			want, _ := members[name].(string)
			if want = strings.ReplaceAll(want, "\x00", "\uFFFD"); len(want) <= 256 {
				require.Equal(t, want, got, name)
			}
		}
	})
}

func requireStorable(t *testing.T, v reflect.Value) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.String:
		require.True(t, utf8.ValidString(v.String()) && !strings.Contains(v.String(), "\x00"), "%q", v)
	case reflect.Struct:
		for _, field := range v.Fields() {
			requireStorable(t, field)
		}
	case reflect.Slice:
		for i := range v.Len() {
			requireStorable(t, v.Index(i))
		}
	default:
	}
}
